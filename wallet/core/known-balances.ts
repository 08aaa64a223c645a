// The one reading of each balance from which the books work out all others.
import { formatAmount, fromBaseUnits } from '../../shared/money/amount.ts'
import type { Asset } from '../../shared/money/assets.ts'
import { KnownBalance } from '../../shared/money/books.ts'
import type { Store } from '../../shared/store/store.ts'
import type { Wallet } from './wallet.ts'

const PREFIX = 'known-balance/'

export const readKnownBalances = async (store: Store): Promise<KnownBalance[]> =>
  (await store.scan({ prefix: PREFIX }, KnownBalance)).map(([, balance]) => balance)

export const isBalanceKnown = async ({ store }: Wallet, chain: string, { symbol }: Asset): Promise<boolean> =>
  (await store.get(`${PREFIX}${chain} ${symbol}`, KnownBalance)) !== undefined

/** A moment at which nothing was on its way out of a chain. */
export interface Lull {
  /** Whether nothing has been sent there, or settled anywhere, since. */
  holds(): boolean
  /** Whether the wallet had never settled anything before. */
  isFirst: boolean
  keep(asset: Asset, units: bigint, block: number): void
}

/** Undefined while something is on its way out. */
export function lullOn({ proposals, journal, store }: Wallet, chain: string): Lull | undefined {
  const isSending = (): boolean =>
    [...proposals.open.values()].some(
      ({ proposal }) => proposal.status === 'submitted' && proposal.action.chain === chain,
    )
  const settled = (): number => (proposals.counts().confirmed ?? 0) + (proposals.counts().failed ?? 0)
  if (isSending()) return undefined
  const [seq, before] = [journal.length(), settled()]
  return {
    holds: () => !isSending() && settled() === before,
    isFirst: before === 0,
    keep(asset, units, block) {
      const { symbol } = asset
      store.put(`${PREFIX}${chain} ${symbol}`, {
        chain,
        symbol,
        amount: formatAmount(fromBaseUnits(units, asset)),
        block,
        seq,
      })
    },
  }
}
