// The readings from which the books work out all balances: one for each asset, and another after each rollback.
import * as v from 'valibot'
import { formatAmount, fromBaseUnits } from '../../shared/money/amount.ts'
import { type Asset, assetsOf } from '../../shared/money/assets.ts'
import { KnownBalance } from '../../shared/money/books.ts'
import { ordered, type Store } from '../../shared/store/store.ts'
import { chainsOf, type Wallet } from './wallet.ts'

const PREFIX = 'known-balance/'

/** Each asset's are in the order in which they were read. */
export const readKnownBalances = async (store: Store): Promise<KnownBalance[]> =>
  (await store.scan({ prefix: PREFIX }, KnownBalance)).map(([, balance]) => balance)

/** Set while an asset's latest reading and the journal together give its balance. */
const markOf = (chain: string, { symbol }: Asset): string => `balance-is-known/${chain} ${symbol}`

/** The marks that were found in the store, so that a look at a chain need not read them. */
const found = new WeakMap<Wallet, Set<string>>()

function marksOf(wallet: Wallet): Set<string> {
  const marks = found.get(wallet) ?? new Set()
  found.set(wallet, marks)
  return marks
}

export async function isBalanceKnown(wallet: Wallet, chain: string, asset: Asset): Promise<boolean> {
  const [marks, mark] = [marksOf(wallet), markOf(chain, asset)]
  if (!marks.has(mark) && (await wallet.store.get(mark, v.boolean()))) marks.add(mark)
  return marks.has(mark)
}

/** Has every balance read again, so that the books can show how much the journal lacks. */
export function doubtBalances(wallet: Wallet): void {
  found.delete(wallet)
  for (const chain of chainsOf(wallet))
    for (const asset of assetsOf(chain)) wallet.store.put(markOf(chain.name, asset), undefined)
}

/** A moment at which nothing was on its way out of a chain. */
export interface Lull {
  /** Whether nothing has been sent there, settled anywhere or found missing from the journal since. */
  holds(): boolean
  /** Whether the wallet had never settled anything before. */
  isFirst: boolean
  keep(asset: Asset, units: bigint, block: number): void
}

/** Undefined while something is on its way out. */
export function lullOn(wallet: Wallet, chain: string): Lull | undefined {
  const { proposals, journal, store, clock } = wallet
  const isSending = (): boolean =>
    [...proposals.open.values()].some(
      ({ proposal }) => proposal.status === 'submitted' && proposal.action.chain === chain,
    )
  const settled = (): number => (proposals.counts().confirmed ?? 0) + (proposals.counts().failed ?? 0)
  if (isSending()) return undefined
  const [seq, before, marks] = [journal.length(), settled(), marksOf(wallet)]
  return {
    holds: () => !isSending() && settled() === before && marksOf(wallet) === marks,
    isFirst: before === 0,
    keep(asset, units, block) {
      const { symbol } = asset
      store.put(markOf(chain, asset), true)
      store.put(`${PREFIX}${chain} ${symbol} ${ordered(seq)} ${ordered(block)}`, {
        chain,
        symbol,
        amount: formatAmount(fromBaseUnits(units, asset)),
        block,
        seq,
        at: clock.now(),
      })
    },
  }
}
