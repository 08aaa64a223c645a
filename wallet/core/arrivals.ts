// How what arrives enters the books.
import { dollarsAt } from '../../shared/money/dollars.ts'
import { HOUR } from '../../shared/time.ts'
import { lastPrice } from './prices.ts'
import type { Anchor } from './record.ts'
import type { Follower, Wallet } from './wallet.ts'

/** What arrived longer ago gets no dollar value, since today's price is not the one that it had. */
const PRICED_MS = 2 * HOUR

export type Arrival = {
  chain: string
  symbol: string
  amount: string
  from?: string
  fromReserve?: boolean
  txHash?: string
  block: number
  arrivedAt: number
}

/** Enters it in the journal, with a reversing entry ready for a reorg. The rail sees to it that it comes once. */
export function receive(
  wallet: Wallet,
  follower: Follower,
  id: string,
  anchor: Anchor,
  arrival: Arrival,
): void {
  const { chain, symbol, amount, from, arrivedAt } = arrival
  const isRecent = wallet.clock.now() - arrivedAt < PRICED_MS
  const data = { ...arrival, usd: isRecent ? dollarsAt(amount, lastPrice(wallet, chain, symbol)) : undefined }
  const what = `${amount} ${symbol} on ${chain}${from ? ` from ${from}` : ''}`
  wallet.journal.append({
    type: 'transfer.received',
    summary: `${arrival.fromReserve ? 'Drew' : 'Received'} ${what}`,
    data,
  })
  follower.watch(id, anchor, {
    type: 'transfer.reversed',
    summary: `A reorg undid the receipt of ${what}`,
    data,
  })
}

/** Tells a listener of each receipt and each reversal, in the tick in which it is entered. */
export function onArrival(
  { journal }: Wallet,
  listener: (arrival: Record<string, unknown>, isReversed: boolean) => void,
): void {
  journal.listen(({ type, data = {} }) => {
    if (type === 'transfer.received' || type === 'transfer.reversed')
      listener(data, type === 'transfer.reversed')
  })
}
