// The owner's ways of being paid, as the owner's process serves them to a page that has signed in.
import * as v from 'valibot'
import { InvoiceOrder, LightningInvoice } from '../families/lightning/api.ts'
import { Nothing, text } from '../schema.ts'
import type { Api } from './api.ts'
import { Address } from './wallet-api.ts'

/** `contradicted` says that the daemon names another address than the keys give. */
export const ProvedAddresses = v.object({ addresses: v.array(Address), contradicted: v.boolean() })
export type ProvedAddresses = v.InferOutput<typeof ProvedAddresses>

export const receivingApi = {
  'ui/addresses': { params: Nothing, result: ProvedAddresses },
  'ui/lightningInvoice': { params: InvoiceOrder, result: LightningInvoice },
  /** Puts an x402 route on sale with the settings that config.json takes, or without any takes it off. */
  'ui/route': {
    params: v.object({ name: text(200), settings: v.optional(v.record(v.string(), v.unknown())) }),
    result: Nothing,
  },
} satisfies Api
