import * as v from 'valibot'
import type { Api } from '../../messages/api.ts'
import { Evidence } from '../../messages/origin.ts'
import { Proposal } from '../../money/proposal.ts'
import { integer, Nothing, text } from '../../schema.ts'
import { L402Request } from './l402.ts'

export const InvoiceOrder = v.object({
  amount: text(100),
  memo: v.optional(text(200)),
  minutes: v.optional(integer(1, 7 * 24 * 60), 60),
})
export type InvoiceOrder = v.InferOutput<typeof InvoiceOrder>

export const LightningInvoice = v.object({
  invoice: v.string(),
  paymentHash: v.string(),
  amount: v.string(),
  expiresAt: v.number(),
})
export type LightningInvoice = v.InferOutput<typeof LightningInvoice>

export const lightningApi = {
  'lightning/invoice': { params: InvoiceOrder, result: LightningInvoice },
  /** Resumes the agent's purchase of this call, or proposes one. `spent` names one that the seller no longer takes. */
  'x402/l402': {
    params: v.object({
      agent: text(64),
      request: L402Request,
      evidence: v.optional(Evidence),
      spent: v.optional(text(100)),
    }),
    result: v.object({
      proposal: Proposal,
      /** The header that proves the payment, once it is made. */
      authorization: v.optional(v.string()),
      /** Whether it has had its answer, or is too old to be owed one. */
      isUsed: v.boolean(),
    }),
  },
  'x402/l402-delivered': { params: v.object({ id: text(100) }), result: Nothing },
} satisfies Api
export type LightningApi = typeof lightningApi
