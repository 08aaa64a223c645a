// Reads a phone's answers. A freeze or a denial acts as it is read. Any other tap is kept on its card until
// the relays have nothing more, since the owner may have taken it back.
import * as v from 'valibot'
import { messageOf } from '../../shared/errors.ts'
import { type Answer, FREEZE_COMMAND, type Transport } from '../../shared/phone/transport.ts'
import { within } from '../../shared/time.ts'
import { carryOut, denyOn, dropReplay, FROZEN, freeze, take } from './answers.ts'
import { backoff } from './backoff.ts'
import { type Buttons, isApproval, RECEIPT, type Verb } from './buttons.ts'
import { type Card, GATE } from './cards.ts'
import type { Exchange, Line } from './line.ts'

/** A connection that lasted this long was sound, and its end is no reason to wait longer next time. */
const SOUND_MS = 10_000
/** How long a tap waits for the gate's questions, or for another phone's relay. */
const PATIENCE_MS = 10_000
const REMARK_EVERY_MS = 5000

/** What the inbox needs of its channel. */
export interface Desk {
  isOpen(): boolean
  afterReview(job: () => Promise<void>): Promise<void>
  look(): void
  say(text: string): void
  report(part: 'listening' | 'answering', error?: unknown): void
}

export interface Inbox {
  listen(): void
  /** Resolves once the freezes and denials at the relay have acted, or the relay has failed again. */
  catchUp(): Promise<void>
}

export async function openInbox(
  exchange: Exchange,
  line: Line,
  transport: Transport,
  cursorKey: string,
  desk: Desk,
): Promise<Inbox> {
  const { wallet, cards, buttons } = line
  const { store, clock } = wallet
  let cursor = await store.get(cursorKey, v.string())
  const reconnect = backoff()
  const catchingUp: (() => void)[] = []
  const denials = new Set<Promise<void>>()
  /** The latest tap on each card for which this process has left a receipt, or tried to. */
  const receipted = new WeakMap<Card, Verb>()
  let isCurrent = false
  /** Until the relay has given all that it kept while the wallet was not listening. */
  let isBacklog = true
  let working = false
  let remarkedAt = Number.NEGATIVE_INFINITY

  const log = (error: unknown): void => wallet.log(messageOf(error))

  function sayStale(): void {
    if (clock.elapsed() - remarkedAt < REMARK_EVERY_MS) return
    remarkedAt = clock.elapsed()
    const state = wallet.freeze.reason() ? 'frozen' : 'not frozen'
    desk.say(`That button was used before or has expired, so this tap did nothing. The wallet is ${state}.`)
  }

  /** An older copy of the journal would be given the tap again, and only the relay can tell it so. */
  async function leaveReceipt(card: Card, verb: Verb): Promise<void> {
    receipted.set(card, verb)
    await transport.leave?.(buttons.receiptFor(card.key))
  }

  /** For an approval that came too late. An older copy may still have its card open. */
  async function insistOnReceipt(card: Card, verb: Verb): Promise<void> {
    const retry = backoff()
    cards.update(card, { owesReceipt: true })
    while (desk.isOpen()) {
      try {
        await leaveReceipt(card, verb)
        return cards.update(card, { owesReceipt: undefined })
      } catch (error) {
        log(error)
        await retry.wait(error)
      }
    }
  }

  function startDenial(card: Card): void {
    const denial = exchange
      .unlessLocking(() => denyOn(line, card).then(() => store.commit()))
      .catch(log)
      .finally(() => {
        denials.delete(denial)
        desk.look()
      })
    denials.add(denial)
  }

  function act(button: ReturnType<Buttons['read']>): void {
    const card = button && cards.find(button.card)
    if (!button) {
      freeze(line)
      desk.say(FROZEN)
    } else if (button.verb === RECEIPT) {
      if (card && !receipted.has(card)) dropReplay(line, card)
    } else if (!card || !take(line, button.verb, card, isBacklog)) {
      sayStale()
      if (card && isApproval(button.verb) && receipted.get(card) !== button.verb)
        insistOnReceipt(card, button.verb)
    } else if (button.verb === 'deny') startDenial(card)
  }

  /** What a stranger sends is not written down or replied to, so it can fill no disk and use up no quota. */
  async function answer({ data, cursor: place }: Answer): Promise<void> {
    isCurrent = false
    cursor = place
    const button = buttons.read(data)
    if (!desk.isOpen() || (!button && data !== FREEZE_COMMAND)) return
    async function keep(): Promise<void> {
      act(button)
      // A copy of the journal that is made while an approval is planned must still meet its receipt.
      if (place && button?.verb !== RECEIPT) store.put(cursorKey, place)
      await store.commit()
    }
    // A relay that gives a cursor keeps the answer anyway, and its transport does not wait for this.
    await exchange.unlessLocking(keep).catch((error) => (place ? log(error) : Promise.reject(error)))
    desk.look()
  }

  async function answerKept(card: Card): Promise<void> {
    const verb = card.kept
    if (isApproval(verb))
      await Promise.all([
        leaveReceipt(card, verb),
        within(PATIENCE_MS, exchange.catchUp()),
        card.source === GATE && within(PATIENCE_MS, exchange.listed),
      ])
    async function job(): Promise<void> {
      if (!isCurrent || card.kept !== verb) return
      if (!(await carryOut(line, card))) sayStale()
      await store.commit()
    }
    await exchange.unlessLocking(() => desk.afterReview(job))
    desk.look()
  }

  async function work(): Promise<void> {
    if (working) return
    working = true
    const retry = backoff()
    const next = () => cards.all().find(({ kept }) => kept && kept !== 'deny')
    for (let card = next(); card && isCurrent && desk.isOpen(); card = next()) {
      try {
        await answerKept(card)
        retry.reset()
      } catch (error) {
        desk.report('answering', error)
        await retry.wait(error)
      }
    }
    desk.report('answering')
    working = false
  }

  function setCurrent(now: boolean): void {
    isCurrent = now
    isBacklog = !now
    for (const resolve of catchingUp.splice(0)) resolve()
    if (now) work()
  }

  return {
    async listen() {
      for (const card of cards.all()) {
        if (card.kept === 'deny') startDenial(card)
        // A lock stops an approval also if the process ended before the approval's turn came.
        if (card.owesReceipt || isApproval(card.kept)) insistOnReceipt(card, 'approve')
        dropReplay(line, card)
      }
      const listener = { connected: () => desk.report('listening'), answer, caughtUp: () => setCurrent(true) }
      while (desk.isOpen()) {
        const began = clock.elapsed()
        const error = await transport.listen(listener, cursor).catch((cause: unknown) => cause)
        setCurrent(false)
        if (clock.elapsed() - began > SOUND_MS) reconnect.reset()
        desk.report('listening', error)
        await reconnect.wait(error)
      }
    },
    async catchUp() {
      if (!isCurrent) {
        reconnect.skip()
        await new Promise<void>((resolve) => catchingUp.push(resolve))
      }
      await Promise.all(denials)
    },
  }
}
