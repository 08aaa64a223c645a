// The wallet's own invoices. Only what they receive enters the books: the rest of the owner's Lightning
// wallet is not Purser's.
import { PurserError } from '../../../shared/errors.ts'
import type { InvoiceOrder, LightningInvoice } from '../../../shared/families/lightning/api.ts'
import { parsePositiveAmount, toBaseUnits } from '../../../shared/money/amount.ts'
import { MINUTE } from '../../../shared/time.ts'
import { receive } from '../../core/arrivals.ts'
import type { Wallet } from '../../core/wallet.ts'
import { decodeInvoice, inBtc } from './bolt11.ts'
import { type Lightning, Unpaid } from './lightning.ts'

const MAX_UNPAID = 100
/** Public relays limit the rate, so the invoices take turns. */
const LOOKUPS_PER_LOOK = 4
/** A payment that began in time may end a little after the expiry. */
const GRACE_MS = 10 * MINUTE

const prefixOf = (network: string): string => `lightning/${network}/unpaid/`

export async function readUnpaid({ store }: Wallet, network: string): Promise<Map<string, Unpaid>> {
  const entries = await store.scan({ prefix: prefixOf(network) }, Unpaid)
  return new Map(entries.map(([key, unpaid]) => [key.slice(-64), unpaid]))
}

export async function makeInvoice(lightning: Lightning, order: InvoiceOrder): Promise<LightningInvoice> {
  const { wallet, network, unpaid } = lightning
  // Some wallets would round a fraction of a satoshi away.
  const millisatoshis = toBaseUnits(parsePositiveAmount(order.amount), { symbol: 'BTC', decimals: 8 }) * 1000n
  if (unpaid.size >= MAX_UNPAID)
    throw new PurserError(
      'too_many_open',
      `${MAX_UNPAID} Lightning invoices are unpaid.`,
      'Wait until some are paid or expire.',
    )
  const node = lightning.node()
  await node.identify()
  const params = { amount: Number(millisatoshis), description: order.memo ?? '', expiry: order.minutes * 60 }
  const invoice = decodeInvoice((await node.call('make_invoice', params)).invoice, network)
  if (invoice.millisatoshis !== millisatoshis)
    throw new PurserError(
      'node_wrong',
      'The Lightning wallet made an invoice for another amount.',
      'Check that wallet.',
    )

  const { text, hash, expiresAt } = invoice
  const terms = { amount: inBtc(millisatoshis), expiresAt }
  unpaid.set(hash, terms)
  wallet.store.put(prefixOf(network) + hash, terms)
  await wallet.store.commit()
  lightning.follower().wake(1000)
  return { invoice: text, paymentHash: hash, ...terms }
}

export async function lookForReceipts(lightning: Lightning): Promise<void> {
  const { wallet, chain, network, unpaid } = lightning
  const looks = [...unpaid].slice(0, LOOKUPS_PER_LOOK).map(async ([hash, terms]) => {
    unpaid.delete(hash)
    unpaid.set(hash, terms)
    const found = await lightning.node().lookUp(hash)
    const isPaid = found?.state ? found.state === 'settled' : Boolean(found?.settled_at)
    const now = wallet.clock.now()
    if ((!isPaid && now < terms.expiresAt + GRACE_MS) || !unpaid.delete(hash)) return
    wallet.store.put(prefixOf(network) + hash, undefined)
    if (!isPaid) return
    const arrivedAt = found?.settled_at ? Math.min(found.settled_at * 1000, now) : now
    const arrival = {
      chain: chain.name,
      symbol: 'BTC',
      amount: terms.amount,
      txHash: hash,
      block: 0,
      arrivedAt,
    }
    receive(wallet, lightning.follower(), hash, { block: 0, hashes: [hash] }, arrival)
  })
  await Promise.all(looks)
}
