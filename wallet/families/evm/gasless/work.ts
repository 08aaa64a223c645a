import * as v from 'valibot'
import { Asset, type Chain } from '../../../../shared/money/assets.ts'
import type { ProposalRecord } from '../../../core/record.ts'
import { Step } from '../work.ts'

export const RAIL = 'operations'

/** Present once the chain has had an operation planned. */
export const historyKey = ({ chainId }: Chain): string => `operations/${chainId}`

// Numbers that may pass 2^53 are decimal strings of base units.

/** One signed form of an operation. A replacement has the same nonce, so at most one is executed. */
const Attempt = v.object({
  hash: v.string(),
  wire: v.record(v.string(), v.unknown()),
  /** The paymaster's allowance. */
  fee: v.string(),
  maxFeePerGas: v.string(),
  tip: v.string(),
  /** The latest block when it was signed. */
  signedAt: v.number(),
  /** Set where it makes no calls and only takes the nonce. It says why. */
  cancels: v.optional(v.string()),
})
export type Attempt = v.InferOutput<typeof Attempt>

/**
 * The steps of one action, which an operation runs all or not at all. Bundlers hold few operations of one
 * sender, so it has no nonce and no signature until the one before it is in a block.
 */
const OperationWork = v.object({
  rail: v.literal(RAIL),
  steps: v.array(Step),
  feeToken: v.required(Asset),
  /** How much of that token the steps themselves send away. */
  spentOfFeeToken: v.string(),
  /** What it takes from the wallet beside its fee, by symbol. */
  needs: v.record(v.string(), v.string()),
  returns: v.optional(Asset),
  /** Its number among the account's operations. */
  nonce: v.optional(v.number()),
  attempts: v.array(Attempt),
})
export type OperationWork = v.InferOutput<typeof OperationWork>

/** The record's own work object, so that changes to it are saved with the record. */
export function operationOf({ work }: ProposalRecord): OperationWork {
  v.assert(OperationWork, work)
  return work
}
