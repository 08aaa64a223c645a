import * as v from 'valibot'
import type { Api } from '../messages/api.ts'
import { Arrival } from '../money/books.ts'
import { integer, text } from '../schema.ts'
import { Invoice, InvoiceRequest, Label, Reference } from './invoice.ts'

/** Money that came from outside the wallet. */
export const Receipt = v.object({
  ...Arrival.entries,
  /** That of its entry in the journal. */
  seq: v.number(),
  /** The reference of the invoice that it pays. */
  invoice: v.optional(v.string()),
  label: v.optional(v.string()),
  /** Set where a reorg undid it. */
  reversed: v.optional(v.boolean()),
})
export type Receipt = v.InferOutput<typeof Receipt>

export const Invoices = v.object({ invoices: v.array(Invoice) })

const page = { limit: integer(1, 1000), before: v.optional(integer(1)) }

export const invoiceIsolateApi = {
  'invoices/create': { params: v.object({ ...InvoiceRequest.entries, agent: text(64) }), result: Invoice },
  'invoices/find': { params: v.object({ reference: Reference }), result: Invoice },
  /** Newest first; `before` is an invoice's number. */
  'invoices/list': { params: v.object({ ...page, unpaid: v.optional(v.boolean()) }), result: Invoices },
  /** Newest first; `before` is a receipt's `seq`. */
  'invoices/receipts': { params: v.object(page), result: v.object({ receipts: v.array(Receipt) }) },
} satisfies Api
export type InvoiceIsolateApi = typeof invoiceIsolateApi

const receipt = integer(1)

/** What the owner signs. Null takes a match or a label away. */
export const InvoiceAction = v.variant('type', [
  v.object({ type: v.literal('create-invoice'), invoice: InvoiceRequest }),
  v.object({ type: v.literal('cancel-invoice'), reference: Reference }),
  v.object({ type: v.literal('match-receipt'), receipt, reference: v.nullable(Reference) }),
  v.object({ type: v.literal('label-receipt'), receipt, label: v.nullable(Label) }),
])
export type InvoiceAction = v.InferOutput<typeof InvoiceAction>
