// The channel to one phone: it sends the cards and reads the answers, over either transport.
import mutexify from 'mutexify/promise.js'
import * as v from 'valibot'
import { hasCode, messageOf } from '../../shared/errors.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import type { Entry } from '../../shared/messages/ledger.ts'
import type { GateAnswer } from '../../shared/phone/api.ts'
import { ntfy } from '../../shared/phone/ntfy.ts'
import { telegram } from '../../shared/phone/telegram.ts'
import { type Answer, FREEZE_COMMAND, RelayError } from '../../shared/phone/transport.ts'
import { MINUTE, sleep, within } from '../../shared/time.ts'
import type { OwnedWallet } from '../owner/owned-wallet.ts'
import type { StoredPhone } from '../owner/phones.ts'
import { FROZEN, freeze, needsGate, signatureOf, tap } from './answers.ts'
import { buttonsUnder } from './buttons.ts'
import { openCards } from './cards.ts'
import { openHttp } from './http.ts'
import type { Line } from './line.ts'
import { type Delivery, nextDelivery, titled } from './outbox.ts'
import { review } from './review.ts'

const FIRST_RETRY_MS = 250
const LAST_RETRY_MS = 30_000
/** A connection that lasted this long was sound, and its end is no reason to wait longer next time. */
const SOUND_MS = 10_000
const GATE_PATIENCE_MS = 10_000
const REMARK_EVERY_MS = 5000
const FAREWELL_MS = 3000

export interface Exchange {
  wallet: OwnedWallet
  /** The gate's questions, once the daemon has listed them. */
  questions(): Approval[] | undefined
  listed: Promise<void>
  /** Runs work that a lock waits for. Once the wallet is locking, the work is left for the next unlock. */
  unlessLocking(work: () => Promise<void>): Promise<void>
}

export interface Channel {
  line: Line
  /** Hears of each journal entry. */
  note(entry: Entry): void
  /** Looks at what waits, and sends what follows from it. */
  look(): Promise<void>
  gateAnswers(): GateAnswer[]
  close(farewell: string): Promise<void>
}

function backoff(): { wait(error: unknown): Promise<void>; reset(): void } {
  let ms = 0
  return {
    reset() {
      ms = 0
    },
    wait(error) {
      ms = Math.min(Math.max(FIRST_RETRY_MS, ms * 2), LAST_RETRY_MS)
      return sleep(Math.max(ms, (error instanceof RelayError && error.retryAfterMs) || 0))
    },
  }
}

export async function openChannel(exchange: Exchange, phone: StoredPhone): Promise<Channel> {
  const { wallet } = exchange
  const { store, clock, phones } = wallet
  const prefix = `phone/${phone.id}/${phone.epoch}/`
  const cards = await openCards(store, `${prefix}card/`, clock.now)
  let cursor = await store.get(`${prefix}cursor`, v.string())
  const line: Line = {
    wallet,
    phone,
    cards,
    buttons: buttonsUnder(wallet.keys.keyFor(prefix)),
    waiting: new Map(),
  }
  const { http, hangUp } = openHttp()
  const secret = phones.secretOf(phone)
  const transport = secret.transport === 'ntfy' ? ntfy(http, secret) : telegram(http, secret)

  const lock = mutexify()
  const problems: { sending?: string; listening?: string } = {}
  let open = true
  let sending = false
  let nextLook: Promise<void> | undefined
  let remark: Delivery | undefined
  let remarkedAt = Number.NEGATIVE_INFINITY

  function report(part: keyof typeof problems, error?: unknown): void {
    const problem = error === undefined ? undefined : messageOf(error)
    if (!open || problems[part] === problem) return
    if (problem) wallet.log(`The phone ${phone.id}: ${problem}`)
    problems[part] = problem
    phones.report(phone.id, problems.sending ?? problems.listening)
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
          if (!taken.has(message.text)) await transport.send(message)
          taken.add(message.text)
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

  /** Reviews and taps take turns, so that a tap is judged against what waits at that moment. */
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

  function sayStale(): void {
    if (clock.elapsed() - remarkedAt < REMARK_EVERY_MS) return
    remarkedAt = clock.elapsed()
    const state = wallet.freeze.reason() ? 'frozen' : 'not frozen'
    say(`That button was used before or has expired, so this tap did nothing. The wallet is ${state}.`)
  }

  /** What a stranger sends is not written down or replied to, so it can fill no disk and use up no quota. */
  async function answer({ data, cursor: place }: Answer): Promise<void> {
    const button = line.buttons.read(data)
    if (button && needsGate(button.verb, cards.find(button.card)))
      await within(GATE_PATIENCE_MS, exchange.listed)
    async function act(): Promise<void> {
      const card = button && cards.find(button.card)
      if (!button) {
        freeze(line)
        say(FROZEN)
      } else if (!card || !(await tap(line, button.verb, card))) sayStale()
      if (place) store.put(`${prefix}cursor`, place)
      await store.commit()
    }
    if (button || data === FREEZE_COMMAND) {
      await exchange.unlessLocking(() => afterReview(act))
      look()
    }
    cursor = place
  }

  async function listen(): Promise<void> {
    for (const retry = backoff(); open; ) {
      const began = clock.elapsed()
      const connected = (): void => report('listening')
      const error = await transport.listen({ connected, answer }, cursor).catch((cause: unknown) => cause)
      if (clock.elapsed() - began > SOUND_MS) retry.reset()
      report('listening', error)
      await retry.wait(error)
    }
  }

  // Cards expire without a journal entry.
  const timer = setInterval(() => cards.all().length > 0 && look(), MINUTE)
  listen()
  look()

  return {
    line,
    look,
    note({ proposal }) {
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
