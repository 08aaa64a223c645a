// What the isolate keeps for the books, beside its journal.
import * as v from 'valibot'

/** The `data` of a "transfer.received" entry, and of the "transfer.reversed" one that undoes it. */
export const Arrival = v.object({
  chain: v.string(),
  symbol: v.string(),
  amount: v.string(),
  usd: v.optional(v.string()),
  from: v.optional(v.string()),
  /** Set for a draw, which is no income. */
  fromReserve: v.optional(v.boolean()),
  txHash: v.optional(v.string()),
  block: v.optional(v.number()),
  /** The time of its block, which is earlier than its entry's if the wallet was locked. */
  arrivedAt: v.optional(v.number()),
})
export type Arrival = v.InferOutput<typeof Arrival>

/** What a receipt has in common with its reversal, and with the `received` of the action that it came from. */
export const arrivalKey = ({ chain, symbol, amount, txHash, block }: Arrival): string =>
  `${chain} ${symbol} ${amount} ${txHash ?? block}`

/** The label for a receipt that came from the owner, and so is no income. */
export const OWN_FUNDS = 'own funds'

/**
 * A balance as the chain had it at `block`, read when the journal had `seq` entries and nothing was on its
 * way out. Every other balance in the books follows from it and the movements.
 */
export const KnownBalance = v.object({
  chain: v.string(),
  symbol: v.string(),
  amount: v.string(),
  block: v.number(),
  seq: v.number(),
  at: v.number(),
})
export type KnownBalance = v.InferOutput<typeof KnownBalance>
