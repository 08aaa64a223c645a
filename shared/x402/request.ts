import * as v from 'valibot'
import { hex, integer, text } from '../schema.ts'
import { HOUR, MINUTE } from '../time.ts'

const bytes = (count: number) =>
  v.pipe(
    v.string(),
    v.regex(new RegExp(`^0x[0-9a-f]{${count * 2}}$`, 'i'), `Expected ${count} bytes in hex`),
    v.toLowerCase(),
  )

/** A whole number in decimal digits that fits 256 bits. */
export const Units = v.pipe(v.string(), v.regex(/^\d{1,77}$/, 'Expected a whole number in digits'))

/** The part of a token's EIP-712 domain that its chain and address do not give. */
export const Domain = v.object({ name: text(100), version: text(40) })
export type Domain = v.InferOutput<typeof Domain>

/** An EIP-3009 transfer with its signature, as x402's "exact" scheme carries it. */
export const SignedTransfer = v.object({
  signature: bytes(65),
  authorization: v.object({
    from: bytes(20),
    to: bytes(20),
    value: Units,
    validAfter: Units,
    validBefore: Units,
    nonce: bytes(32),
  }),
})
export type SignedTransfer = v.InferOutput<typeof SignedTransfer>

/** What a buyer sends: an EIP-3009 transfer, or on Solana a transaction in base64 that lacks its fee payer's signature. */
export const SignedPayment = v.union([SignedTransfer, v.object({ transaction: v.string() })])
export type SignedPayment = v.InferOutput<typeof SignedPayment>

/** On Solana, who pays the transaction's fees, and the memo that the seller wants in it. */
export const Sponsor = v.object({
  feePayer: text(44),
  memo: v.optional(v.pipe(v.string(), v.maxBytes(256, 'Expected a memo of at most 256 bytes'))),
})

/** One of a seller's offers for one HTTP request. */
export const PurchaseRequest = v.object({
  type: v.literal('x402'),
  chain: text(40),
  symbol: text(40),
  amount: text(100),
  to: text(100),
  /** What the seller takes the token's domain to be, if it says. */
  domain: v.optional(Domain),
  sponsor: v.optional(Sponsor),
  /** How long the seller wants for answering and settling. */
  seconds: integer(0),
  /** Without the query, which may hold a secret. */
  url: v.pipe(text(500), v.url()),
  /** The digest of the whole HTTP request, by which a repeat of it is known. */
  call: hex(32),
  maxAmount: v.optional(text(100)),
})
export type PurchaseRequest = v.InferOutput<typeof PurchaseRequest>

/** The rule that refuses a seller's EIP-712 domain. */
export const WRONG_DOMAIN = 'wrong_domain'

/** The longest that a fetch goes on. */
export const FETCH_MS = 15 * MINUTE

/** How long after its authorization has expired a paid answer is kept by the seller, and asked for by the buyer. */
export const ANSWER_OWED_MS = HOUR

/** Whether an HTTP status is the seller's last word on a payment, and not a gateway's or a request to come back. */
export const isFinalAnswer = (status?: number): boolean =>
  status !== undefined && status < 502 && status !== 408 && status !== 429

/** A buyer's payment for one of this wallet's services. */
export const Sale = v.object({ service: text(64), chain: text(40), transfer: SignedTransfer })
export type Sale = v.InferOutput<typeof Sale>

export const SETTLEMENT = 'x402-settlement'

/** Sends a buyer's payment to the chain with the wallet's own gas. */
export const SettlementRequest = v.object({ type: v.literal(SETTLEMENT), ...Sale.entries })
export type SettlementRequest = v.InferOutput<typeof SettlementRequest>
