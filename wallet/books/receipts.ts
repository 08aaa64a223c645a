// What others sent to the wallet, and the invoice or label of each.
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { Receipt } from '../../shared/invoices/api.ts'
import type { InvoiceRecord, MatchedBy } from '../../shared/invoices/invoice.ts'
import { matchOf } from '../../shared/invoices/match.ts'
import type { Entry } from '../../shared/messages/ledger.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { Arrival, arrivalKey, OWN_FUNDS } from '../../shared/money/books.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { ordered } from '../../shared/store/store.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Wallet } from '../core/wallet.ts'
import { readEntries } from '../store/journal.ts'
import type { InvoiceBook } from './invoices.ts'

/** A reorg is looked for among this many of the latest receipts. */
const REVERSIBLE = 1000

export interface Receipts {
  /** Stages an entry for `sort`, if it bears on receipts, and says whether there is work for `sort`. */
  hear(entry: Entry): boolean
  /** Enters what has arrived, and matches it to invoices. */
  sort(): Promise<void>
  list(page: { limit: number; before?: number }): Promise<Receipt[]>
  match(seq: number, reference: string | null): Promise<void>
  label(seq: number, label: string | null): Promise<void>
}

/** Whether this could be what an unsettled swap, bridge or withdrawal brings back. */
function couldReturn({ action, txHash, status }: Proposal, arrival: Arrival): boolean {
  const { receive } = action
  if (status !== 'submitted' || receive?.chain !== arrival.chain || receive.symbol !== arrival.symbol)
    return false
  if (txHash !== undefined && txHash === arrival.txHash) return true
  // A bridge arrives in another's transaction, and a repriced one under another hash.
  const [amount, least] = [parseAmount(arrival.amount), parseAmount(receive.amount)]
  return amount >= least && amount <= least + least / 10n
}

export async function openReceipts(wallet: Wallet, invoices: InvoiceBook): Promise<Receipts> {
  const { store, journal } = wallet
  const put = (receipt: Receipt): void => store.put(`receipt/${ordered(receipt.seq)}`, receipt)
  const returnKey = (arrival: Arrival): string => `own-return/${arrivalKey(arrival)}`
  const isOwnReturn = async (arrival: Arrival) =>
    arrival.fromReserve ?? (await store.get(returnKey(arrival), v.boolean())) ?? false
  // Each is staged with its journal entry, so a crash loses none.
  const inbox = new Map(await store.scan({ prefix: 'receipt-inbox/' }, Receipt))

  async function list({ limit, before }: { limit: number; before?: number }): Promise<Receipt[]> {
    const below = before === undefined ? undefined : ordered(before)
    return (await store.scan({ prefix: 'receipt/', below, reverse: true, limit }, Receipt)).map(
      ([, each]) => each,
    )
  }

  /** Moves a receipt from the invoice that it paid to another, or to none. */
  async function assign(
    receipt: Receipt,
    to?: { invoice: InvoiceRecord; matchedBy: MatchedBy },
  ): Promise<void> {
    const { seq, amount, from, txHash, arrivedAt: at = wallet.clock.now() } = receipt
    if (receipt.invoice !== undefined) {
      const earlier = await invoices.find(receipt.invoice)
      const payments = earlier.payments.filter((payment) => payment.receipt !== seq)
      invoices.save({ ...earlier, payments }, { receipt: seq, invoice: null })
    }
    put({ ...receipt, invoice: to?.invoice.reference })
    if (!to) return
    const { invoice, matchedBy } = to
    const payments = [...invoice.payments, { receipt: seq, amount, from, txHash, at, matchedBy }]
    invoices.save({ ...invoice, payments }, { receipt: seq, invoice: invoice.reference, matchedBy, txHash })
  }

  async function reverse(arrival: Arrival): Promise<void> {
    const undone = (await list({ limit: REVERSIBLE })).find(
      (each) => !each.reversed && arrivalKey(each) === arrivalKey(arrival),
    )
    if (undone) await assign({ ...undone, reversed: true })
  }

  async function sort(): Promise<void> {
    const waiting = new Set<string>()
    for (const [key, receipt] of inbox) {
      // An action's outcome is staged in the tick in which it stops being open, so this is asked first.
      const isUndecided = [...wallet.proposals.open.values()].some(({ proposal }) =>
        couldReturn(proposal, receipt),
      )
      if (isUndecided || waiting.has(arrivalKey(receipt))) {
        waiting.add(arrivalKey(receipt))
        continue
      }
      if (receipt.reversed) await reverse(receipt)
      else if (!(await isOwnReturn(receipt)))
        await assign(receipt, matchOf(invoices.recent.values(), receipt))
      inbox.delete(key)
      store.put(`receipt-inbox/${key}`, undefined)
    }
  }

  /** One from before there were invoices is only in the journal. */
  async function find(seq: number): Promise<Receipt> {
    const stored = await store.get(`receipt/${ordered(seq)}`, Receipt)
    if (stored && !stored.reversed) return stored
    const [entry] =
      stored || inbox.has(ordered(seq)) ? [] : await readEntries(store, { limit: 1, before: seq + 1 })
    const arrival = entry?.seq === seq && entry.type === 'transfer.received' && v.parse(Arrival, entry.data)
    if (arrival && !(await isOwnReturn(arrival))) return { ...arrival, seq }
    throw new PurserError(
      'not_found',
      `r_${seq} is no standing receipt from others.`,
      'See `purser receipts`.',
    )
  }

  return {
    list,
    sort,
    hear({ type, seq, data, proposal }) {
      if (proposal?.received) store.put(returnKey(proposal.received), true)
      if (type === 'transfer.received' || type === 'transfer.reversed') {
        const receipt = {
          ...v.parse(Arrival, data),
          seq,
          reversed: type === 'transfer.reversed' || undefined,
        }
        inbox.set(ordered(seq), receipt)
        store.put(`receipt-inbox/${ordered(seq)}`, receipt)
        return true
      }
      return inbox.size > 0 && proposal?.action.receive !== undefined
    },
    async match(seq, reference) {
      const receipt = await find(seq)
      const invoice = reference === null ? undefined : await invoices.find(reference)
      if (invoice?.reference === receipt.invoice) return
      if (invoice && invoice.symbol !== receipt.symbol) {
        const message = `The invoice is in ${invoice.symbol}, and the receipt in ${receipt.symbol}.`
        throw new PurserError('wrong_asset', message, 'Label the receipt, and cancel the invoice.')
      }
      await assign(receipt, invoice && { invoice, matchedBy: 'owner' })
    },
    async label(seq, typed) {
      const label = typed?.toLowerCase() === OWN_FUNDS ? OWN_FUNDS : typed
      const receipt = { ...(await find(seq)), label: label ?? undefined }
      // The owner's own money pays no invoice.
      if (label === OWN_FUNDS) await assign(receipt)
      else put(receipt)
      const what = `the receipt of ${receipt.amount} ${receipt.symbol} on ${receipt.chain}`
      journal.append({
        type: 'receipt.labelled',
        summary:
          label === null
            ? `The owner took the label off ${what}.`
            : `The owner labelled ${what} ${quote(label, 100)}.`,
        data: { receipt: seq, label },
      })
    },
  }
}
