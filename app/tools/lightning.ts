import * as v from 'valibot'
import { InvoiceOrder, LightningInvoice } from '../../shared/families/lightning/api.ts'
import type { Host } from '../daemon/feature.ts'
import { amount } from './arguments.ts'
import { defineTool, described, type Tool } from './tool.ts'

const { memo, minutes } = InvoiceOrder.entries

export const lightningTool = ({ wallet }: Host): Tool =>
  defineTool({
    name: 'lightning_invoice',
    title: 'Receive over Lightning',
    description:
      'Makes a Lightning invoice in BTC. Once paid, get_events has a transfer.received with its hash.',
    effect: 'write',
    input: v.object({
      amount,
      memo: v.optional(described(memo.wrapped, 'What it is for.')),
      minutes: v.optional(described(minutes.wrapped, 'How long it is valid.'), minutes.default),
    }),
    output: LightningInvoice,
    run: (order) => wallet('lightning/invoice', order),
  })
