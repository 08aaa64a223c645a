// Which invoice a receipt pays. A transfer carries no reference, so only its amount and its sender can tell.
import { parseAmount } from '../money/amount.ts'
import type { Arrival } from '../money/books.ts'
import { MINUTE } from '../time.ts'
import { type InvoiceRecord, isUnpaid, type MatchedBy, restOf, totalOf } from './invoice.ts'

/** How far a block's time may lie before the moment at which it was made. */
const BLOCK_TIME_SLACK_MS = 10 * MINUTE

/** The first rule that fits any invoice decides. Where it fits several, none is chosen, and the owner matches it. */
export function matchOf(
  invoices: Iterable<InvoiceRecord>,
  { chain, symbol, from, amount: arrived, arrivedAt = Number.POSITIVE_INFINITY }: Arrival,
): { invoice: InvoiceRecord; matchedBy: MatchedBy } | undefined {
  const amount = parseAmount(arrived)
  const possible = [...invoices].filter(
    (each) =>
      each.chain === chain &&
      each.symbol === symbol &&
      each.cancelledAt === undefined &&
      each.createdAt - BLOCK_TIME_SLACK_MS <= arrivedAt,
  )
  const unpaid = possible.filter(isUnpaid)
  const isFromPayer = (invoice: InvoiceRecord): boolean =>
    from !== undefined && [invoice, ...invoice.payments].some((each) => each.from === from)
  const isRoundRest = (invoice: InvoiceRecord): boolean =>
    parseAmount(invoice.amount) - totalOf(invoice.payments) === amount
  const isExact = (invoice: InvoiceRecord): boolean =>
    parseAmount(invoice.exactAmount) === amount || (isUnpaid(invoice) && restOf(invoice) === amount)
  const ofPayer = unpaid.filter(isFromPayer)

  const rules: [MatchedBy, InvoiceRecord[]][] = [
    ['amount', ofPayer.filter(isExact)],
    ['amount', possible.filter(isExact)],
    ['payer', ofPayer.filter(isRoundRest)],
    ['payer', ofPayer],
    ['sum', unpaid.filter(isRoundRest)],
  ]
  const [matchedBy, [invoice, other] = []] = rules.find(([, fitting]) => fitting.length > 0) ?? []
  if (!matchedBy || !invoice || other) return undefined
  // A round sum from someone else than the named payer may be anybody's.
  return matchedBy === 'sum' && invoice.from !== undefined ? undefined : { invoice, matchedBy }
}
