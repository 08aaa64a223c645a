import * as v from 'valibot'
import { Money, Proposal } from '../../shared/money/proposal.ts'
import { Request } from '../../shared/money/request.ts'

/** What was signed for a proposal. Only the rail that it names knows the rest of its shape. */
export const Work = v.looseObject({ rail: v.string() })
export type Work = v.InferOutput<typeof Work>

/** Where on its chain something was proved: a block, and the hashes by which its rail can tell that it stands. */
export const Anchor = v.object({ block: v.number(), hashes: v.array(v.string()) })
export type Anchor = v.InferOutput<typeof Anchor>

/** A proposal as the isolate stores it. */
export const ProposalRecord = v.object({
  proposal: Proposal,
  /** Canonical, so that an approval is for an address and not for a name that may change. */
  request: Request,
  /** Where its idempotency key is kept. */
  key: v.optional(v.string()),
  /** What makes two requests identical. Absent where repeats are normal. */
  fingerprint: v.optional(v.string()),
  /** The digest of its intent's gist. */
  gist: v.optional(v.string()),
  /** Whether it draws on the allowance for unvouched recipients. */
  unvouched: v.optional(v.boolean()),
  /** Which life of its agent's name it counts in, and once confirmed which month. */
  life: v.optional(v.number()),
  month: v.optional(v.number()),
  /** The fee ceiling, where the owner sent, approved or replaced it. No automatic bump goes past it. */
  maxFee: v.optional(v.string()),
  /** The rules of the warnings that the owner acknowledged. */
  acknowledged: v.optional(v.array(v.string())),
  /** The id of the signatory who last sent, approved or replaced it for the owner. */
  signatory: v.optional(v.string()),
  /** Set where it was under way when an older copy of the journal came into use, until the owner replaces it. */
  isFromOlderJournal: v.optional(v.boolean()),
  /** Once it is settled: what counts against the fee limit, where more than the fee paid can still be taken. */
  feeAtStake: v.optional(Money),
  /** While it waits for the owner: the proposals with the same effect that were signed meanwhile. */
  signedSince: v.optional(v.array(v.string())),
  /** Set once a reorg has reopened it. Its chain may have been renamed by then, and its name given to another. */
  chainId: v.optional(v.number()),
  /** How often the tracker has signed it again by itself. */
  bumps: v.optional(v.number()),
  /** Set once the owner has asked to cancel it. */
  cancelling: v.optional(v.boolean()),
  work: v.optional(Work),
})
export type ProposalRecord = v.InferOutput<typeof ProposalRecord>

export const isOpen = ({ status }: Proposal): boolean =>
  status === 'pending_approval' || status === 'submitted'
