import * as v from 'valibot'
import { Invoices } from '../../../shared/invoices/api.ts'
import { Invoice, Reference } from '../../../shared/invoices/invoice.ts'
import { Day, text } from '../../../shared/schema.ts'
import { nextEvent } from '../../daemon/events.ts'
import type { Host } from '../../daemon/feature.ts'
import { amount, chain, limit, symbol, waitMs, waitSeconds } from '../../tools/arguments.ts'
import { defineTool, described, type Tool } from '../../tools/tool.ts'

export function invoiceTools({ wallet, events }: Host): Tool[] {
  /** The invoice once it is no longer unpaid, or as it stands when the time is up. */
  async function awaitPayment(reference: string, ms: number, signal: AbortSignal): Promise<Invoice> {
    const giveUpAt = performance.now() + ms
    const finished = new AbortController()
    const either = AbortSignal.any([signal, finished.signal])
    try {
      for (;;) {
        // The wait begins before the look, so that no payment falls between them.
        const left = Math.max(0, giveUpAt - performance.now())
        const change = nextEvent(events, ({ type }) => type.startsWith('invoice.'), left, either)
        const invoice = await wallet('invoices/find', { reference })
        if (invoice.toPay === undefined || left === 0 || signal.aborted) return invoice
        await change
      }
    } finally {
      finished.abort()
    }
  }

  return [
    defineTool({
      name: 'create_invoice',
      title: 'Bill someone',
      description:
        'Makes an invoice. Give the payer its `uri`, or its `address` and exactly `toPay`, whose last digits tell it from other invoices.',
      effect: 'write',
      input: v.object({
        amount,
        symbol,
        chain,
        reference: v.optional(described(Reference, 'Its unique name. A repeat returns the first invoice.')),
        from: v.optional(described(text(200), "The payer's address or listed name, if known.")),
        memo: v.optional(described(text(500), 'What it is for.')),
        due: v.optional(described(Day, 'The last day to pay, as YYYY-MM-DD.')),
        qr: v.optional(described(v.boolean(), 'Add a QR code, as SVG.')),
      }),
      output: v.object({ ...Invoice.entries, qr: v.optional(v.string()) }),
      async run({ qr, ...request }, { agent }) {
        const invoice = await wallet('invoices/create', { ...request, agent })
        if (!qr || !invoice.uri) return invoice
        return { ...invoice, qr: (await import('../../../shared/qr.ts')).qrSvg(invoice.uri) }
      },
    }),
    defineTool({
      name: 'invoice_status',
      title: 'Invoices',
      description: 'Invoices with what was paid of each, newest first.',
      effect: 'read',
      input: v.object({
        reference: v.optional(described(Reference, 'Only this one.')),
        waitSeconds: waitSeconds('for that one to be paid'),
        unpaid: v.optional(described(v.boolean(), 'Only those that are open or paid in part.')),
        limit: limit(20),
      }),
      output: Invoices,
      run: async ({ reference, waitSeconds, ...page }, { signal }) =>
        reference === undefined
          ? wallet('invoices/list', page)
          : { invoices: [await awaitPayment(reference, waitMs(waitSeconds), signal)] },
    }),
  ]
}
