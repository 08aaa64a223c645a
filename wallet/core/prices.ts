// Dollar prices. A decision that rests on one reads it anew; what is only shown uses the last one read.
import { MINUTE, within } from '../../shared/time.ts'
import { feedsOn, readFeed } from '../families/evm/chainlink.ts'
import { type Evm, evmsOf } from '../families/evm/evm.ts'
import type { Wallet } from './wallet.ts'

const PATIENCE_MS = 2800
const REFRESH_MS = MINUTE
const KEPT_MS = 5 * MINUTE

const kept = new WeakMap<Evm, Map<string, { price?: bigint; at: number }>>()
const refreshedAt = new WeakMap<Evm, number>()

/** A chain with a feed of its own uses only that. The others use any chain's. */
function sourcesOf(wallet: Wallet, chainName: string, symbol: string): Evm[] {
  const all = evmsOf(wallet).filter((evm) => Object.hasOwn(feedsOn(evm), symbol))
  const own = all.filter(({ chain }) => chain.name === chainName)
  return own.length > 0 ? own : all
}

async function read(evm: Evm, symbol: string): Promise<bigint> {
  const feed = feedsOn(evm)[symbol]
  const price = feed && (await readFeed(evm, feed))
  kept.set(evm, (kept.get(evm) ?? new Map()).set(symbol, { price, at: evm.wallet.clock.elapsed() }))
  if (price === undefined) throw new Error(`No fresh price for ${symbol}`)
  return price
}

/** The price now, if there is one. It shares a round trip with whatever else is asked in this tick. */
export function freshPrice(wallet: Wallet, chainName: string, symbol: string): Promise<bigint | undefined> {
  const reads = sourcesOf(wallet, chainName, symbol).map((evm) => read(evm, symbol))
  return within(PATIENCE_MS, Promise.any(reads)).catch(() => undefined)
}

/** The price as it was read in the last few minutes. It asks no node. */
export function lastPrice(wallet: Wallet, chainName: string, symbol: string): bigint | undefined {
  for (const evm of sourcesOf(wallet, chainName, symbol)) {
    const last = kept.get(evm)?.get(symbol)
    if (last?.price !== undefined && wallet.clock.elapsed() - last.at < KEPT_MS) return last.price
  }
  return undefined
}

/** Reads all of a chain's feeds. It never fails: a chain that is down just has no prices. */
export async function refreshPrices(evm: Evm): Promise<void> {
  refreshedAt.set(evm, evm.wallet.clock.elapsed())
  await Promise.allSettled(Object.keys(feedsOn(evm)).map((symbol) => read(evm, symbol)))
}

export function refreshPricesIfDue(evm: Evm): void {
  if (evm.wallet.clock.elapsed() - (refreshedAt.get(evm) ?? -REFRESH_MS) >= REFRESH_MS) refreshPrices(evm)
}
