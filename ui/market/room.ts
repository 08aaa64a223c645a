import { isPaidFirst } from '../../shared/market/listing.ts'
import { isOver } from '../../shared/market/room.ts'
import { RoomView } from '../../shared/market/view.ts'
import { Proposal } from '../../shared/money/proposal.ts'
import { describeRepeat, REPEAT, stateOf } from '../../shared/wording/proposal.ts'
import { withoutGaps } from '../../shared/wording/text.ts'
import { tool } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { askFirst, field } from '../form.ts'
import { count, exact } from '../format.ts'
import { html } from '../html.ts'
import { button, facts, forOwner, notice, quoted, show, time } from '../parts.ts'
import { view } from '../view.ts'
import { priceRange, refuseBlocked, textArea, trade } from './forms.ts'
import { bidRow } from './offers.ts'
import { KINDS, statusBadge } from './words.ts'

const SHOWN_CHARACTERS = 20_000

type Terms = NonNullable<RoomView['terms']>

async function propose(name: string, args: object): Promise<void> {
  const proposal = await tool(name, args, Proposal)
  refuseBlocked(proposal)
  const { label, meaning } = stateOf(proposal)
  if (proposal.duplicate) toast(`${REPEAT.label}. ${describeRepeat(proposal)}`)
  else toast(`${label}. ${proposal.note ?? meaning}`, proposal.status === 'failed' ? 'bad' : 'good')
}

/** A button that asks for a few values first. */
const asking = (label: string, fields: unknown, run: (values: object) => Promise<void>) =>
  button({ label, run: () => askFirst(label, { submit: 'Send', fields, run }) })

function endingOf({ role, side, terms, delivery }: RoomView): [label: string, consequence: string] {
  if (!terms && role === 'creator')
    return ['Remove the listing', 'It leaves the board, and its bids are turned down.']
  if (!terms) return ['Withdraw the bid', 'You will not be able to bid on this listing again.']
  const debt =
    side === 'buyer'
      ? 'You have the delivery, so you will still owe its price.'
      : 'You give up the payment for it.'
  return ['Cancel the deal', `The deal cannot be taken up again.${delivery ? ` ${debt}` : ''}`]
}

function endButton(room: RoomView): unknown {
  const [label, consequence] = endingOf(room)
  const question = {
    submit: label,
    danger: true,
    cancelLabel: 'Keep it',
    fields: html`<strong>${room.title}</strong><p>This cannot be undone. ${consequence}</p>`,
    run: () => trade('swarm_cancel_room', { announcementId: room.announcementId }),
  }
  return button({ label, run: () => askFirst(`${label}?`, question) })
}

/** On a sale that is not prepaid the seller goes first, and the wallet pays by itself once the delivery has come. */
function payButton(room: RoomView, { price, symbol, payee }: Terms): unknown {
  const { announcementId, delivery } = room
  const label = `Pay ${exact(price)} ${symbol}`
  const pay = () => propose('swarm_submit_payment', { announcementId })
  if (delivery) return button({ label, look: 'primary', run: pay })
  const isEarly = !isPaidFirst(room)
  const question = {
    submit: label,
    danger: isEarly,
    fields: html`${notice('warn', 'Nothing has been delivered. There is no escrow, so a payment cannot be taken back if nothing comes.')}
      ${isEarly && html`<p>You need not pay now: the wallet pays once the delivery has come.</p>`}
      ${facts([['To', html`<span class="mono literal">${payee}</span>`]])}`,
    run: pay,
  }
  return button({
    label: isEarly ? `${label} early` : label,
    look: isEarly ? 'ghost' : 'primary',
    run: () => askFirst('Pay before delivery?', question),
  })
}

function actions(room: RoomView): unknown {
  const { announcementId, status, side, terms, txHash, delivery, payment } = room
  const live = terms && !isOver(status)
  const isSent = txHash !== undefined || payment?.status === 'submitted' || payment?.status === 'confirmed'
  const delivering = html`${textArea('Content', 'result')} ${field('File name', 'filename', { value: 'result.txt' })}
    <p class="muted">A deal takes one delivery, which cannot be changed.</p>`
  const rating = field('Score out of 100', 'score', { hint: 'It is public, and costs a network fee.' })
  return html`<div class="actions">
    ${!isOver(status) && !isSent && endButton(room)}
    ${live && side === 'seller' && !delivery && asking('Deliver', delivering, (values) => trade('swarm_deliver_result', { announcementId, ...values }))}
    ${live && side === 'buyer' && !isSent && payment?.status !== 'pending_approval' && payButton(room, terms)}
    ${terms && !live && asking('Rate the peer', rating, (values) => propose('swarm_rate_peer', { announcementId, ...values }))}
  </div>`
}

function details(room: RoomView): unknown {
  const { title, description, category, status, note, terms, delivery, payment, txHash, bids, side, owed } =
    room
  const mono = (text?: string) => text && html`<span class="mono">${text}</span>`
  const objections = payment?.status === 'confirmed' ? [] : (payment?.violations ?? [])
  return html`<div class="stack">
    <div class="row"><strong class="grow">${title}</strong>${statusBadge(status)}</div>
    ${notice(owed ? 'warn' : 'plain', [note, ...objections.map(({ message }) => message)].join(' '))}
    ${description && quoted(room.role === 'creator' ? 'Your description' : "The creator's description", withoutGaps(description))}
    ${facts([
      ['Kind', `${KINDS[category]}, and you are the ${side}`],
      terms
        ? ['Price', `${exact(terms.price)} ${terms.symbol} on ${terms.chain}`]
        : ['Listed at', `${priceRange(room)} on ${room.chain}`],
      ['Payer', mono(terms?.payer)],
      ['Payee', mono(terms?.payee)],
      ['Payment', mono(txHash) ?? (payment && stateOf(payment).label)],
      [
        'File',
        delivery && html`${delivery.filename}, ${count(delivery.size, 'byte')}<br />${mono(delivery.path)}`,
      ],
      ['Lapses', isOver(status) ? undefined : time(room.dueAt)],
    ])}
    ${delivery?.result && quoted(side === 'buyer' ? "The seller's delivery" : 'Your delivery', delivery.result.slice(0, SHOWN_CHARACTERS))}
    ${!terms && bids.length > 0 && html`<ul class="rows">${bids.map((bid) => bidRow(room, bid))}</ul>`}
    ${forOwner(actions(room))}
  </div>`
}

const roomView = view<[announcementId: string]>((scope, announcementId) => {
  const room = scope.load(
    () => tool('swarm_room_state', { announcementId }, RoomView),
    /^(market|proposal)\./,
  )
  return () => show(room, details)
})

export const openRoom = (id: string): void => void openDialog('Room', () => roomView(id), { wide: true })
