// All that a phone can do: approve or deny the request on a card, ask for more cards, and freeze.
import { messageOf } from '../../shared/errors.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { riskOf } from '../../shared/wording/risk.ts'
import type { Signatory } from '../core/wallet.ts'
import { approve, deny } from '../owner/approvals.ts'
import { describePhone } from '../owner/phones.ts'
import type { Verb } from './buttons.ts'
import { awaitsTap, type Card, GATE } from './cards.ts'
import { CARDS_AT_ONCE } from './flood.ts'
import { type Line, objectionTo } from './line.ts'
import { failureOf } from './wording.ts'

export const FROZEN = 'The wallet is frozen. Only `purser unfreeze` or the app can lift that.'

export const signatureOf = ({ phone }: Line): string => `${phone.name} (${phone.id})`

/** The owner may remove the phone or lower its limit while its approval is planned. */
const signatoryOf = (line: Line, approval: Approval): Signatory => ({
  name: signatureOf(line),
  check() {
    const phone = line.wallet.phones.trusted().find(({ epoch }) => epoch === line.phone.epoch)
    const objection = phone ? objectionTo({ ...line, phone }, approval) : 'This phone is no longer trusted.'
    if (objection) throw new Error(objection)
  },
})

export function freeze({ wallet, phone }: Line): void {
  wallet.freeze.set(`It was frozen from the phone ${describePhone(phone)}.`)
}

function record({ wallet, phone }: Line, id: string, answer: 'approved' | 'denied'): void {
  wallet.journal.append({
    type: 'phone.answered',
    summary: `The phone ${describePhone(phone)} ${answer} ${id}.`,
    data: { phone: phone.id, id, answer },
  })
}

function showNext(line: Line, notice: Card): void {
  const { cards, waiting } = line
  const held = cards.all().filter(({ source, state }) => source === notice.source && state === 'held')
  if (held.length === 0) cards.tell(notice, 'No more of those requests wait.')
  cards.update(notice, { state: 'closed', tapped: true })
  for (const card of held.slice(0, CARDS_AT_ONCE)) {
    const approval = card.id ? waiting.get(card.id) : undefined
    cards.remove(card)
    if (approval) cards.add(card.source, 'open', approval)
  }
  if (held.length > CARDS_AT_ONCE) cards.add(notice.source, 'open')
}

/** The card closes even if the tap fails, so that no replay succeeds later. A request that still waits gets a new one. */
async function decide(line: Line, card: Card, approval: Approval, approves: boolean): Promise<void> {
  const { wallet, cards } = line
  const { id } = approval
  const answer = approves ? 'approved' : 'denied'
  try {
    const objection = approves && objectionTo(line, approval)
    if (objection) throw new Error(objection)
    // The gate takes its answers from the cards, so none of its questions reaches the money path.
    if (approval.kind !== 'proposal') cards.update(card, { state: answer, tapped: true, unsent: undefined })
    else {
      if (approves)
        await approve(wallet, { type: 'approve', id, shown: digestOf(approval) }, signatoryOf(line, approval))
      else await deny(wallet, id)
      cards.update(card, { state: 'closed', tapped: true, following: '' })
    }
    record(line, id, answer)
  } catch (error) {
    cards.update(card, { state: 'closed', tapped: true })
    cards.tell(card, failureOf(messageOf(error)))
  }
}

/** Acts on a genuine button, right after a review. Returns false for one that is used up or has expired. */
export async function tap(line: Line, verb: Verb, card: Card): Promise<boolean> {
  const { wallet, cards, waiting } = line
  if (card.expiresAt <= wallet.clock.now()) return false
  if (verb === 'freeze') {
    if (card.froze) return false
    freeze(line)
    cards.update(card, { froze: true })
    cards.tell(card, FROZEN)
    return true
  }
  if (!awaitsTap(card)) return false
  if (verb === 'next') {
    showNext(line, card)
    return true
  }

  const approval = card.id ? waiting.get(card.id) : undefined
  if (!approval || digestOf(approval) !== card.shown) return false
  if (verb === 'confirm' && card.state !== 'confirming') return false
  if (verb === 'approve' && riskOf(approval)) {
    if (card.state === 'open') cards.update(card, { state: 'confirming', tapped: true, unsent: true })
  } else await decide(line, card, approval, verb !== 'deny')
  return true
}

/** A tap on such a card can be judged only once the daemon has listed the gate's questions. */
export const needsGate = (verb: Verb, card?: Card): boolean => card?.source === GATE && verb !== 'freeze'
