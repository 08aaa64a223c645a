import * as v from 'valibot'
import { Asset } from '../../../shared/money/assets.ts'
import type { ProposalRecord } from '../../core/record.ts'

export const RAIL = 'evm'

// Numbers that may pass 2^53 are decimal strings of base units.

/** One signed form of a transaction. A fee bump adds another with the same nonce, and any may be mined. */
const Attempt = v.object({
  hash: v.string(),
  raw: v.string(),
  maxFeePerGas: v.string(),
  tip: v.string(),
  /** Its gas limit, where it was estimated again. */
  gas: v.optional(v.string()),
  /** The latest block when it was signed. */
  signedAt: v.optional(v.number()),
  /** It does nothing, and only takes the nonce. */
  cancels: v.optional(v.boolean()),
})
export type Attempt = v.InferOutput<typeof Attempt>

export const Step = v.object({
  to: v.string(),
  data: v.string(),
  value: v.string(),
  gas: v.string(),
  /** Succeeds only if this token logs a transfer from the wallet, since a token may fail by returning false. */
  transfers: v.optional(v.string()),
  /** Succeeds only with such a log, since a call to an address without code also has status 1. Null is any topic. */
  proof: v.optional(v.object({ address: v.string(), topics: v.array(v.nullable(v.string())) })),
  /** It draws from the reserve. */
  draws: v.optional(v.boolean()),
  /** Its value is a fee, such as a bridge's for its message. */
  paysFee: v.optional(v.boolean()),
  /** What is reserved for posting it to Ethereum, on a chain of the OP stack. */
  l1Fee: v.optional(v.string()),
  /** It also ends the account's delegation (EIP-7702). */
  undelegates: v.optional(v.boolean()),
})
export type Step = v.InferOutput<typeof Step>

const Transaction = v.object({
  ...Step.entries,
  nonce: v.number(),
  /** The latest block when it was planned. */
  plannedAt: v.number(),
  attempts: v.array(Attempt),
  /** It was added after the action failed, to take back an allowance. */
  cleansUp: v.optional(v.boolean()),
  /** Set at the chain's confirmation depth. */
  outcome: v.optional(
    v.object({
      hash: v.optional(v.string()),
      block: v.number(),
      blockHash: v.optional(v.string()),
      fee: v.string(),
      failure: v.optional(v.string()),
      /** The log that the step's `proof` asked for. */
      proof: v.optional(v.object({ topics: v.array(v.string()), data: v.string() })),
    }),
  ),
})
export type Transaction = v.InferOutput<typeof Transaction>

/**
 * The transactions of one action. They are signed together on consecutive nonces, so that no crash and
 * no other action can come between them. The last one does the action; any before it prepare for it.
 */
const EvmWork = v.object({
  rail: v.literal(RAIL),
  transactions: v.array(Transaction),
  /** What it takes from the wallet, fees included, by symbol. */
  needs: v.record(v.string(), v.string()),
  /** Signed only if the action fails after its allowance was granted. Its gas is part of the action's fee. */
  revoke: v.optional(Step),
  /** What comes back in the same transaction. Its proof is the transfer. */
  returns: v.optional(Asset),
  /** Set once a bridge's funds have left this chain. */
  hasDeparted: v.optional(v.boolean()),
  /** Where a bridge delivers: the contract that logs the arrival, and a block from before the departure. */
  crossing: v.optional(
    v.object({
      chainId: v.number(),
      contract: v.string(),
      topic: v.string(),
      asset: Asset,
      after: v.number(),
    }),
  ),
})
export type EvmWork = v.InferOutput<typeof EvmWork>

const checked = new WeakSet<object>()
const isChecked = (work: object | undefined): work is EvmWork => work !== undefined && checked.has(work)

/** The record's own work object, so that changes to it are saved with the record. */
export function workOf({ work }: ProposalRecord): EvmWork {
  if (isChecked(work)) return work
  v.assert(EvmWork, work)
  checked.add(work)
  return work
}

/** The transaction that does the action. */
export function mainOf({ transactions }: EvmWork): Transaction {
  const main = transactions.findLast(({ cleansUp }) => !cleansUp)
  if (!main) throw new Error('Work without a transaction')
  return main
}

export function lastAttemptOf({ attempts }: Transaction): Attempt {
  const last = attempts.at(-1)
  if (!last) throw new Error('A transaction that was never signed')
  return last
}

export const gasOf = (transaction: Transaction, attempt = transaction.attempts.at(-1)): bigint =>
  BigInt(attempt?.gas ?? transaction.gas)
