// What the owner says about a preview, whether of one spend or of a batch.
import * as v from 'valibot'
import type { Violation } from '../money/proposal.ts'
import { text } from '../schema.ts'

export const Consent = v.object({
  /** The rules of the warnings that the owner was shown and accepts. */
  acknowledged: v.optional(v.pipe(v.array(text(200)), v.maxLength(100))),
  /** The proposals that those warnings named as possible duplicates. Without it, any is accepted. */
  twins: v.optional(v.pipe(v.array(text(100)), v.maxLength(10_000))),
  /** One for each preview, so that sending it again after a lost reply gets the first result. */
  idempotencyKey: v.optional(text(200)),
})
export type Consent = v.InferOutput<typeof Consent>

export const acknowledging = (violations: readonly Violation[]): Consent => ({
  acknowledged: [...new Set(violations.map(({ rule }) => rule))],
  twins: [...new Set(violations.flatMap(({ twins = [] }) => twins))],
})
