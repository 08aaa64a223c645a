// The invoices themselves. They move no money, and are kept here so that no file an agent can edit marks one paid.
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import {
  describeStatus,
  type Invoice,
  InvoiceRecord,
  type InvoiceRequest,
  isLate,
  isUnpaid,
  paymentUri,
  restOf,
  statusOf,
  totalOf,
} from '../../shared/invoices/invoice.ts'
import {
  formatAmount,
  fromBaseUnits,
  larger,
  ONE,
  parsePositiveAmount,
  toBaseUnits,
} from '../../shared/money/amount.ts'
import { assetsOf, findAsset } from '../../shared/money/assets.ts'
import { nameKey } from '../../shared/policy/compile.ts'
import { ordered } from '../../shared/store/store.ts'
import { DAY } from '../../shared/time.ts'
import { quote } from '../../shared/wording/text.ts'
import { findRecipient } from '../actions/payment/payment.ts'
import { accountOn, chainsOf, type Wallet } from '../core/wallet.ts'

/** A paid or cancelled invoice keeps its exact amount this long, so that a second payment is known as one. */
const RECENT_MS = 60 * DAY
const MAX_RECENT_PER_AGENT = 5000
/** Exchanges send no more than eight decimals. */
const LEAST_STEP = ONE / 10n ** 8n

export interface InvoiceBook {
  /** The unpaid invoices, and those that ended lately. */
  recent: ReadonlyMap<number, InvoiceRecord>
  create(request: InvoiceRequest, agent: string): Promise<Invoice>
  find(reference: string): Promise<InvoiceRecord>
  list(page: { limit: number; before?: number; unpaid?: boolean }): Promise<Invoice[]>
  /** Stages the invoice with a journal entry that is named for its status. */
  save(invoice: InvoiceRecord, data?: Record<string, unknown>): void
  view(invoice: InvoiceRecord): Invoice
}

const recordKey = (number: number): string => `invoice/${ordered(number)}`
const referenceKey = (reference: string): string => `invoice-reference/${nameKey(reference)}`

export async function openInvoiceBook(wallet: Wallet): Promise<InvoiceBook> {
  const { store, journal, clock } = wallet
  const recent = new Map<number, InvoiceRecord>()
  for (const [key] of await store.scan({ prefix: 'invoice-recent/' }, v.boolean())) {
    const invoice = await store.get(recordKey(Number(key)), InvoiceRecord)
    if (invoice) recent.set(invoice.number, invoice)
  }
  let lastNumber = Number(
    (await store.scan({ prefix: 'invoice/', reverse: true, limit: 1 }, v.unknown()))[0]?.[0] ?? 0,
  )

  function view(invoice: InvoiceRecord): Invoice {
    const chain = chainsOf(wallet).find(({ name }) => name === invoice.chain)
    const asset = chain && assetsOf(chain).find(({ symbol }) => symbol === invoice.symbol)
    const rest = isUnpaid(invoice) ? restOf(invoice) : undefined
    return {
      ...invoice,
      status: statusOf(invoice),
      late: isLate(invoice, clock.now()),
      received: formatAmount(totalOf(invoice.payments)),
      toPay: rest === undefined ? undefined : formatAmount(rest),
      uri: chain && asset && rest !== undefined ? paymentUri(chain, asset, invoice, rest) : undefined,
    }
  }

  function save(invoice: InvoiceRecord, data?: Record<string, unknown>): void {
    const { number, reference, amount, symbol, chain, status, late, received } = view(invoice)
    recent.set(number, invoice)
    store.put(recordKey(number), invoice)
    store.put(`invoice-recent/${ordered(number)}`, true)
    const paid = received === '0' ? '' : `: ${received} ${symbol} received`
    journal.append({
      type: `invoice.${status}`,
      summary: `The invoice ${quote(reference, 100)} for ${amount} ${symbol} on ${chain} is ${describeStatus({ status, late })}${paid}.`,
      data: { reference, status, late, amount, received, symbol, chain, ...data },
    })
  }

  async function lookUp(reference: string): Promise<InvoiceRecord | undefined> {
    const number = await store.get(referenceKey(reference), v.number())
    return number === undefined
      ? undefined
      : (recent.get(number) ?? store.get(recordKey(number), InvoiceRecord))
  }

  function forgetOld(): void {
    for (const invoice of recent.values()) {
      const endedAt = Math.max(invoice.createdAt, invoice.cancelledAt ?? invoice.payments.at(-1)?.at ?? 0)
      if (isUnpaid(invoice) || clock.now() - endedAt < RECENT_MS) continue
      recent.delete(invoice.number)
      store.put(`invoice-recent/${ordered(invoice.number)}`, undefined)
    }
  }

  /** The least amount above the sum that no recent invoice asks for or bills. */
  function exactAmountOf(
    { chain, symbol }: Pick<InvoiceRecord, 'chain' | 'symbol'>,
    sum: bigint,
    step: bigint,
  ): string {
    const alike = [...recent.values()].filter((each) => each.chain === chain && each.symbol === symbol)
    const taken = new Set(
      alike.flatMap((each) => [each.amount, each.exactAmount, formatAmount(restOf(each))]),
    )
    let exact = sum + step
    while (taken.has(formatAmount(exact))) exact += step
    return formatAmount(exact)
  }

  async function unusedReference(): Promise<string> {
    for (let number = lastNumber + 1; ; number++) {
      const reference = `INV-${String(number).padStart(4, '0')}`
      if (!(await lookUp(reference))) return reference
    }
  }

  function repeatOf(
    first: InvoiceRecord,
    terms: Pick<InvoiceRecord, 'chain' | 'symbol' | 'amount' | 'from'>,
  ): Invoice {
    const isSame = (['chain', 'symbol', 'amount', 'from'] as const).every((key) => first[key] === terms[key])
    if (isSame) return { ...view(first), duplicate: true }
    throw new PurserError(
      'reference_taken',
      `There is an invoice ${quote(first.reference, 100)} already, with other terms: ${first.amount} ${first.symbol} on ${first.chain}.`,
      'Use a new reference for a new invoice.',
    )
  }

  async function create(
    { reference, memo, due, ...request }: InvoiceRequest,
    agent: string,
  ): Promise<Invoice> {
    const account = accountOn(wallet, request.chain)
    const asset = findAsset(account.chain, request.symbol)
    const sum = parsePositiveAmount(request.amount)
    toBaseUnits(sum, asset)
    const payer = request.from?.trim() ? findRecipient(wallet, account, request.from) : undefined
    if (!account.address)
      throw new PurserError(
        'no_address',
        `${account.chain.name} has no address to bill to.`,
        'Use lightning_invoice.',
      )
    const terms = {
      chain: account.chain.name,
      symbol: asset.symbol,
      amount: formatAmount(sum),
      from: payer?.to,
    }
    const first = reference === undefined ? undefined : await lookUp(reference)
    if (first) return repeatOf(first, terms)

    forgetOld()
    if ([...recent.values()].filter((each) => each.agent === agent).length >= MAX_RECENT_PER_AGENT) {
      const message = `This agent has ${MAX_RECENT_PER_AGENT} invoices that are unpaid or ended in the last 60 days.`
      throw new PurserError('too_many_invoices', message, 'Ask the owner.')
    }
    const invoice: InvoiceRecord = {
      reference: reference ?? (await unusedReference()),
      number: ++lastNumber,
      ...terms,
      exactAmount: exactAmountOf(terms, sum, larger(fromBaseUnits(1n, asset), LEAST_STEP)),
      address: account.address,
      fromName: payer?.toName,
      memo,
      due,
      agent,
      createdAt: clock.now(),
      payments: [],
    }
    store.put(referenceKey(invoice.reference), invoice.number)
    save(invoice, { agent })
    return view(invoice)
  }

  return {
    recent,
    create,
    save,
    view,
    async find(reference) {
      const invoice = await lookUp(reference)
      if (invoice) return invoice
      throw new PurserError('not_found', `There is no invoice ${quote(reference)}.`, 'List the invoices.')
    },
    async list({ limit, before = Number.POSITIVE_INFINITY, unpaid }) {
      const invoices = unpaid
        ? [...recent.values()]
            .filter((each) => isUnpaid(each) && each.number < before)
            .sort((a, b) => b.number - a.number)
        : (
            await store.scan(
              { prefix: 'invoice/', below: ordered(Math.min(before, lastNumber + 1)), reverse: true, limit },
              InvoiceRecord,
            )
          ).map(([, each]) => each)
      return invoices.slice(0, limit).map(view)
    },
  }
}
