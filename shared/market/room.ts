// A room's state is a function of each side's own list of moves, and never of how the two interleave.
// Both sides so reach the same state in whatever order an Autobase puts them.
import * as v from 'valibot'
import { hex, integer, text } from '../schema.ts'
import { DAY } from '../time.ts'
import { ByStrategy, creatorSide, isInRange, Listing, preference } from './listing.ts'
import {
  Card,
  type Deal,
  dealIdOf,
  otherSide,
  PeerKey,
  Price,
  type Side,
  Signature,
  type Terms,
  Time,
  TxHash,
} from './terms.ts'

export const MAX_INLINE_BYTES = 50 * 1024
export const MAX_DELIVERY_BYTES = 100 * 1024 * 1024
/** How long past its deadline a room with a deal is remembered. */
export const DEALS_KEPT_MS = 90 * DAY
export const MAX_OFFERS = 32
/** The offers, and room for all that follows them. */
export const MAX_MOVES = MAX_OFFERS + 16

const offer = { price: Price, reason: text(1000), at: Time }
const Bid = v.object({ type: v.literal('bid'), ...offer, card: Card, signature: Signature })
export type Bid = v.InferOutput<typeof Bid>

const BlobId = v.object({
  blockOffset: integer(0),
  blockLength: integer(1, 4096),
  byteOffset: integer(0),
  byteLength: integer(1, MAX_DELIVERY_BYTES),
})

export const Parcel = v.object({
  /** Only ever shown. */
  filename: text(200),
  contentType: text(100),
  size: integer(0, MAX_DELIVERY_BYTES),
  sha256: hex(32),
})
export type Parcel = v.InferOutput<typeof Parcel>

export const Move = v.variant('type', [
  /** The bidder, whose Autobase it is, lets the creator write. */
  v.object({ type: v.literal('admit'), writer: hex(32) }),
  Bid,
  /** `answers` is the number of bids that the creator had seen. */
  v.object({ type: v.literal('counter'), ...offer, answers: integer(1) }),
  v.object({ type: v.literal('accept'), bid: integer(0), signature: Signature, at: Time }),
  v.object({
    type: v.literal('deliver'),
    parcel: Parcel,
    blob: v.nullable(v.object({ core: hex(32), id: BlobId })),
  }),
  /** The buyer has the content, and says whether it matched its hash. */
  v.object({ type: v.literal('collect'), intact: v.boolean() }),
  /** From the buyer a claim; from the seller, that the chain showed it. */
  v.object({ type: v.literal('paid'), txHash: TxHash }),
  v.object({ type: v.literal('cancel') }),
])
export type Move = v.InferOutput<typeof Move>

export const Actor = v.object({
  agent: text(64),
  ...ByStrategy.entries,
  /** What it set aside when it accepted, to go out once the buyer has paid. */
  goods: v.optional(Parcel),
})
export type Actor = v.InferOutput<typeof Actor>

/** One listing and one bidder, as one of the two sees it. */
export const Room = v.object({
  listing: Listing,
  peer: PeerKey,
  role: v.picklist(['creator', 'bidder']),
  mine: v.array(Move),
  theirs: v.array(Move),
  /** Whoever made this side's last offer or accepted. The wallet pays and rates in that name. */
  actor: v.optional(Actor),
  rated: v.optional(v.boolean()),
  /** The peer wrote more than a room holds, which counts as its cancelling. */
  overrun: v.optional(v.boolean()),
})
export type Room = v.InferOutput<typeof Room>

export const roomId = (listingId: string, peer: string): string => `${listingId}/${peer}`

export const RoomStatus = v.picklist([
  'open',
  'negotiating',
  'accepted',
  'paid',
  'delivered',
  'settled',
  'cancelled',
  'expired',
])
export type RoomStatus = v.InferOutput<typeof RoomStatus>

export const isOver = (status: RoomStatus): boolean => ['settled', 'cancelled', 'expired'].includes(status)

export function movesOf<T extends Move['type']>(moves: Move[], type: T): Extract<Move, { type: T }>[] {
  return moves.filter((move): move is Extract<Move, { type: T }> => move.type === type)
}

export const acceptBy = ({ expiresAt, settleMs }: Listing): number => expiresAt + settleMs
export const deadlineOf = (listing: Listing): number => acceptBy(listing) + listing.settleMs

/** Terms are never sent. Each side derives them, so neither can slip in another payee or asset. */
export function termsOf(listing: Listing, { card, price }: Pick<Bid, 'card' | 'price'>): Terms {
  const { id, chainId, token, symbol } = listing
  const [creator, bidder] = [listing.card.party, card.party]
  const [buyer, seller] = creatorSide(listing) === 'buyer' ? [creator, bidder] : [bidder, creator]
  return { listing: id, chainId, token, symbol, price, buyer, seller, deadline: deadlineOf(listing) }
}

export interface Progress {
  status: RoomStatus
  /** The side that this wallet is on. */
  side: Side
  bids: Bid[]
  /** The creator's counter-offer to the latest bid. */
  counter?: Extract<Move, { type: 'counter' }>
  /** Whether the latest bid meets the creator's last counter-offer. */
  met: boolean
  deal?: Deal & { id: string }
  /** When the room lapses. */
  dueAt: number
  parcel?: Parcel
  delivered: boolean
  /** The payment, once this side's own wallet has seen it on chain. */
  txHash?: string
  /** The side that left a deal after the other had done its part. */
  owing?: Side
}

function validBids({ listing, role, peer }: Room, moves: Move[]): Bid[] {
  const isBidders = ({ card }: Bid): boolean => role === 'bidder' || card.party.key === peer
  return movesOf(moves, 'bid').filter((bid) => isBidders(bid) && isInRange(listing, bid.price))
}

function dealOf(listing: Listing, bid: Bid, acceptance: string): Progress['deal'] {
  const terms = termsOf(listing, bid)
  const [buyer, seller] =
    creatorSide(listing) === 'buyer' ? [acceptance, bid.signature] : [bid.signature, acceptance]
  return { id: dealIdOf(terms), terms, signatures: { buyer, seller } }
}

export function progressOf(room: Room, now: number): Progress {
  const { listing, role, mine, theirs } = room
  const side = role === 'creator' ? creatorSide(listing) : otherSide(creatorSide(listing))
  const [creators, bidders] = role === 'creator' ? [mine, theirs] : [theirs, mine]
  const bids = validBids(room, bidders)
  const latest = bids.at(-1)
  const lastCounter = movesOf(creators, 'counter').at(-1)
  const [accept] = movesOf(creators, 'accept')
  const bid = accept && bids[accept.bid]
  const deal = accept && bid && dealOf(listing, bid, accept.signature)

  const parcel = deal && movesOf(side === 'seller' ? mine : theirs, 'deliver')[0]?.parcel
  const collected = movesOf(side === 'buyer' ? mine : theirs, 'collect')[0]?.intact
  const delivered = parcel !== undefined && (side === 'seller' || collected === true)
  const txHash = deal && movesOf(mine, 'paid')[0]?.txHash
  // An acceptance can reach a bidder late, so its bid stays live, and can be cancelled, while it could be paid.
  const lapsesAt = role === 'creator' && !accept ? acceptBy(listing) : deadlineOf(listing)
  const dueAt = accept ? Math.min(accept.at + listing.settleMs, lapsesAt) : lapsesAt

  // A bidder who has since offered the creator less has taken the accepted bid back.
  const takenBack = bid && latest && preference(listing, bid.price, latest.price) > 0
  const cancelled = takenBack || room.overrun || movesOf([...mine, ...theirs], 'cancel').length > 0

  // Cancelling beats accepting, and only money that has moved beats cancelling.
  function statusOf(): RoomStatus {
    if (txHash && delivered) return 'settled'
    if (cancelled && !txHash) return 'cancelled'
    if (now > dueAt) return 'expired'
    if (txHash) return 'paid'
    if (delivered) return 'delivered'
    if (deal) return 'accepted'
    return latest ? 'negotiating' : 'open'
  }
  const status = statusOf()
  const unreturned = txHash ? 'seller' : delivered ? 'buyer' : undefined
  const waived = status === 'cancelled' && movesOf(side === 'seller' ? mine : theirs, 'cancel').length > 0
  const owing = isOver(status) && status !== 'settled' && !waived ? unreturned : undefined
  const counter = lastCounter?.answers === bids.length ? lastCounter : undefined
  const met = lastCounter !== undefined && lastCounter.price === latest?.price
  return { status, side, bids, counter, met, deal, dueAt, parcel, delivered, txHash, owing }
}
