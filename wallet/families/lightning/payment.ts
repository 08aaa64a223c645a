import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { MILLISATOSHIS } from '../../../shared/families/lightning/chain.ts'
import { fromBaseUnits, larger, toBaseUnits } from '../../../shared/money/amount.ts'
import { block, type Violation } from '../../../shared/money/proposal.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Plan } from '../../core/plan.ts'
import { checkTried } from '../tried.ts'
import { invoiceFrom, parseLightningAddress } from './address.ts'
import { type Bolt11, decodeInvoice, hintedFee, inBtc, isInvoice, isPreimageOf } from './bolt11.ts'
import { hashKey, type Lightning, type LightningWork, RAIL } from './lightning.ts'
import { hasFailed } from './node.ts'
import { wasListed } from './unknown.ts'

/** NWC cannot bound a routing fee. What is reserved is the usual limit of wallets: 1%, and at least 10 sat. */
const feeFor = (millisatoshis: bigint): bigint => larger(millisatoshis / 100n, 10_000n)

/** What each plan takes, for the later ones among several that are decided as one. */
const planned = new WeakMap<Plan, { hash: string; millisatoshis: bigint }>()

export function parseRecipient({ network }: Lightning, text: string, amount?: bigint | 'all'): string {
  const address = parseLightningAddress(text)
  if (address) return address
  if (!isInvoice(text)) {
    const message = `${quote(text)} is neither a Lightning invoice nor a Lightning address.`
    throw new PurserError(
      'invalid_address',
      message,
      'Give an invoice (BOLT 11), or an address as name@host.',
    )
  }
  const invoice = decodeInvoice(text, network)
  const asked = invoice.millisatoshis
  if (asked === undefined || amount === undefined || amount === fromBaseUnits(asked, MILLISATOSHIS))
    return invoice.text
  const message = `The invoice is for ${inBtc(asked)} BTC, which is not the amount that was given.`
  throw new PurserError('invalid_amount', message, 'Give that amount in BTC, or ask for another invoice.')
}

/** `to` is whom the policy judges: the address that gave the invoice, or else the node that signed it. */
export async function planInvoice(
  lightning: Lightning,
  invoice: Bolt11,
  millisatoshis: bigint,
  to = invoice.payee,
): Promise<Plan> {
  const { wallet, chain, taken } = lightning
  const { hash } = invoice
  const node = lightning.node()
  const { methods } = await node.identify()
  const lacking = ['pay_invoice', 'lookup_invoice'].find((method) => !methods.includes(method))
  if (lacking) {
    const hint = 'Allow it in the Lightning wallet, and run `purser lightning connect` again.'
    throw new PurserError('node_refused', `The Lightning connection does not allow ${lacking}.`, hint)
  }
  const [{ balance }, known, stored, isListed] = await Promise.all([
    node.call('get_balance'),
    node.lookUp(hash),
    wallet.store.get(hashKey(hash), v.string()),
    lightning.comparison.beforeSpending().then(() => wasListed(lightning, hash)),
  ])

  function repeats(isInBatch: boolean): Violation[] {
    const earlier = taken.get(hash) ?? stored
    if (earlier) return [block('already_paid', `This invoice is paid, or being paid, by ${earlier}.`)]
    if (isInBatch) return [block('already_paid', 'This invoice is in the batch twice.')]
    if (known?.type === 'incoming')
      return [block('own_invoice', "This is the Lightning wallet's own invoice.")]
    // Some wallets look up only their own invoices, or only one of several tries.
    const isUnderWay = isListed || (known && !hasFailed(known))
    if (!isUnderWay && !isPreimageOf(hash, known?.preimage)) return []
    return [block('already_paid', "The owner's Lightning wallet has paid this invoice, or has it pending.")]
  }

  const plan: Plan = {
    action: {
      type: 'payment',
      sink: 'btc-transfer',
      summary: '',
      chain: chain.name,
      symbol: chain.coin.symbol,
      amount: inBtc(millisatoshis),
      spends: true,
      to,
      fee: { symbol: chain.coin.symbol, amount: inBtc(feeFor(millisatoshis)) },
      details: { paymentHash: hash, routingFee: 'An estimate. The Lightning wallet sets the real limit.' },
    },
    objections(earlier) {
      const before = earlier.flatMap((each) => planned.get(each) ?? [])
      const repeated = repeats(before.some((each) => each.hash === hash))
      if (repeated.length > 0) return repeated
      if (tried.length > 0) return tried
      if (wallet.clock.now() >= invoice.expiresAt) {
        const when = new Date(invoice.expiresAt).toISOString()
        return [block('invoice_expired', `The invoice expired at ${when}. Ask the payee for a new one.`)]
      }
      const [hinted, reserved] = [hintedFee(invoice, millisatoshis), feeFor(millisatoshis)]
      if (hinted > reserved) {
        const message = `The invoice names a route whose fees are ${inBtc(hinted)} BTC, and at most ${inBtc(reserved)} BTC is reserved for fees. Ask the payee for one with a cheaper route.`
        return [block('route_fee', message)]
      }
      const needed = before.reduce((sum, each) => sum + each.millisatoshis, millisatoshis)
      if (needed <= balance) return []
      const message = `This needs ${inBtc(needed)} BTC, and the Lightning wallet has ${inBtc(balance)} BTC.`
      return [block('insufficient_funds', message)]
    },
    async sign(grant): Promise<LightningWork> {
      const cost = {
        chainId: chain.chainId,
        token: { to, amount: fromBaseUnits(millisatoshis, MILLISATOSHIS) },
      }
      const amount = invoice.millisatoshis === undefined ? Number(millisatoshis) : undefined
      return {
        rail: RAIL,
        hash,
        expiresAt: invoice.expiresAt,
        walletTime: node.answeredAt(),
        hadFailed: known && hasFailed(known),
        event: node.signer.pay(grant, cost, { invoice: invoice.text, amount }),
      }
    },
  }
  const tried = await checkTried(wallet, plan.action, hash)
  planned.set(plan, { hash, millisatoshis })
  return plan
}

export async function planPayment(lightning: Lightning, amount: bigint | 'all', to: string): Promise<Plan> {
  if (amount === 'all')
    throw new PurserError(
      'invalid_amount',
      'Lightning cannot send "all", since its fee is not known before.',
      'Name an amount.',
    )
  const millisatoshis = toBaseUnits(amount, MILLISATOSHIS)
  if (isInvoice(to)) return planInvoice(lightning, decodeInvoice(to, lightning.network), millisatoshis)
  // An address gives a new invoice each time, so no payment hash shows that it was paid before.
  const invoice = await invoiceFrom(lightning, to, millisatoshis)
  return lightning.lost.guard(await planInvoice(lightning, invoice, millisatoshis, to))
}
