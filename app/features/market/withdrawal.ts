// What a strategy offered is taken back once the owner deactivates or replaces it, or it expires.
import type { ByStrategy, Post } from '../../../shared/market/listing.ts'
import { movesOf, type Room } from '../../../shared/market/room.ts'
import { AUTOPILOT } from '../../../shared/messages/agents.ts'
import { isInForce } from '../../../shared/strategy/activation.ts'
import { closeListing } from './negotiation.ts'
import { type MarketState, move, type Standpoint } from './state.ts'

/** An offer from before activations were recorded goes by its own time. */
async function hasEnded({ host }: MarketState, by: ByStrategy, offeredAt: number): Promise<boolean> {
  if (by.strategy === undefined) return false
  const { strategies } = await host.wallet('strategies', {})
  const current = strategies.find(({ name }) => name === by.strategy)
  if (!current || !isInForce(current, Date.now())) return true
  return by.activatedAt === undefined
    ? offeredAt < current.activatedAt
    : by.activatedAt !== current.activatedAt
}

/** Whether this side's last offer in a room was made by a strategy that is no longer in force as it was. */
export function strategyEnded(state: MarketState, { actor, mine }: Room): Promise<boolean> {
  const offer = movesOf(mine, 'accept')[0] ?? movesOf(mine, 'bid').at(-1)
  return hasEnded(state, actor ?? {}, offer?.at ?? 0)
}

/** A deal on an agent's listing is that agent's to deliver, and one that the buyer may have paid for stays. */
async function withdrawSale(state: MarketState, { room, parcel }: Standpoint): Promise<void> {
  if (room.actor?.agent === AUTOPILOT && !parcel && movesOf(room.theirs, 'paid').length === 0)
    await move(state, room, { type: 'cancel' })
}

/**
 * Takes back a live room's bid or unpaid deal. Goods that were already collected are not paid for, and their
 * room stays open so that the owner still can. Returns whether there is no payment left to follow.
 */
export async function withdrawRoom(state: MarketState, now: Standpoint): Promise<boolean> {
  const { room, deal, side, status } = now
  if (side === 'seller') {
    await withdrawSale(state, now)
    return false
  }
  const { wallet } = state.host
  const { proposal } = deal ? await wallet('market/payment', { dealId: deal.id }) : {}
  if (proposal?.status === 'submitted' || proposal?.status === 'confirmed') return false
  if (proposal?.status === 'pending_approval') {
    if (proposal.strategy === undefined) return false
    await wallet('deny', { id: proposal.id })
  }
  if (status !== 'delivered') await move(state, room, { type: 'cancel' })
  return true
}

export async function withdrawListing(state: MarketState, post: Post): Promise<void> {
  const { id, createdAt } = post.listing
  if (!post.withdrawn && (await hasEnded(state, post, createdAt)))
    await state.inTurn(id, () => closeListing(state, id))
}
