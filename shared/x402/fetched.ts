import * as v from 'valibot'
import { Proposal } from '../money/proposal.ts'

/** The result of x402_fetch. */
export const Fetched = v.object({
  httpStatus: v.number(),
  body: v.string(),
  encoding: v.picklist(['text', 'base64']),
  contentType: v.optional(v.string()),
  /** Whether the seller took the payment, by its answer. `payment` follows the chain. */
  paid: v.boolean(),
  payment: v.optional(v.omit(Proposal, ['evidence'])),
  /** Why there is no paid answer, and what to do. */
  note: v.optional(v.string()),
})
export type Fetched = v.InferOutput<typeof Fetched>
