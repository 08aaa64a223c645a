// Paying a deal, believing a payment, and rating the peer. The isolate's journal and the chain are the
// truth about all three, so each can be repeated after a crash at any point.
import * as v from 'valibot'
import { hasCode, PurserError } from '../../../shared/errors.ts'
import { type Actor, isOver, movesOf, type Room } from '../../../shared/market/room.ts'
import { type Deal, otherSide, TxHash } from '../../../shared/market/terms.ts'
import type { Submission } from '../../../shared/messages/wallet-api.ts'
import { forAgent, type ProposalResult, propose, traced } from '../../tools/proposing.ts'
import { actorOf, findDeal, type MarketState, move, type Standpoint, standpointOf } from './state.ts'

const CLAIMS_CHECKED = 3
const EVENTS_SEARCHED = 200
const Incoming = v.object({ from: v.pipe(v.string(), v.toLowerCase()), txHash: TxHash })

const paying = ({ terms, signatures }: Deal, { listing }: Room, actor: Actor): Submission => ({
  ...actor,
  reason: listing.title,
  request: { type: 'deal', terms, signatures },
})

export async function pay(state: MarketState, id: string, actor: Actor): Promise<ProposalResult> {
  const { room, deal, side, status, delivered } = await findDeal(state, id)
  if (side !== 'buyer')
    throw new PurserError('not_buyer', 'You are the seller, and the buyer pays.', 'Wait for it.')
  // Goods that came in time can still be paid for late.
  if (status === 'cancelled' || (status === 'expired' && !delivered)) {
    const { proposal } = await state.host.wallet('market/payment', { dealId: deal.id })
    if (proposal?.txHash) return forAgent({ ...proposal, duplicate: true })
    throw new PurserError(
      'room_closed',
      `This deal is ${status}, and nothing was paid.`,
      'See swarm_room_state.',
    )
  }
  const proposal = await propose(state.host, state.tracer, paying(deal, room, actor))
  if (proposal.status === 'rejected') state.refusals.set(deal.id, proposal)
  else state.refusals.delete(deal.id)
  if (proposal.status !== 'rejected') state.paying.set(proposal.id, id)
  return proposal
}

/** The buyer's part. Returns whether to look again later. */
export async function followPayment(
  state: MarketState,
  { room, deal, status }: Standpoint,
): Promise<boolean> {
  if (!deal) return false
  const { wallet } = state.host
  const { proposal } = await wallet('market/payment', { dealId: deal.id })
  if (proposal) state.paying.set(proposal.id, room.listing.id)
  if (proposal?.status === 'confirmed' && proposal.txHash) {
    await move(state, room, { type: 'paid', txHash: proposal.txHash })
  } else if (proposal?.status === 'pending_approval' && isOver(status)) {
    await wallet('deny', { id: proposal.id })
  }
  // A payment that was denied or failed is made again only on request.
  if (proposal) return proposal.status === 'submitted' || proposal.status === 'pending_approval'
  const { category, prepaid } = room.listing
  const actor = actorOf(room)
  // Paying ahead of the goods takes an agent's own call, or a strategy whose terms the seller has met.
  const paysAhead = prepaid && status === 'accepted' && actor.strategy !== undefined
  if (category === 'buyer' || (status !== 'delivered' && !paysAhead)) return false

  // One refusal is recorded. After that a dry run waits for the cooldown or the budget.
  if (state.refusals.has(deal.id)) {
    const { decision } = await wallet('simulate', await traced(state.tracer, paying(deal, room, actor)))
    if (decision === 'block') return true
  }
  try {
    await pay(state, room.listing.id, actor)
  } catch (error) {
    if (!hasCode(error, 'bad_signature')) throw error
    await move(state, room, { type: 'cancel' })
  }
  return true
}

/** The seller's part. It also tries what has come in from a buyer who paid and then vanished. */
export async function seekPayment(state: MarketState, { room, deal, dueAt }: Standpoint): Promise<boolean> {
  if (!deal) return false
  const claims = movesOf(room.theirs, 'paid')
    .map(({ txHash }) => txHash)
    .slice(-CLAIMS_CHECKED)
  const incoming = state.host.events.read(EVENTS_SEARCHED).flatMap(({ type, data }) => {
    const seen = v.safeParse(Incoming, type === 'transfer.received' && data)
    return seen.success && seen.output.from === deal.terms.buyer.address ? seen.output.txHash : []
  })
  let waiting = false
  for (const txHash of new Set([...claims, ...incoming.slice(-CLAIMS_CHECKED)])) {
    const { verdict, problem } = await state.host.wallet('market/checkPayment', { terms: deal.terms, txHash })
    if (verdict === 'paid') {
      state.doubts.delete(deal.id)
      await move(state, room, { type: 'paid', txHash })
      return false
    }
    if (problem && claims.includes(txHash)) state.doubts.set(deal.id, problem)
    waiting ||= verdict === 'waiting'
  }
  return waiting && Date.now() < dueAt + room.listing.settleMs
}

export async function rate(
  state: MarketState,
  id: string,
  score: number,
  actor: Actor,
): Promise<ProposalResult> {
  const { room, deal, status, txHash } = await findDeal(state, id)
  if (!isOver(status)) throw new PurserError('room_open', 'This deal has not ended.', 'Rate it afterwards.')
  const { terms, signatures } = deal
  const request = { type: 'feedback', terms, signatures, score, txHash } as const
  const proposal = await propose(state.host, state.tracer, { ...actor, request })
  if (proposal.violations.every(({ rule }) => rule !== 'cooldown_seconds')) {
    await state.worker('market/rated', { id, peer: room.peer })
  }
  return proposal
}

function peerAgentOf({ deal, side }: Standpoint): string {
  return deal?.terms[otherSide(side)].agentId ?? ''
}

/**
 * Two registered wallets rate each other when they first settle. A client counts once, so another rating
 * would only cost a fee and undo a considered one. Returns whether to try again.
 */
export async function rateSettled(state: MarketState, now: Standpoint): Promise<boolean> {
  const { room, deal, side } = now
  if (room.rated || !deal?.terms[side].agentId || !peerAgentOf(now)) return false
  const rated = [...state.rooms.values()].flatMap((rooms) => [...rooms.values()].filter((each) => each.rated))
  if (
    rated.flatMap((each) => standpointOf(each) ?? []).some((each) => peerAgentOf(each) === peerAgentOf(now))
  )
    return false
  try {
    return (await rate(state, room.listing.id, 100, actorOf(room))).status === 'rejected'
  } catch (error) {
    if (hasCode(error, 'unknown_agent', 'bad_signature')) return false
    throw error
  }
}
