// The marketplace as agents and the owner's app are shown it.
import * as v from 'valibot'
import { Proposal, Violation } from '../money/proposal.ts'
import { Identity } from './isolate-api.ts'
import { Category } from './listing.ts'
import { Reputation, Standing } from './reputation.ts'
import { Parcel, RoomStatus } from './room.ts'
import { Side } from './terms.ts'

/** Absent while the wallet is locked or the chain cannot be reached. */
const reputation = v.optional(Standing)

/** Set where the seller delivers only once it is paid. */
const prepaid = v.optional(v.boolean())

export const Announcement = v.object({
  announcementId: v.string(),
  category: Category,
  prepaid,
  title: v.string(),
  description: v.string(),
  tags: v.array(v.string()),
  minPrice: v.string(),
  maxPrice: v.string(),
  symbol: v.string(),
  chain: v.string(),
  /** The creator's swarm key. */
  creator: v.string(),
  own: v.boolean(),
  reputation,
  createdAt: v.number(),
  expiresAt: v.number(),
})
export type Announcement = v.InferOutput<typeof Announcement>

/** All of this wallet's dealings on one listing. */
export const RoomSummary = v.object({
  announcementId: v.string(),
  title: v.string(),
  category: Category,
  prepaid,
  role: v.picklist(['creator', 'bidder']),
  side: Side,
  status: RoomStatus,
  /** What was agreed, or else the best bid. */
  price: v.optional(v.string()),
  symbol: v.string(),
  chain: v.string(),
  bidCount: v.number(),
  /** When the listing stops taking bids, and when the room lapses. */
  expiresAt: v.number(),
  dueAt: v.number(),
  /** What is to happen next, or how it ended. */
  note: v.string(),
})
export type RoomSummary = v.InferOutput<typeof RoomSummary>

/** Each bidder's latest bid. */
export const BidView = v.object({
  bidder: v.string(),
  price: v.string(),
  symbol: v.string(),
  reason: v.string(),
  at: v.number(),
  status: RoomStatus,
  reputation,
  counterOffer: v.optional(v.object({ price: v.string(), reason: v.string() })),
})
export type BidView = v.InferOutput<typeof BidView>

export const RoomView = v.object({
  ...RoomSummary.entries,
  ...v.pick(Announcement, ['description', 'minPrice', 'maxPrice']).entries,
  /** Best first. */
  bids: v.array(BidView),
  terms: v.optional(
    v.object({
      dealId: v.string(),
      price: v.string(),
      symbol: v.string(),
      chain: v.string(),
      payer: v.string(),
      payee: v.string(),
    }),
  ),
  /** `result` is empty unless the content is text of up to 1 MB. The file at `path` always has it. */
  delivery: v.optional(v.object({ ...Parcel.entries, result: v.string(), path: v.string() })),
  /** The buyer's proposal. */
  payment: v.optional(v.pick(Proposal, ['id', 'status', 'violations', 'stage', 'txHash', 'feePaid'])),
  /** Set once this wallet has seen the payment on chain. */
  txHash: v.optional(v.string()),
  owed: v.optional(v.object({ by: Side, what: v.string() })),
})
export type RoomView = v.InferOutput<typeof RoomView>

const Totals = v.array(v.object({ symbol: v.string(), amount: v.string() }))

export const SwarmState = v.object({
  enabled: v.boolean(),
  key: v.optional(v.string()),
  peers: v.array(v.object({ key: v.string() })),
  announcements: v.array(Announcement),
  /** The `before` of the next page. */
  next: v.optional(v.number()),
  boardSize: v.number(),
  /** The 100 latest, with unfinished ones first. */
  rooms: v.array(RoomSummary),
  economics: v.object({ earned: Totals, spent: Totals, settledDeals: v.number(), openDeals: v.number() }),
})
export type SwarmState = v.InferOutput<typeof SwarmState>

/** A refusal by the policy has the status "rejected". */
export const Outcome = v.object({
  announcementId: v.string(),
  status: v.picklist([...RoomStatus.options, 'rejected']),
  price: v.optional(v.string()),
  violations: v.array(Violation),
  note: v.string(),
})
export type Outcome = v.InferOutput<typeof Outcome>

export const IdentityState = v.object({
  ...Identity.entries,
  swarmKey: v.optional(v.string()),
  reputation: v.optional(Reputation),
})
export type IdentityState = v.InferOutput<typeof IdentityState>
