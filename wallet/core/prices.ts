// Dollar prices. A decision that rests on one reads it anew; what is only shown uses the last one read.
import { MINUTE, within } from '../../shared/time.ts'
import type { Account, Wallet } from './wallet.ts'

const PATIENCE_MS = 2800
const REFRESH_MS = MINUTE
const KEPT_MS = 5 * MINUTE

const kept = new WeakMap<Account, Map<string, { price?: bigint; at: number }>>()
const refreshedAt = new WeakMap<Account, number>()

/** A chain with a feed of its own uses only that. The others use any chain's. */
function sourcesOf({ accounts }: Wallet, chainName: string, symbol: string): Account[] {
  const all = [...accounts.values()].filter(({ feeds }) => feeds?.symbols().includes(symbol))
  const own = all.filter(({ chain }) => chain.name === chainName)
  return own.length > 0 ? own : all
}

async function read({ clock }: Wallet, account: Account, symbol: string): Promise<bigint> {
  const price = await account.feeds?.read(symbol)
  kept.set(account, (kept.get(account) ?? new Map()).set(symbol, { price, at: clock.elapsed() }))
  if (price === undefined) throw new Error(`No fresh price for ${symbol}`)
  return price
}

/** The price now, if there is one. It shares a round trip with whatever else is asked in this tick. */
export function freshPrice(wallet: Wallet, chainName: string, symbol: string): Promise<bigint | undefined> {
  const reads = sourcesOf(wallet, chainName, symbol).map((account) => read(wallet, account, symbol))
  return within(PATIENCE_MS, Promise.any(reads)).catch(() => undefined)
}

/** The price as it was read in the last few minutes. It asks no node. */
export function lastPrice(wallet: Wallet, chainName: string, symbol: string): bigint | undefined {
  for (const account of sourcesOf(wallet, chainName, symbol)) {
    const last = kept.get(account)?.get(symbol)
    if (last?.price !== undefined && wallet.clock.elapsed() - last.at < KEPT_MS) return last.price
  }
  return undefined
}

/** Reads all of a chain's feeds. It never fails: a chain that is down just has no prices. */
export async function refreshPrices(wallet: Wallet, account: Account): Promise<void> {
  refreshedAt.set(account, wallet.clock.elapsed())
  await Promise.allSettled(account.feeds?.symbols().map((symbol) => read(wallet, account, symbol)) ?? [])
}

export function refreshPricesIfDue(wallet: Wallet, chainId: number): void {
  const account = wallet.accounts.get(chainId)
  if (account && wallet.clock.elapsed() - (refreshedAt.get(account) ?? -REFRESH_MS) >= REFRESH_MS)
    refreshPrices(wallet, account)
}
