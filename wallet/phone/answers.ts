// All that a phone can do: approve or deny the request on a card, ask for more cards, and freeze.
import { messageOf } from '../../shared/errors.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { riskOf } from '../../shared/wording/risk.ts'
import { refuseUntilCompared } from '../core/rollback-checks.ts'
import type { Signatory } from '../core/wallet.ts'
import { approve, deny } from '../owner/approvals.ts'
import { describePhone } from '../owner/phones.ts'
import { isApproval, type Verb } from './buttons.ts'
import { awaitsTap, type Card, GATE } from './cards.ts'
import { CARDS_AT_ONCE, endNotices } from './flood.ts'
import { worthOverLimit } from './limit.ts'
import { type Line, objectionTo } from './line.ts'
import { failureOf } from './wording.ts'

export const FROZEN = 'The wallet is frozen. Only `purser unfreeze` or the app can lift that.'

const READ_BEFORE =
  'Your tap was read before the wallet last started, and does not count again. If its request still waits, it gets a new card.'

/** Has the phone told of a proposal's outcome, if it has one. */
const followingOn = ({ source }: Card): string | undefined => (source === GATE ? undefined : '')

export const signatureOf = ({ phone }: Line): string => `${phone.name} (${phone.id})`

function refuseIfTakenBack(line: Line, card: Card): void {
  if (card.kept === 'deny') throw new Error('You tapped Deny after it.')
  if (card.metFreeze) throw new Error('The wallet was frozen before it took effect.')
  // From then on no tap is read, so a Deny or a Freeze could not stop it.
  if (line.isLocking()) throw new Error('The wallet was locked before it took effect.')
}

/** The owner may deny, freeze, remove the phone or lower its limit while its approval is planned. */
function signatoryOf(line: Line, card: Card, approval: Approval): Signatory {
  function phoneNow(): Line['phone'] {
    const phone = line.wallet.phones.trusted().find(({ epoch }) => epoch === line.phone.epoch)
    if (!phone) throw new Error('This phone is no longer trusted.')
    return phone
  }

  return {
    id: line.phone.epoch,
    name: signatureOf(line),
    check() {
      refuseIfTakenBack(line, card)
      refuseUntilCompared(line.wallet)
      const objection = objectionTo({ ...line, phone: phoneNow() }, approval)
      if (objection) throw new Error(objection)
    },
    checkWorth(actions) {
      const objection = worthOverLimit(actions, phoneNow().upTo)
      if (objection) throw new Error(`It was priced again at your tap. ${objection}`)
    },
  }
}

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
  endNotices(cards, notice.source)
  for (const card of held.slice(0, CARDS_AT_ONCE)) {
    const approval = card.id ? waiting.get(card.id) : undefined
    cards.remove(card)
    if (approval) cards.add(card.source, 'open', approval)
  }
  if (held.length > CARDS_AT_ONCE) cards.add(notice.source, 'open')
}

/**
 * Approves `approval`, and denies without one. The card closes even if the tap fails, so that no replay
 * succeeds later. A request that still waits gets a new one.
 */
async function decide(line: Line, card: Card, id: string, approval?: Approval): Promise<void> {
  const { wallet, cards } = line
  const answer = approval ? 'approved' : 'denied'
  try {
    const objection = approval && objectionTo(line, approval)
    if (objection) throw new Error(objection)
    // The gate takes its answers from the cards, so none of its questions reaches the money path.
    if (card.source === GATE) {
      if (approval) refuseIfTakenBack(line, card)
      cards.update(card, { state: answer, tapped: true, unsent: undefined })
    } else {
      if (approval)
        await approve(
          wallet,
          { type: 'approve', id, shown: digestOf(approval) },
          signatoryOf(line, card, approval),
        )
      else await deny(wallet, id)
      cards.update(card, { state: 'closed', tapped: true, unsent: undefined, following: '' })
    }
    record(line, id, answer)
  } catch (error) {
    cards.update(card, { state: 'closed', tapped: true, unsent: undefined })
    // A denial fails only for a request that has ended.
    if (!approval) cards.update(card, { following: followingOn(card) })
    cards.tell(card, failureOf(messageOf(error)))
  }
}

/**
 * Freezes at once, and keeps any other tap on its card. Returns false for a button that is used up or has expired.
 * A Freeze that waited at the relay may have been tapped in time, so it counts though its card has expired.
 */
export function take(line: Line, verb: Verb, card: Card, hasWaited: boolean): boolean {
  const { wallet, cards } = line
  if (card.expiresAt <= wallet.clock.now() && !(verb === 'freeze' && hasWaited)) return false
  if (verb === 'freeze') {
    if (card.froze) return false
    freeze(line)
    cards.update(card, { froze: true })
    cards.tell(card, FROZEN)
    return true
  }
  if (!awaitsTap(card) || card.kept === 'deny') return false
  if (verb === 'confirm' && card.state !== 'confirming') return false
  // The first card's Approve does no more once the second is out.
  if (verb !== 'approve' || card.state === 'open')
    cards.update(card, { kept: verb, metFreeze: wallet.freeze.reason() !== undefined })
  return true
}

/** A denial moves nothing, so it needs no review and waits for no approval. */
export async function denyOn(line: Line, card: Card): Promise<void> {
  if (card.id) await decide(line, card, card.id)
  line.cards.update(card, { kept: undefined })
}

/** Acts on any other kept tap, right after a review. Returns false if its card has lapsed meanwhile. */
export async function carryOut(line: Line, card: Card): Promise<boolean> {
  const { wallet, cards, waiting } = line
  const verb = card.kept
  const approval = card.id ? waiting.get(card.id) : undefined
  try {
    if (card.expiresAt <= wallet.clock.now() || !awaitsTap(card)) return false
    if (verb === 'next') showNext(line, card)
    else if (!approval || digestOf(approval) !== card.shown) return false
    else if (verb === 'approve' && riskOf(approval))
      cards.update(card, { state: 'confirming', tapped: true, unsent: true })
    else await decide(line, card, approval.id, approval)
    return true
  } finally {
    if (card.kept === verb) cards.update(card, { kept: undefined })
  }
}

/** Has the approvals that are kept now fail, even if the freeze is lifted before their turn. */
export function noteFreeze({ cards }: Line): void {
  for (const card of cards.all()) if (isApproval(card.kept)) cards.update(card, { metFreeze: true })
}

/** For an approval that an earlier process read, though the card has no outcome of it. */
export function dropReplay({ cards }: Line, card: Card): void {
  if (!isApproval(card.kept)) return
  cards.update(card, { kept: undefined })
  if (!awaitsTap(card)) return
  cards.update(card, { state: 'closed', tapped: true, unsent: undefined, following: followingOn(card) })
  cards.tell(card, READ_BEFORE)
}
