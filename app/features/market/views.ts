import QuickLRU from 'quick-lru'
import { hasCode } from '../../../shared/errors.ts'
import { checksummed } from '../../../shared/families/evm/address.ts'
import { creatorSide, isPaidFirst, type Listing, type Query } from '../../../shared/market/listing.ts'
import { NO_HISTORY, type Standing } from '../../../shared/market/reputation.ts'
import { acceptBy, isOver, movesOf } from '../../../shared/market/room.ts'
import { type Card, otherSide, type Side } from '../../../shared/market/terms.ts'
import type { Announcement, BidView, RoomSummary, RoomView, SwarmState } from '../../../shared/market/view.ts'
import { formatAmount, parseAmount } from '../../../shared/money/amount.ts'
import { MINUTE, within } from '../../../shared/time.ts'
import { deliveryPath, textOf } from './delivery.ts'
import { chainName, findListing, type MarketState, roomsOn, type Standpoint } from './state.ts'

const ROOMS_SHOWN = 100
const STANDING_PATIENCE_MS = 2000

/** For display only. The isolate reads a peer's standing afresh when it decides a payment. */
const standings = new QuickLRU<string, Promise<Standing | undefined>>({ maxSize: 1000, maxAge: MINUTE / 4 })

export const forgetStandings = (): void => standings.clear()

export async function standingOf({ host }: MarketState, card: Card): Promise<Standing | undefined> {
  if (card.party.agentId === '') return NO_HISTORY
  const key = JSON.stringify(card)
  const standing =
    standings.get(key) ??
    host.wallet('market/standing', card).catch((error): Standing | undefined => {
      const falseClaim = `The peer claims to be agent ${card.party.agentId} with a forged signature.`
      return hasCode(error, 'bad_signature') ? { ...NO_HISTORY, tier: 'high_risk', falseClaim } : undefined
    })
  if (!standings.has(key)) standings.set(key, standing)
  return within(STANDING_PATIENCE_MS, standing)
}

export function announcementOf(state: MarketState, listing: Listing): Announcement {
  const { id, category, title, description, tags, minPrice, maxPrice, symbol, createdAt, expiresAt } = listing
  const creator = listing.card.party.key
  const where = { chain: chainName(state, listing.chainId), creator, own: creator === state.key }
  return {
    announcementId: id,
    category,
    prepaid: listing.prepaid,
    title,
    description,
    tags,
    minPrice,
    maxPrice,
    symbol,
    ...where,
    createdAt,
    expiresAt,
  }
}

function debtOf({ owing, deal }: Standpoint): RoomView['owed'] {
  if (!owing || !deal) return undefined
  const amount = `${deal.terms.price} ${deal.terms.symbol}`
  return { by: owing, what: owing === 'buyer' ? amount : `the delivery, or ${amount} back` }
}

/** A room can end while its payment is under way, or while a locked wallet follows no chain. */
const SEEN_LATE = 'A payment that was sent shows here once it is confirmed and the wallet is unlocked.'

function headlineOf(now: Standpoint): string {
  const { room, side, status, deal, counter, latest, met } = now
  const { symbol } = room.listing
  const paidFirst = isPaidFirst(room.listing)
  const price = `${deal?.terms.price ?? latest.price} ${symbol}`
  const [buyer, seller] = side === 'buyer' ? ['you', 'the seller'] : ['the buyer', 'you']
  const debt = debtOf(now)
  switch (status) {
    case 'open':
    case 'negotiating':
      if (counter && !met)
        return `${room.role === 'creator' ? 'You have' : 'The creator has'} countered ${price} with ${counter.price} ${symbol}.`
      return room.role === 'creator'
        ? `A bid of ${price} waits for you.`
        : `Your bid of ${price} waits for the creator.`
    case 'accepted':
      return `Agreed at ${price}. Waiting for ${paidFirst ? `${buyer} to pay` : `${seller} to deliver`}.`
    case 'paid':
      return `${price} is paid. Waiting for ${seller} to deliver.`
    case 'delivered':
      return `Delivered. Waiting for ${buyer} to pay ${price}.`
    case 'settled':
      return `Delivered, and ${price} paid.`
    case 'cancelled':
    case 'expired': {
      const ending = status === 'expired' ? 'The deadline passed' : 'Cancelled'
      if (!deal) return `${ending}, with nothing owed.`
      if (debt) return `${ending}, and the ${debt.by} owes ${debt.what}.${now.txHash ? '' : ` ${SEEN_LATE}`}`
      const missed = status === 'expired' && !paidFirst ? ' The seller never delivered.' : ''
      return `${ending}, and no payment was seen.${missed} ${SEEN_LATE}`
    }
  }
}

export function noteOf(state: MarketState, now: Standpoint): string {
  const { room, deal, status } = now
  const damaged = movesOf([...room.mine, ...room.theirs], 'collect').some(({ intact }) => !intact)
  const doubt = status !== 'settled' && deal && state.doubts.get(deal.id)
  return [
    headlineOf(now),
    ...(damaged ? ['The buyer found that the delivery did not match its hash.'] : []),
    ...(doubt ? [`The buyer says that it paid. ${doubt}`] : []),
  ].join(' ')
}

export function summaryOf(
  state: MarketState,
  listing: Listing,
  rooms = roomsOn(state, listing.id),
): RoomSummary {
  const { id, title, category, symbol, expiresAt } = listing
  const post = state.posts.get(id)
  const [first] = rooms
  // A listing that still takes bids is open, whatever became of those before.
  const taking = !post?.withdrawn && Date.now() <= expiresAt
  const shown = first && (first.deal || !post || !taking || !isOver(first.status)) ? first : undefined
  const status = shown?.status ?? (taking ? 'open' : post?.withdrawn ? 'cancelled' : 'expired')
  return {
    announcementId: id,
    title,
    category,
    prepaid: listing.prepaid,
    role: post ? 'creator' : 'bidder',
    side: post ? creatorSide(listing) : otherSide(creatorSide(listing)),
    status,
    price: shown && (shown.deal?.terms.price ?? shown.latest.price),
    symbol,
    chain: chainName(state, listing.chainId),
    bidCount: rooms.length,
    expiresAt,
    dueAt: shown?.dueAt ?? acceptBy(listing),
    note: shown ? noteOf(state, shown) : taking ? 'Open for bids.' : 'It ended with no deal.',
  }
}

export function summaries(state: MarketState): RoomSummary[] {
  const own = [...state.posts.values()].map(({ listing }) => listing)
  const inRooms = [...state.rooms.values()].flatMap((rooms) => rooms.values().next().value?.listing ?? [])
  return [...new Map([...own, ...inRooms].map((listing) => [listing.id, listing])).values()]
    .sort((a, b) => b.createdAt - a.createdAt)
    .map((listing) => summaryOf(state, listing))
    .sort((a, b) => Number(isOver(a.status)) - Number(isOver(b.status)))
}

async function bidOf(
  state: MarketState,
  { latest, status, counter }: Standpoint,
  symbol: string,
): Promise<BidView> {
  const { card, price, reason, at } = latest
  const counterOffer = counter && { price: counter.price, reason: counter.reason }
  return {
    bidder: card.party.key,
    price,
    symbol,
    reason,
    at,
    status,
    counterOffer,
    reputation: await standingOf(state, card),
  }
}

async function paymentOf(state: MarketState, dealId: string): Promise<RoomView['payment']> {
  const known = await state.host.wallet('market/payment', { dealId }).catch((error) => {
    if (!hasCode(error, 'locked')) throw error
  })
  const proposal = state.refusals.get(dealId) ?? known?.proposal
  if (!proposal) return undefined
  const { id, status, stage, violations, txHash, feePaid } = proposal
  return { id, status, stage, violations, txHash, feePaid }
}

export async function roomView(state: MarketState, id: string): Promise<RoomView> {
  const listing = await findListing(state, id)
  const rooms = roomsOn(state, id)
  const { description, minPrice, maxPrice } = listing
  const summary = { ...summaryOf(state, listing, rooms), description, minPrice, maxPrice }
  const bids = await Promise.all(rooms.map((room) => bidOf(state, room, listing.symbol)))
  const [first] = rooms
  if (!first?.deal) return { ...summary, bids }
  const { deal, parcel, delivered, side, txHash } = first
  const { price, symbol, buyer, seller } = deal.terms
  const path = deliveryPath(state.host.home, deal.id)
  const [payer, payee] = [checksummed(buyer.address), checksummed(seller.address)]
  return {
    ...summary,
    bids,
    terms: { dealId: deal.id, price, symbol, chain: summary.chain, payer, payee },
    delivery: parcel && delivered ? { ...parcel, path, result: await textOf(path, parcel) } : undefined,
    payment: side === 'buyer' ? await paymentOf(state, deal.id) : undefined,
    txHash,
    owed: debtOf(first),
  }
}

function economicsOf(state: MarketState): SwarmState['economics'] {
  const deals = [...state.rooms.keys()].flatMap((id) => roomsOn(state, id).filter(({ deal }) => deal))
  function totals(wanted: Side): SwarmState['economics']['earned'] {
    const sums = new Map<string, bigint>()
    for (const { deal, side, txHash } of deals) {
      if (!deal || !txHash || side !== wanted) continue
      sums.set(deal.terms.symbol, (sums.get(deal.terms.symbol) ?? 0n) + parseAmount(deal.terms.price))
    }
    return [...sums].map(([symbol, sum]) => ({ symbol, amount: formatAmount(sum) }))
  }
  return {
    earned: totals('seller'),
    spent: totals('buyer'),
    settledDeals: deals.filter(({ status }) => status === 'settled').length,
    openDeals: deals.filter(({ status }) => !isOver(status)).length,
  }
}

export async function stateView(state: MarketState, query: Query): Promise<SwarmState> {
  const [network, { listings, next }] = await Promise.all([
    state.worker('market/network', {}),
    state.worker('market/search', query),
  ])
  const announcements = listings.map(async (listing) => ({
    ...announcementOf(state, listing),
    reputation: await standingOf(state, listing.card),
  }))
  return {
    enabled: true,
    key: state.key,
    peers: network.peers.map((key) => ({ key })),
    announcements: await Promise.all(announcements),
    next,
    boardSize: network.listings,
    rooms: summaries(state).slice(0, ROOMS_SHOWN),
    economics: economicsOf(state),
  }
}
