import { assetsOf } from '../../../shared/money/assets.ts'
import { isBalanceKnown, lullOn } from '../../core/known-balances.ts'
import type { Spender } from './attempts.ts'
import { readAccounts, unitsIn } from './rpc.ts'

/** Reads the balances that the books lack, at a finalized slot whose receipts are all entered. */
export async function learnBalances({ solana, history }: Spender): Promise<void> {
  const { wallet, chain } = solana
  const known = await Promise.all(assetsOf(chain).map((asset) => isBalanceKnown(wallet, chain.name, asset)))
  const assets = assetsOf(chain).filter((_, at) => !known[at])
  const lull = assets.length > 0 ? lullOn(wallet, chain.name) : undefined
  if (!lull) return
  const addresses = assets.map(solana.accountFor)
  const { slot, accounts } = await readAccounts(solana.nodes.any, addresses, 'finalized', history.tip().slot)
  await history.refresh()
  if (lull.holds() && slot <= history.tip().slot)
    for (const [at, asset] of assets.entries()) lull.keep(asset, unitsIn(accounts[at], asset), slot)
}
