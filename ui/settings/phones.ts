import type { Result } from '../../shared/messages/api.ts'
import type { signedApi } from '../../shared/messages/ui-api.ts'
import { formatDollars } from '../../shared/money/dollars.ts'
import { DEFAULT_PHONE_LIMIT, type Phone, type PhoneRequest } from '../../shared/phone/api.ts'
import { describePhoneState } from '../../shared/wording/phones.ts'
import { act, app } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { askFirst, field, form, secretField, selectField } from '../form.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { qrCode } from '../overview/receive.ts'
import { button, card, copyButton, empty, facts, notice, problem, tile, unknown } from '../parts.ts'
import { redraw } from '../redraw.ts'
import { task } from '../view.ts'

type Offer = Result<typeof signedApi, 'ui/offerPhone'>

const TRANSPORTS = [
  ['ntfy', 'ntfy'],
  ['telegram', 'Telegram'],
] as const

const limitField = (value: string) =>
  field('Approve up to, in dollars', 'upTo', {
    value,
    decimal: true,
    hint: 'For one request, or a whole batch.',
  })

const directions = ({ link, subscription }: Offer) => html`
  <div class="receive">
    ${qrCode(link, 'The link for the phone, as a QR code')}
    <p class="muted">${
      subscription
        ? 'Scan this on Android, or subscribe to the topic in the ntfy app. Keep it secret: whoever knows it can answer for you.'
        : 'Scan this with the phone, and press Start in Telegram.'
    }</p>
    ${subscription ? copyButton(subscription.topic, 'Copy topic') : copyButton(link, 'Copy link')}
  </div>
  ${
    subscription &&
    facts([
      ['Server', subscription.server],
      ['Topic', html`<span class="mono literal">${subscription.topic}</span>`],
    ])
  }`

function openAdd(): void {
  let transport: PhoneRequest['transport'] = 'ntfy'
  let offer: Offer | undefined
  let guest: { name: string } | undefined
  const waiting = task()

  function choose(value: string): void {
    transport = value === 'telegram' ? value : 'ntfy'
    redraw()
  }

  const details = (close: () => void) =>
    form({
      submit: 'Show the code',
      cancel: close,
      fields: html`${selectField('App', 'transport', TRANSPORTS, { value: transport, onChange: choose })}
        ${transport === 'telegram' && secretField('Bot token', 'token', 'Make a bot with @BotFather in Telegram.')}
        ${field('Name', 'name', { optional: true, placeholder: 'My phone' })} ${limitField(DEFAULT_PHONE_LIMIT)}
        ${field('Your own server', 'server', { optional: true, hint: 'Leave it empty for ntfy.sh, or for Telegram itself.' })}`,
      async run({ name, upTo, server, token }) {
        offer = await app('ui/offerPhone', {
          transport,
          upTo,
          token,
          name: name || undefined,
          server: server || undefined,
        })
        const { ticket, subscription } = offer
        if (subscription) return
        waiting.run(async () => {
          guest = await app('ui/awaitGuest', { ticket })
        })
      },
    })

  const confirmation = (shown: Offer, close: () => void) =>
    form({
      submit: guest ? 'That is me' : 'The test message is on my phone',
      cancel: close,
      fields: html`${guest ? html`<p><strong>${guest.name}</strong> opened the link.</p>` : directions(shown)}
        ${notice('warn', shown.warning)}`,
      async run() {
        await app('ui/acceptPairing', { ticket: shown.ticket })
        toast('The phone is added.')
        close()
      },
    })

  openDialog('Add a phone', (close) => {
    if (!offer) return details(close)
    if (offer.subscription || guest) return confirmation(offer, close)
    return html`<div class="stack">${directions(offer)}${problem(waiting.error) ?? notice('plain', 'Waiting for the phone…')}</div>`
  }).then(() => offer && app('ui/endPairing', { ticket: offer.ticket }))
}

const openLimit = ({ id, upTo }: Phone) =>
  askFirst("Change a phone's limit", {
    submit: 'Change it',
    fields: limitField(upTo),
    run: (values) => act({ type: 'limit-phone', id, upTo: values.upTo ?? '' }),
  })

const openRemove = ({ id, name }: Phone) =>
  askFirst('Remove a phone', {
    submit: 'Remove it',
    danger: true,
    fields: html`<p><strong>${name}</strong> will get no more cards, and its buttons will no longer work.</p>`,
    run: () => app('ui/removePhone', { id }),
  })

const phoneRow = (phone: Phone, locked: boolean) => html`
  <li aria-label=${phone.name}>
    ${tile('phone', phone.suspended || phone.problem ? 'warn' : undefined)}
    <div class="grow">
      <strong>${phone.name}</strong>
      <small>Up to ${formatDollars(phone.upTo)} · ${phone.relay} · ${phone.id} · ${describePhoneState(phone, locked)}</small>
    </div>
    ${button({ label: 'Limit', look: 'small', run: () => openLimit(phone) })}
    ${button({ label: 'Remove', look: 'small', run: () => openRemove(phone) })}
  </li>`

function phoneList(): unknown {
  if (!live.status) return unknown('Unknown')
  const { phones, locked } = live.status
  if (phones) return html`<ul class="rows">${phones.map((phone) => phoneRow(phone, locked))}</ul>`
  const text = 'Approve, deny and freeze from a phone, through ntfy or Telegram.'
  return empty('phone', 'No phone is added', live.paired ? `${text} Add one on the server.` : text)
}

export const phonesCard = () =>
  card(
    'Phones',
    phoneList(),
    !live.paired && button({ label: 'Add a phone', icon: 'plus', look: 'small', run: openAdd }),
  )
