import * as v from 'valibot'
import { Proposal, Simulation } from '../money/proposal.ts'

/** The most that one page of an answer holds: characters of text, or bytes of anything else. */
export const MAX_PAGE_SIZE = 4 * 1024 * 1024

export const Payment = v.omit(Proposal, ['evidence'])
export type Payment = v.InferOutput<typeof Payment>

/** The result of x402_fetch and x402_read. */
export const Fetched = v.object({
  httpStatus: v.number(),
  headers: v.record(v.string(), v.string()),
  body: v.string(),
  encoding: v.picklist(['text', 'base64']),
  contentType: v.optional(v.string()),
  /** Whether the seller took the payment, by its answer. `payment` follows the chain. */
  paid: v.boolean(),
  payment: v.optional(Payment),
  /** For a dry run: the price, and what the policy would decide. */
  quote: v.optional(Simulation),
  /** The answer is still coming. */
  pending: v.optional(v.boolean()),
  /** The answer has ended short: the connection broke, or a limit was reached. */
  cut: v.optional(v.boolean()),
  /** Set where `body` is not the whole answer. x402_read takes it. */
  answerId: v.optional(v.string()),
  nextOffset: v.optional(v.number()),
  /** The length of the answer so far, in the units of the offsets. */
  size: v.optional(v.number()),
  /** What is missing, and what to do. */
  note: v.optional(v.string()),
})
export type Fetched = v.InferOutput<typeof Fetched>

/** The result of x402_search. */
export const Found = v.object({
  sellers: v.array(
    v.object({
      url: v.string(),
      description: v.optional(v.string()),
      /** How to call it, as JSON: the method, and examples of its query or body. */
      input: v.optional(v.string()),
      price: v.optional(v.object({ amount: v.string(), symbol: v.string(), chain: v.string() })),
      /** Whether the wallet has the funds and the policy does not block it. */
      payable: v.boolean(),
      decision: v.optional(Simulation.entries.decision),
      /** Why it cannot be paid, or why the owner would be asked. */
      note: v.optional(v.string()),
    }),
  ),
  note: v.optional(v.string()),
})
export type Found = v.InferOutput<typeof Found>
