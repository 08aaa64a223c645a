// Brings a phone's cards into line with what waits for the owner.
import type { Approval } from '../../shared/messages/approval.ts'
import { isProposalId } from '../../shared/money/batch.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { DAY } from '../../shared/time.ts'
import { stateOf } from '../../shared/wording/proposal.ts'
import { readProposal } from '../core/batches.ts'
import { listApprovals } from '../owner/approvals.ts'
import { type Card, GATE, sourceOf } from './cards.ts'
import { endNotices, hasNotice, isFlooding, NOTICE_EVERY_MS } from './flood.ts'
import type { Line } from './line.ts'
import { gateOutcomeOf, outcomeOf } from './wording.ts'

/** Tells of each step of what this phone answered, and only of the end of what was answered elsewhere. */
async function follow({ wallet, cards }: Line, card: Card, id: string): Promise<void> {
  const proposal = await readProposal(wallet, id)
  if (proposal.status === 'pending_approval') return cards.update(card, { following: undefined })
  const { label } = stateOf(proposal)
  const goesOn = proposal.status === 'submitted'
  if (goesOn && (label === card.following || !card.tapped)) return
  cards.update(card, { following: goesOn ? label : undefined })
  cards.tell(card, outcomeOf(proposal))
}

/** Closes a card whose request has ended, changed or outlasted it. */
function retire({ cards, waiting, wallet }: Line, card: Card, id: string): void {
  const approval = waiting.get(id)
  const isCurrent = card.expiresAt > wallet.clock.now()
  if (card.state === 'held') {
    if (!approval || !isCurrent) cards.remove(card)
    return
  }
  if (approval && isCurrent && digestOf(approval) === card.shown) return
  const change: Partial<Card> = { state: 'closed', unsent: undefined }
  // A card that never got out has no outcome to tell, and a request that still waits gets a new card.
  if (!approval && (card.tapped || !card.unsent)) {
    if (isProposalId(id)) change.following = ''
    else cards.tell(card, gateOutcomeOf(card))
  }
  cards.update(card, change)
}

/** `questions` are the gate's. Until the daemon has listed them, their cards stay as they are. */
export async function review(line: Line, questions: Approval[] | undefined): Promise<void> {
  const { wallet, cards } = line
  const approvals = [...(await listApprovals(wallet)), ...(questions ?? [])]
  const now = wallet.clock.now()
  line.waiting = new Map(approvals.map((approval) => [approval.id, approval]))

  for (const card of cards.all()) {
    const isKnown = card.source !== GATE || questions !== undefined
    // A denial that is under way closes its own card.
    if (card.id && card.state !== 'closed' && isKnown && card.kept !== 'deny') retire(line, card, card.id)
    // A notice that has expired stays so, also if the clock is set back.
    if (!card.id && !card.tapped && card.expiresAt <= now) endNotices(cards, card.source)
    if (card.id && card.following !== undefined) await follow(line, card, card.id)
    const isDone =
      (card.state === 'closed' || !card.id) && card.following === undefined && card.news.length === 0
    // A card lasts a day, and a relay may keep a tap on its Freeze for another.
    if (isDone && now - card.at > 2 * DAY) cards.remove(card)
  }

  const carded = new Set(cards.all().flatMap(({ id, state }) => (state === 'closed' ? [] : (id ?? []))))
  for (const approval of approvals) {
    if (carded.has(approval.id) || (approval.expiresAt ?? Number.POSITIVE_INFINITY) <= now) continue
    const source = sourceOf(approval)
    const floods = isFlooding(cards.all(), source, now)
    cards.add(source, floods ? 'held' : 'open', approval)
    if (floods && !hasNotice(cards.all(), source, now, NOTICE_EVERY_MS)) cards.add(source, 'open')
  }
  // What is kept back can be reached only through a notice.
  for (const source of new Set(cards.all().flatMap((card) => (card.state === 'held' ? card.source : []))))
    if (!hasNotice(cards.all(), source, now, DAY)) cards.add(source, 'open')
}
