// From a listing to signed terms. Each function here runs in its listing's turn.

import { hasCode, PurserError } from '../../../shared/errors.ts'
import { ZERO_ADDRESS } from '../../../shared/families/evm/address.ts'
import { type Category, isInRange, type Listing } from '../../../shared/market/listing.ts'
import { type Actor, isOver, MAX_OFFERS, movesOf, termsOf } from '../../../shared/market/room.ts'
import { formatAmount, parseAmount, parsePositiveAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import {
  type Asset,
  assetsOf,
  type Chain,
  canonicalSymbol,
  findAsset,
  findChain,
} from '../../../shared/money/assets.ts'
import type { Violation } from '../../../shared/money/proposal.ts'
import { quote } from '../../../shared/wording/text.ts'
import {
  chainName,
  findListing,
  type MarketState,
  move,
  roomsOn,
  type Standpoint,
  unknownListing,
} from './state.ts'

export interface Announcing {
  category: Category
  title: string
  description: string
  minPrice: string
  maxPrice: string
  symbol: string
  chain?: string
  tags?: string[]
  expiresInSeconds: number
  settleSeconds: number
  prepaid?: boolean
}

export interface Offering {
  price: string
  symbol?: string
  reason?: string
}

const refuse = (code: string, message: string, hint = 'See swarm_room_state.'): PurserError =>
  new PurserError(code, message, hint)

function currencyOf({ host }: MarketState, symbol: string, name?: string): { chain: Chain; asset: Asset } {
  const chains = host.sealed()?.settings.chains.filter(({ family }) => family === 'evm') ?? []
  const has = (chain: Chain): boolean =>
    assetsOf(chain).some((asset) => asset.symbol === canonicalSymbol(symbol))
  const chain = name === undefined ? chains.find(has) : findChain(chains, name)
  if (chain) return { chain, asset: findAsset(chain, symbol) }
  throw refuse('unknown_asset', `${quote(symbol)} is on none of this wallet's EVM chains.`, 'Try "USDT".')
}

export async function announce(state: MarketState, wanted: Announcing, actor?: Actor): Promise<Listing> {
  const card = await state.host.wallet('market/card', { key: state.key })
  const { chain, asset } = currencyOf(state, wanted.symbol, wanted.chain)
  const [least, most] = [parseAmount(wanted.minPrice), parsePositiveAmount(wanted.maxPrice)]
  for (const amount of [least, most]) toBaseUnits(amount, asset)
  if (least > most) throw refuse('invalid_amount', 'minPrice is above maxPrice.', 'Swap them.')
  const { category, title, description, tags = [] } = wanted
  const createdAt = Date.now()
  return state.worker('market/post', {
    category,
    title,
    description,
    tags,
    chainId: chain.chainId,
    token: (asset.address ?? ZERO_ADDRESS).toLowerCase(),
    symbol: asset.symbol,
    minPrice: formatAmount(least),
    maxPrice: formatAmount(most),
    card,
    createdAt,
    expiresAt: createdAt + wanted.expiresInSeconds * 1000,
    settleMs: wanted.settleSeconds * 1000,
    ...(wanted.prepaid && { prepaid: true }),
    actor,
  })
}

function priceOf(state: MarketState, listing: Listing, { price, symbol = listing.symbol }: Offering): string {
  const { minPrice, maxPrice, chainId } = listing
  if (canonicalSymbol(symbol) !== listing.symbol) {
    throw refuse('unknown_asset', `This listing is priced in ${listing.symbol}, not ${quote(symbol)}.`)
  }
  const amount = parsePositiveAmount(price)
  toBaseUnits(amount, currencyOf(state, symbol, chainName(state, chainId)).asset)
  if (isInRange(listing, price)) return formatAmount(amount)
  const message = `${formatAmount(amount)} is outside the listing's ${minPrice} to ${maxPrice} ${listing.symbol}.`
  throw refuse('invalid_amount', message, 'Offer a price in that range.')
}

function checkOffers(made: number): void {
  if (made >= MAX_OFFERS)
    throw refuse('too_many_offers', `A side makes at most ${MAX_OFFERS} offers in a room.`)
}

/** Returns the policy's objections, if it could never pay the bid. */
export async function bid(
  state: MarketState,
  id: string,
  offering: Offering,
  actor: Actor,
): Promise<Violation[]> {
  if (state.posts.has(id)) throw refuse('own_announcement', 'This listing is your own.')
  const [known] = roomsOn(state, id)
  if (known && known.status !== 'negotiating') {
    throw refuse('room_closed', `Your room on this listing is ${known.status}, and takes no more bids.`)
  }
  checkOffers(known?.bids.length ?? 0)
  // A counter-offer can still be met once the listing has left the board.
  const listing = known?.counter ? known.room.listing : (await state.worker('market/listing', { id })).listing
  if (!listing) throw unknownListing(id)
  const price = priceOf(state, listing, offering)
  const { wallet } = state.host
  const [card] = await Promise.all([
    wallet('market/card', { key: state.key }),
    wallet('market/standing', listing.card),
  ])
  const { signature, violations } = await wallet('market/sign', {
    terms: termsOf(listing, { card, price }),
    agent: actor.agent,
    strategy: actor.strategy,
  })
  if (!signature) return violations
  const made = { type: 'bid', price, reason: offering.reason ?? '', at: Date.now(), card, signature } as const
  await state.worker('market/move', { listing, peer: listing.card.party.key, move: made, actor })
  return []
}

/** The live room with the best bid on one of this wallet's listings, or the named bidder's. */
async function bestBid(state: MarketState, id: string, bidder?: string): Promise<Standpoint> {
  await findListing(state, id)
  if (!state.posts.has(id))
    throw refuse('not_creator', "Only a listing's creator can do this.", 'Use swarm_bid.')
  const rooms = roomsOn(state, id)
  if (rooms[0]?.deal) throw refuse('already_accepted', 'A bid on this listing has been accepted already.')
  const best = rooms.find(
    ({ room, status }) => status === 'negotiating' && room.peer === (bidder ?? room.peer),
  )
  if (best) return best
  throw refuse(
    'no_bids',
    `There is no open bid${bidder ? ' from that bidder' : ''}.`,
    'Wait for "market.bid".',
  )
}

export async function counter(
  state: MarketState,
  id: string,
  offering: Offering & { bidder?: string },
  actor: Actor,
): Promise<Violation[]> {
  if (!state.posts.has(id)) return bid(state, id, offering, actor)
  const { room, bids } = await bestBid(state, id, offering.bidder)
  checkOffers(movesOf(room.mine, 'counter').length)
  const price = priceOf(state, room.listing, offering)
  await move(
    state,
    room,
    { type: 'counter', price, reason: offering.reason ?? '', at: Date.now(), answers: bids.length },
    actor,
  )
  return []
}

/** Takes a listing that has its deal off the board, and ends the other bidders' rooms. */
export async function closeListing(state: MarketState, id: string): Promise<void> {
  if (state.posts.get(id)?.withdrawn === false) await state.worker('market/withdraw', { id })
  const others = roomsOn(state, id).filter(({ status }) => status === 'negotiating')
  await Promise.all(others.map(({ room }) => move(state, room, { type: 'cancel' })))
}

/** An offer can be replaced at any moment, so a caller can name the price that it saw. */
function checkUnchanged(price: string, expected = price): void {
  if (parseAmount(expected) === parseAmount(price)) return
  throw refuse(
    'price_changed',
    `The offer is now ${price}, and not ${quote(expected)}. Nothing was accepted.`,
  )
}

export async function accept(
  state: MarketState,
  id: string,
  actor: Actor,
  bidder?: string,
  expected?: string,
): Promise<Violation[]> {
  const [own] = roomsOn(state, id)
  if (own?.room.role === 'bidder' && own.counter) {
    checkUnchanged(own.counter.price, expected)
    return bid(state, id, { price: own.counter.price, reason: 'Meets the counter-offer.' }, actor)
  }
  if (own?.room.role === 'creator' && own.deal && own.room.peer === (bidder ?? own.room.peer)) return []
  const { room, bids, latest: taken } = await bestBid(state, id, bidder)
  checkUnchanged(taken.price, expected)
  if (room.listing.category === 'auction' && own?.latest.price !== taken.price) {
    throw refuse(
      'not_highest',
      'The highest bid wins an auction.',
      "Cancel that bidder's room to pass it over.",
    )
  }
  try {
    const terms = termsOf(room.listing, taken)
    const { signature, violations } = await state.host.wallet('market/sign', {
      terms,
      agent: actor.agent,
      strategy: actor.strategy,
      theirs: taken.signature,
    })
    if (!signature) return violations
    await move(state, room, { type: 'accept', bid: bids.length - 1, signature, at: Date.now() }, actor)
    return []
  } catch (error) {
    if (!hasCode(error, 'bad_signature', 'invalid_terms', 'invalid_amount')) throw error
    // A bid that could never be paid must not stand in the way of the next.
    await move(state, room, { type: 'cancel' })
    if (bidder) throw error
    return accept(state, id, actor, undefined, expected)
  }
}

export async function remove(state: MarketState, id: string): Promise<void> {
  await findListing(state, id)
  if (!state.posts.has(id)) throw refuse('not_creator', "Only a listing's creator can remove it.")
  await closeListing(state, id)
}

export async function cancel(state: MarketState, id: string, bidder?: string): Promise<void> {
  await findListing(state, id)
  const found = roomsOn(state, id).find(({ room }) => room.peer === (bidder ?? room.peer))
  if (state.posts.has(id) && !bidder && !found?.deal) return closeListing(state, id)
  if (!found) throw refuse('no_room', 'There is no such room on this listing.')
  const { room, deal, side, status, txHash } = found
  const { proposal } =
    deal && side === 'buyer' ? await state.host.wallet('market/payment', { dealId: deal.id }) : {}
  if (txHash || proposal?.status === 'submitted' || proposal?.status === 'confirmed') {
    throw refuse('already_paid', 'This deal has been paid, and cancelling would not bring the money back.')
  }
  if (proposal?.status === 'pending_approval') await state.host.wallet('deny', { id: proposal.id })
  if (!isOver(status)) await move(state, room, { type: 'cancel' })
}
