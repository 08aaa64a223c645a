import * as v from 'valibot'
import { parse } from '../../../shared/schema.ts'
import type { ProposalRecord, Work } from '../../core/record.ts'

export const RAIL = 'bitcoin'

/** An output that pays the wallet, with its value in satoshis. */
export const Coin = v.object({ txid: v.string(), index: v.number(), value: v.number() })
export type Coin = v.InferOutput<typeof Coin>

export const outpointOf = ({ txid, index }: Omit<Coin, 'value'>): string => `${txid}:${index}`

export const txidOf = (outpoint: string): string => outpoint.slice(0, outpoint.indexOf(':'))

export const sumOf = (coins: Pick<Coin, 'value'>[]): number =>
  coins.reduce((sum, { value }) => sum + value, 0)

/**
 * One signed transaction for a payment. A later attempt spends a coin of each earlier one, or the change of
 * their parents' later attempts, so no two attempts can both be mined.
 */
export const Attempt = v.object({
  txid: v.string(),
  raw: v.string(),
  inputs: v.array(Coin),
  /** Absent in an attempt that cancels. */
  pays: v.optional(v.object({ to: v.string(), value: v.number() })),
  change: v.optional(Coin),
  fee: v.number(),
  vbytes: v.number(),
  /** The chain's height when it was signed. */
  height: v.number(),
  /** For its inputs and those of its unsettled ancestors: the transaction that must be the one to spend each. */
  claims: v.record(v.string(), v.string()),
})
export type Attempt = v.InferOutput<typeof Attempt>

/** The claims of a transaction with these inputs. `parents` are the unsettled attempts whose change it may spend. */
export function claimsOf(txid: string, inputs: Coin[], parents: Omit<Attempt, 'raw'>[]): Attempt['claims'] {
  const inherited = parents
    .filter((parent) => inputs.some((input) => input.txid === parent.txid))
    .flatMap(({ claims }) => Object.entries(claims))
  return Object.fromEntries([...inherited, ...inputs.map((input) => [outpointOf(input), txid])])
}

const BitcoinWork = v.object({ attempts: v.array(Attempt) })

export const workWith = (attempts: Attempt[]): Work => ({ rail: RAIL, attempts })

export function attemptsOf({ work }: ProposalRecord): Attempt[] {
  return parse(BitcoinWork, work, 'damaged_store', 'Run `purser ledger verify`.').attempts
}
