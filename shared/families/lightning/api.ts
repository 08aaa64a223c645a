import * as v from 'valibot'
import type { Api } from '../../messages/api.ts'
import { Evidence } from '../../messages/origin.ts'
import { Proposal } from '../../money/proposal.ts'
import { hex, integer, Nothing, text } from '../../schema.ts'
import { fields } from '../evm/typed-data.ts'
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

/** The EIP-712 statement by which the wallet's EVM key vouches for an invoice that it has just made. */
export const OWN_INVOICE = {
  OwnLightningInvoice: fields({
    invoice: 'string',
    paymentHash: 'string',
    amount: 'string',
    expiresAt: 'uint256',
    nonce: 'string',
  }),
}

export const lightningApi = {
  'lightning/invoice': { params: InvoiceOrder, result: LightningInvoice },
  'lightning/signedInvoice': {
    params: v.object({ order: InvoiceOrder, nonce: hex(32) }),
    result: v.object({ made: LightningInvoice, signature: text(200) }),
  },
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
