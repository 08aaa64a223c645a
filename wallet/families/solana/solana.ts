import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset, Chain } from '../../../shared/money/assets.ts'
import type { Money } from '../../../shared/money/proposal.ts'
import type { Follower, Wallet } from '../../core/wallet.ts'
import type { Nodes } from './rpc.ts'

/** The wallet on one Solana cluster, as its parts share it. */
export interface Solana {
  wallet: Wallet
  chain: Chain
  nodes: Nodes
  address: string
  /** What this cluster's keys in the store begin with. */
  prefix: string
  /** Where the wallet keeps an asset: its own address for SOL, and its associated account for a token. */
  accountFor(asset: Asset): string
  follower(): Follower
}

/** Public nodes allow few calls of one method at a time. */
export const AT_ONCE = 10

export const moneyOf = (asset: Asset, units: bigint): Money => ({
  symbol: asset.symbol,
  amount: formatAmount(fromBaseUnits(units, asset)),
})
