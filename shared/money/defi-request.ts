import * as v from 'valibot'
import { text } from '../schema.ts'

const funds = { amount: text(100), symbol: text(40), chain: text(40) }

export const SwapRequest = v.object({ type: v.literal('swap'), ...funds, toSymbol: text(40) })
export type SwapRequest = v.InferOutput<typeof SwapRequest>

/** `chain` is where the funds leave. */
export const BridgeRequest = v.object({ type: v.literal('bridge'), ...funds, toChain: text(40) })
export type BridgeRequest = v.InferOutput<typeof BridgeRequest>

export const YieldRequest = v.object({
  type: v.literal('yield'),
  ...funds,
  protocol: text(40),
  action: v.picklist(['deposit', 'withdraw']),
})
export type YieldRequest = v.InferOutput<typeof YieldRequest>
