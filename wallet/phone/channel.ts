// The channel to one phone: it sends the cards and reads the answers, over either transport.
import mutexify from 'mutexify/promise.js'
import { hasCode, messageOf } from '../../shared/errors.ts'
import type { Entry } from '../../shared/messages/ledger.ts'
import type { GateAnswer } from '../../shared/phone/api.ts'
import { ntfy } from '../../shared/phone/ntfy.ts'
import { telegram } from '../../shared/phone/telegram.ts'
import { MINUTE, within } from '../../shared/time.ts'
import type { StoredPhone } from '../owner/phones.ts'
import { noteFreeze, signatureOf } from './answers.ts'
import { backoff } from './backoff.ts'
import { buttonsUnder } from './buttons.ts'
import { openCards } from './cards.ts'
import { openHttp } from './http.ts'
import { type Inbox, openInbox } from './inbox.ts'
import type { Exchange, Line } from './line.ts'
import { type Delivery, nextDelivery, titled } from './outbox.ts'
import { review } from './review.ts'

const FAREWELL_MS = 3000

export interface Channel extends Pick<Inbox, 'catchUp'> {
  line: Line
  /** Hears of each journal entry. */
  note(entry: Entry): void
  /** Looks at what waits, and sends what follows from it. */
  look(): Promise<void>
  gateAnswers(): GateAnswer[]
  close(farewell: string): Promise<void>
}

export async function openChannel(exchange: Exchange, phone: StoredPhone): Promise<Channel> {
  const { wallet, isLocking } = exchange
  const { store, clock, phones } = wallet
  const prefix = `phone/${phone.id}/${phone.epoch}/`
  const cards = await openCards(store, `${prefix}card/`, clock.now)
  const line: Line = {
    wallet,
    isLocking,
    phone,
    cards,
    buttons: buttonsUnder(wallet.keys.keyFor(prefix)),
    waiting: new Map(),
  }
  const { http, hangUp } = openHttp()
  const secret = phones.secretOf(phone)
  const transport = secret.transport === 'ntfy' ? ntfy(http, secret) : telegram(http, secret)

  const lock = mutexify()
  const problems: { sending?: string; listening?: string; answering?: string } = {}
  let open = true
  let sending = false
  let nextLook: Promise<void> | undefined
  let remark: Delivery | undefined

  function report(part: keyof typeof problems, error?: unknown): void {
    const problem = error === undefined ? undefined : messageOf(error)
    if (!open || problems[part] === problem) return
    if (problem) wallet.log(`The phone ${phone.id}: ${problem}`)
    problems[part] = problem
    phones.report(phone.id, problems.sending ?? problems.listening ?? problems.answering)
  }

  /** A line that belongs to no card. */
  function say(text: string): void {
    const delivery: Delivery = {
      messages: [{ title: titled(line), text }],
      sent() {
        if (remark === delivery) remark = undefined
      },
    }
    remark = delivery
  }

  async function send(): Promise<void> {
    if (sending) return
    sending = true
    const retry = backoff()
    // A page that the relay has taken is not sent again when a later one fails.
    const taken = new Set<string>()
    for (
      let delivery = remark ?? nextDelivery(line);
      delivery && open;
      delivery = remark ?? nextDelivery(line)
    ) {
      try {
        // A button must not reach the phone before its card is on disk.
        await store.commit()
        for (const message of delivery.messages) {
          const page = `${message.title}\n${message.text}`
          if (!taken.has(page)) await transport.send(message)
          taken.add(page)
        }
        report('sending')
        retry.reset()
      } catch (error) {
        report('sending', error)
        await retry.wait(error)
        if (!hasCode(error, 'message_refused')) continue
      }
      taken.clear()
      delivery.sent()
    }
    sending = false
  }

  /** Reviews and approvals take turns, so that an approval is judged against what waits at that moment. */
  async function afterReview(job?: () => Promise<void>): Promise<void> {
    const release = await lock()
    try {
      if (!job) nextLook = undefined
      if (open) await review(line, exchange.questions())
      if (open) await job?.()
    } finally {
      release()
      send()
    }
  }

  function look(): Promise<void> {
    nextLook ??= afterReview().catch((error) => wallet.log(messageOf(error)))
    return nextLook
  }

  const desk = { isOpen: () => open, afterReview, look, say, report }
  const inbox = await openInbox(exchange, line, transport, `${prefix}cursor`, desk)

  // Cards expire without a journal entry.
  const timer = setInterval(() => cards.all().length > 0 && look(), MINUTE)
  inbox.listen()
  look()

  return {
    line,
    look,
    catchUp: inbox.catchUp,
    note({ type, proposal }) {
      if (type === 'wallet.frozen') noteFreeze(line)
      if (!proposal) return
      const id = proposal.batch ?? proposal.id
      if (proposal.status === 'pending_approval' || cards.all().some((card) => card.id === id)) look()
    },
    gateAnswers: () =>
      cards
        .all()
        .flatMap(({ id, shown, state }) =>
          id && shown && (state === 'approved' || state === 'denied')
            ? { id, shown, approved: state === 'approved', by: signatureOf(line) }
            : [],
        ),
    async close(farewell) {
      open = false
      clearInterval(timer)
      hangUp()
      phones.report(phone.id)
      await within(FAREWELL_MS, transport.send({ title: titled(line), text: farewell })).catch(() => {})
    },
  }
}
