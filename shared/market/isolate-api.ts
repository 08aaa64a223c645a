import * as v from 'valibot'
import type { Api } from '../messages/api.ts'
import { Proposal, Violation } from '../money/proposal.ts'
import { hex, text } from '../schema.ts'
import { Reputation, Standing } from './reputation.ts'
import { Card, PeerKey, Signature, Terms, TxHash } from './terms.ts'

export const Identity = v.object({
  address: v.string(),
  registered: v.boolean(),
  agentId: v.optional(v.string()),
  chain: v.optional(v.string()),
})
export type Identity = v.InferOutput<typeof Identity>

export const AgentRecord = v.object({
  agentId: v.string(),
  chain: v.string(),
  owner: v.string(),
  ...Reputation.entries,
})
export type AgentRecord = v.InferOutput<typeof AgentRecord>

export const PaymentCheck = v.object({
  verdict: v.picklist(['paid', 'waiting', 'wrong']),
  problem: v.optional(v.string()),
})
export type PaymentCheck = v.InferOutput<typeof PaymentCheck>

/** What the marketplace asks of the isolate, beside its proposals. */
export const marketIsolateApi = {
  'market/identity': { params: v.object({}), result: Identity },
  'market/card': { params: v.object({ key: PeerKey }), result: Card },
  /** Signs terms unless the policy could never pay them. `theirs` is the signature on a bid to accept. */
  'market/sign': {
    params: v.object({
      terms: Terms,
      agent: text(64),
      strategy: v.optional(text(64)),
      theirs: v.optional(Signature),
    }),
    result: v.object({ signature: v.optional(Signature), violations: v.array(Violation) }),
  },
  /** The latest proposal to pay a deal that the policy did not block. */
  'market/payment': {
    params: v.object({ dealId: hex(32) }),
    result: v.object({ proposal: v.optional(Proposal) }),
  },
  'market/checkPayment': { params: v.object({ terms: Terms, txHash: TxHash }), result: PaymentCheck },
  'market/standing': { params: Card, result: Standing },
  'market/reputation': {
    params: v.object({ agentId: text(100), chain: v.optional(text(40)) }),
    result: AgentRecord,
  },
} satisfies Api
export type MarketIsolateApi = typeof marketIsolateApi
