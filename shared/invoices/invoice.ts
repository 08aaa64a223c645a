import * as v from 'valibot'
import { formatAmount, larger, parseAmount, toBaseUnits } from '../money/amount.ts'
import type { Asset, Chain } from '../money/assets.ts'
import { Day, integer, text } from '../schema.ts'

const words = (maxLength: number) => v.pipe(text(maxLength), v.trim(), v.nonEmpty('Expected some text'))

export const Reference = words(100)
export const Label = words(100)

export const InvoiceRequest = v.object({
  amount: text(100),
  symbol: text(40),
  chain: text(40),
  reference: v.optional(Reference),
  /** The payer: an address, or a name from the owner's lists. */
  from: v.optional(text(200)),
  memo: v.optional(text(500)),
  due: v.optional(Day),
})
export type InvoiceRequest = v.InferOutput<typeof InvoiceRequest>

/** Why a receipt counts for an invoice: its exact amount, its sender, the round sum, or the owner's word. */
export const MatchedBy = v.picklist(['amount', 'payer', 'sum', 'owner'])
export type MatchedBy = v.InferOutput<typeof MatchedBy>

const Payment = v.object({
  /** The `seq` of its entry in the journal. */
  receipt: v.number(),
  amount: v.string(),
  from: v.optional(v.string()),
  txHash: v.optional(v.string()),
  at: v.number(),
  matchedBy: MatchedBy,
})

/** An invoice as the isolate stores it. */
export const InvoiceRecord = v.object({
  number: integer(1),
  reference: v.string(),
  chain: v.string(),
  symbol: v.string(),
  /** The sum that is billed. */
  amount: v.string(),
  /** What the payer is asked for: the sum and a few of the smallest units, which no other recent invoice has. */
  exactAmount: v.string(),
  address: v.string(),
  from: v.optional(v.string()),
  fromName: v.optional(v.string()),
  memo: v.optional(v.string()),
  due: v.optional(v.string()),
  agent: v.string(),
  createdAt: v.number(),
  cancelledAt: v.optional(v.number()),
  payments: v.array(Payment),
})
export type InvoiceRecord = v.InferOutput<typeof InvoiceRecord>

export const InvoiceStatus = v.picklist(['open', 'part_paid', 'paid', 'overpaid', 'cancelled'])
export type InvoiceStatus = v.InferOutput<typeof InvoiceStatus>

export const Invoice = v.object({
  ...InvoiceRecord.entries,
  status: InvoiceStatus,
  /** Whether its due day passed before it was paid in full. */
  late: v.boolean(),
  received: v.string(),
  /** These two ask for what is still to pay, and are absent once nothing is. */
  toPay: v.optional(v.string()),
  uri: v.optional(v.string()),
  duplicate: v.optional(v.boolean()),
})
export type Invoice = v.InferOutput<typeof Invoice>

export const totalOf = (payments: InvoiceRecord['payments']): bigint =>
  payments.reduce((total, { amount }) => total + parseAmount(amount), 0n)

/** The units that tell invoices apart are not owed, so the round sum pays an invoice in full. */
export function statusOf({ amount, exactAmount, payments, cancelledAt }: InvoiceRecord): InvoiceStatus {
  const received = totalOf(payments)
  if (received > parseAmount(exactAmount)) return 'overpaid'
  if (received >= parseAmount(amount)) return 'paid'
  if (cancelledAt !== undefined) return 'cancelled'
  return received > 0n ? 'part_paid' : 'open'
}

export const isUnpaid = (invoice: InvoiceRecord): boolean => ['open', 'part_paid'].includes(statusOf(invoice))

export const restOf = ({ exactAmount, payments }: InvoiceRecord): bigint =>
  larger(0n, parseAmount(exactAmount) - totalOf(payments))

export function isLate(invoice: InvoiceRecord, now: number): boolean {
  if (invoice.due === undefined || statusOf(invoice) === 'cancelled') return false
  const end = Date.parse(`${invoice.due}T23:59:59.999Z`)
  const inTime = totalOf(invoice.payments.filter(({ at }) => at <= end))
  return now > end && inTime < parseAmount(invoice.amount)
}

/** ERC-681 on an EVM chain and BIP-21 on Bitcoin. Another family has only its address. */
export function paymentUri(
  chain: Chain,
  asset: Asset,
  { address, reference }: InvoiceRecord,
  amount: bigint,
): string {
  if (chain.family === 'bitcoin')
    return `bitcoin:${address}?amount=${formatAmount(amount)}&message=${encodeURIComponent(reference)}`
  if (chain.family !== 'evm') return address
  const units = toBaseUnits(amount, asset)
  return asset.address
    ? `ethereum:${asset.address}@${chain.chainId}/transfer?address=${address}&uint256=${units}`
    : `ethereum:${address}@${chain.chainId}?value=${units}`
}

const STATUS_WORDS: Record<InvoiceStatus, string> = {
  open: 'open',
  part_paid: 'paid in part',
  paid: 'paid',
  overpaid: 'overpaid',
  cancelled: 'cancelled',
}

/** Such as "paid in part, late". */
export const describeStatus = ({ status, late }: Pick<Invoice, 'status' | 'late'>): string =>
  `${STATUS_WORDS[status]}${late ? ', late' : ''}`
