import * as v from 'valibot'
import { Proposal } from '../../shared/money/proposal.ts'
import { Request } from '../../shared/money/request.ts'

/** What was signed for a proposal. Only the rail that it names knows the rest of its shape. */
export const Work = v.looseObject({ rail: v.string() })
export type Work = v.InferOutput<typeof Work>

/** A proposal as the isolate stores it. */
export const ProposalRecord = v.object({
  proposal: Proposal,
  /** Canonical, so that an approval is for an address and not for a name that may change. */
  request: Request,
  /** What makes two requests identical. Absent where repeats are normal. */
  fingerprint: v.optional(v.string()),
  /** Whether it draws on the allowance for unvouched recipients. */
  unvouched: v.optional(v.boolean()),
  /** The most that the owner agreed to pay in fees for an own spend. No automatic bump goes past it. */
  maxFee: v.optional(v.string()),
  work: v.optional(Work),
})
export type ProposalRecord = v.InferOutput<typeof ProposalRecord>

export const isOpen = ({ status }: Proposal): boolean =>
  status === 'pending_approval' || status === 'submitted'
