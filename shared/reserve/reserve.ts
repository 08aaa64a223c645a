// The reserve is a Safe that has given the wallet's address a spending limit, through the Allowance module.
import * as v from 'valibot'
import { parseEvmAddress } from '../families/evm/address.ts'
import type { Api } from '../messages/api.ts'
import { Money } from '../money/proposal.ts'
import { Nothing, text } from '../schema.ts'

/**
 * The module's releases by their addresses, from safe-modules. Those before 1.0.0 can replay a signed
 * transfer after 65,535 of them. Purser signs none, since it calls the module itself.
 */
export const MODULE_VERSIONS: Record<string, string> = {
  '0x691f59471Bfd2B7d639DCF74671a2d648ED1E331': '1.0.0',
  '0xAA46724893dedD72658219405185Fb0Fc91e091C': '0.1.1',
  '0xCFbFaC74C26F8647cBDb8c5caf80BB5b32E43134': '0.1.0',
  '0x1Fb403834C911eB98d56E74F5182b0d64C3b3b4D': '0.1.0',
}

/** The name by which a payment goes to the reserve of its chain. */
export const RESERVE_NAME = 'your Safe'
/** The dollars of each token that stay in the wallet when its surplus is sent back. */
export const WORKING_BALANCE = '100'

/** It names no amount, since it draws only what signed and allowed work lacks. */
export const DrawRequest = v.object({ type: v.literal('draw'), chain: text(40), symbol: text(40) })
export type DrawRequest = v.InferOutput<typeof DrawRequest>

/** One spending limit. For a token that the wallet does not know, `symbol` is its address, and amounts are in base units. */
const Allowance = v.object({
  symbol: v.string(),
  /** False for the gas coin and for unknown tokens, which Purser does not draw. */
  isDrawn: v.boolean(),
  /** What the Safe holds. */
  balance: v.string(),
  amount: v.string(),
  left: v.string(),
  refillsAt: v.optional(v.number()),
  /** The most that can be drawn in the next 24 hours, with each refill in that time. */
  today: Money,
})

export const Reserve = v.object({
  chain: v.string(),
  safe: v.string(),
  allowances: v.array(Allowance),
  /** Why it is not drawn on. */
  problem: v.optional(v.string()),
  /** Set where more than the allowances could be lost, or where that could not be read. */
  unbounded: v.optional(v.boolean()),
})
export type Reserve = v.InferOutput<typeof Reserve>

export const reserveApi = {
  reserves: { params: Nothing, result: v.object({ reserves: v.array(Reserve) }) },
  /** Looks at a Safe that is not sealed yet. */
  inspectReserve: { params: v.object({ chain: text(40), safe: text(200) }), result: Reserve },
} satisfies Api

/** Safe's app copies an address with its chain's short name, as in "arb1:0x…". */
export const parseSafeAddress = (typed: string): string =>
  parseEvmAddress(typed.trim().replace(/^[\w-]+:/, ''))
