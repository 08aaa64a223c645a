import * as v from 'valibot'
import { Service } from '../config/x402.ts'
import type { Api } from '../messages/api.ts'
import { Evidence } from '../messages/origin.ts'
import { Chain } from '../money/assets.ts'
import { Proposal, Simulation } from '../money/proposal.ts'
import { integer, Nothing, text } from '../schema.ts'
import { Domain, PurchaseRequest, Sale, SignedPayment } from './request.ts'

/** How many of a seller's offers are compared. */
export const MAX_OFFERS = 16

/** What one seller was paid, or one service earned, in one asset. */
export const Tally = v.object({
  service: v.string(),
  symbol: v.string(),
  amount: v.string(),
  calls: v.number(),
  lastAt: v.number(),
})
export type Tally = v.InferOutput<typeof Tally>

export const Purchase = v.object({
  id: v.string(),
  url: v.string(),
  to: v.string(),
  chain: v.string(),
  symbol: v.string(),
  amount: v.string(),
  at: v.number(),
  txHash: v.optional(v.string()),
  note: v.optional(v.string()),
})
export type Purchase = v.InferOutput<typeof Purchase>

const Totals = v.record(v.string(), v.string())

export const X402Status = v.object({
  /** By symbol. What is spent includes what is authorized and not yet settled. */
  totalSpent: Totals,
  totalEarned: Totals,
  spent: v.array(Tally),
  earned: v.array(Tally),
  /** Authorized with no answer so far. The chain has not yet shown them used or expired. */
  held: v.array(Purchase),
  paidNotDelivered: v.array(Purchase),
  selling: v.array(v.object({ ...v.omit(Service, ['upstream']).entries, path: v.string() })),
})
export type X402Status = v.InferOutput<typeof X402Status>

/** One way to pay for a service. */
export const Price = v.object({
  chain: v.string(),
  chainId: v.number(),
  token: v.string(),
  units: v.string(),
  payTo: v.string(),
  domain: Domain,
  /** False where the wallet would need gas that it lacks. */
  canSettle: v.optional(v.boolean()),
})
export type Price = v.InferOutput<typeof Price>

/**
 * What is known of a facilitator's try. One that is under way is waited for. For the others the chain is
 * read at once, and a payment that it does not show has failed, or if unsure may yet land.
 */
const Sending = v.picklist(['under_way', 'unsure', 'failed'])
export type Sending = v.InferOutput<typeof Sending>

const Offered = v.object({
  agent: text(64),
  offers: v.pipe(
    v.array(v.object({ request: PurchaseRequest, evidence: v.optional(Evidence) })),
    v.minLength(1),
    v.maxLength(MAX_OFFERS),
  ),
})

export const x402IsolateApi = {
  /** The sealed settings that a buyer needs. The published copy would not do, since an agent can write it. */
  'x402/reach': {
    params: Nothing,
    result: v.object({
      allowPrivateHosts: v.array(v.string()),
      discovery: v.optional(v.string()),
      chains: v.array(v.pick(Chain, ['name', 'chainId', 'tokens'])),
    }),
  },
  /** Says that this request will likely be paid in this asset and to this address, so that the chain is read meanwhile. */
  'x402/expect': { params: v.pick(PurchaseRequest, ['chain', 'symbol', 'to', 'call']), result: Nothing },
  /** What the offer that would be chosen would meet. It signs and reserves nothing. */
  'x402/quote': { params: Offered, result: Simulation },
  /** Resumes this request's earlier purchase, or proposes the cheapest offer that can be paid. */
  'x402/authorize': {
    params: v.object({
      ...Offered.entries,
      /** Passes over purchases that were paid and not delivered. */
      anew: v.optional(v.boolean()),
    }),
    /** `offer` is an index into `offers`. */
    result: v.object({ offer: v.number(), proposal: Proposal, transfer: v.optional(SignedPayment) }),
  },
  /** What became of the paid request. It changes no budget. */
  'x402/answered': {
    params: v.object({ id: text(100), delivered: v.boolean(), httpStatus: v.optional(integer(0, 999)) }),
    result: Nothing,
  },
  'x402/service': {
    params: v.object({ name: text(64) }),
    result: v.object({ service: Service, prices: v.array(Price), facilitator: v.optional(v.string()) }),
  },
  /** Checks a payment and takes it for one answer. Until it is collected or released, no other can. */
  'x402/claim': {
    params: Sale,
    /** `since` is a block in which the authorization was unused. */
    result: v.object({ since: v.number() }),
  },
  'x402/release': { params: Sale, result: Nothing },
  /**
   * Settles a payment, unless a facilitator does, and waits for a block to show it. It can be repeated.
   * It fails for a payment that has failed, and gives no `txHash` for one that may yet land.
   */
  'x402/collect': {
    params: v.object({ ...Sale.entries, since: integer(0), sending: Sending }),
    result: v.object({ txHash: v.optional(v.string()) }),
  },
  'x402/status': { params: Nothing, result: X402Status },
} satisfies Api
export type X402IsolateApi = typeof x402IsolateApi
