import * as v from 'valibot'
import { hex, integer, text } from '../schema.ts'
import { digestOf } from '../store/digest.ts'

// Every field has one spelling, so that one pair of signatures can never stand for two deal ids.

const hexWithPrefix = (bytes: number) =>
  v.pipe(v.string(), v.regex(new RegExp(`^0x[0-9a-f]{${bytes * 2}}$`), `Expected 0x and ${bytes} bytes`))

const LowerAddress = hexWithPrefix(20)
export const TxHash = hexWithPrefix(32)
export const Signature = hexWithPrefix(65)
export const ListingId = hex(16)
export const PeerKey = hex(32)
export const Price = v.pipe(v.string(), v.regex(/^(?!0$)(0|[1-9]\d{0,29})(\.\d{0,17}[1-9])?$/))
/** In milliseconds, and within what a Date can hold. */
export const Time = integer(0, 8e15)

/** An ERC-8004 agent as "CHAIN_ID:TOKEN_ID". */
export const AGENT_ID = /^([1-9]\d{0,14}):(0|[1-9]\d{0,29})$/

/** One side of a deal: its swarm key, its wallet, and the agent id that it claims, or "". */
export const Party = v.object({
  key: PeerKey,
  address: LowerAddress,
  agentId: v.union([v.literal(''), v.pipe(v.string(), v.regex(AGENT_ID))]),
})
export type Party = v.InferOutput<typeof Party>

/** A party, signed by its wallet. This binds the swarm key to the address, and so to the agent id. */
export const Card = v.object({ party: Party, signature: Signature })
export type Card = v.InferOutput<typeof Card>

/** What a price is in. The chain's own coin has the zero address. */
export const Currency = v.object({
  chainId: integer(1),
  token: LowerAddress,
  symbol: v.pipe(v.string(), v.regex(/^[A-Z0-9][\w.-]{0,31}$/)),
})
export type Currency = v.InferOutput<typeof Currency>

export const Terms = v.object({
  listing: ListingId,
  ...Currency.entries,
  price: Price,
  buyer: Party,
  seller: Party,
  /** No payment is begun after this. One that is signed already can still land. */
  deadline: Time,
})
export type Terms = v.InferOutput<typeof Terms>

export const Side = v.picklist(['buyer', 'seller'])
export type Side = v.InferOutput<typeof Side>
export const otherSide = (side: Side): Side => (side === 'buyer' ? 'seller' : 'buyer')

export const Deal = v.object({
  terms: Terms,
  signatures: v.object({ buyer: Signature, seller: Signature }),
})
export type Deal = v.InferOutput<typeof Deal>

export const dealIdOf = (terms: Terms): string => digestOf(['purser/deal@1', terms])

export const DealRequest = v.object({ type: v.literal('deal'), ...Deal.entries })
export type DealRequest = v.InferOutput<typeof DealRequest>

export const FeedbackRequest = v.object({
  type: v.literal('feedback'),
  ...Deal.entries,
  score: integer(0, 100),
  txHash: v.optional(TxHash),
})
export type FeedbackRequest = v.InferOutput<typeof FeedbackRequest>

export const RegisterRequest = v.object({
  type: v.literal('register'),
  name: text(64),
  chain: v.optional(text(40)),
})
export type RegisterRequest = v.InferOutput<typeof RegisterRequest>
