import { type Asset, assetsOf } from '../../../shared/money/assets.ts'
import { MINUTE } from '../../../shared/time.ts'
import { isBalanceKnown, type Lull, lullOn } from '../../core/known-balances.ts'
import type { Evm } from './evm.ts'
import { readHead } from './fees.ts'
import { readNonce } from './rpc/reads.ts'
import { readBalance } from './tokens.ts'

const RETRY_MS = 10 * MINUTE

/**
 * Returns what is told of each block up to which all receipts are entered. It reads the balances that the
 * books lack at the first such block that also holds everything that the wallet has settled.
 */
export function learnBalances(evm: Evm): (block: number) => Promise<void> {
  const { wallet } = evm
  // Sealing new settings makes new Asset objects, which are looked at afresh.
  const nextTry = new WeakMap<Asset, number>()
  let pending: { lull: Lull; settledBy: number } | undefined

  async function unknownAssets(): Promise<Asset[]> {
    const due = assetsOf(evm.chain).filter((asset) => (nextTry.get(asset) ?? 0) <= wallet.clock.elapsed())
    const known = await Promise.all(due.map((asset) => isBalanceKnown(wallet, evm.chain.name, asset)))
    return due.filter((_, at) => !known[at])
  }

  return async (block) => {
    const assets = await unknownAssets()
    if (assets.length === 0) return
    if (!pending?.lull.holds()) {
      const lull = lullOn(wallet, evm.chain.name)
      pending = lull && {
        lull,
        settledBy: lull.isFirst ? 0 : (await readHead(evm)).number - evm.chain.confirmations + 1,
      }
    }
    if (!pending?.lull.holds() || block < pending.settledBy) return
    const { lull } = pending
    const readings = assets.map(async (asset) => {
      nextTry.set(asset, wallet.clock.elapsed() + RETRY_MS)
      const [units, mined] = await Promise.all([
        readBalance(evm, asset, block),
        readNonce(evm.node(), evm.address, block),
      ])
      nextTry.delete(asset)
      // A transaction that the journal lacks may not be in this block yet.
      if (mined >= evm.nonces.next() && lull.holds()) lull.keep(asset, units, block)
    })
    // A token that is not on this chain must not hold up the others, or the receipts.
    await Promise.allSettled(readings)
  }
}
