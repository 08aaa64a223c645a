import type { Chain } from '../../../shared/money/assets.ts'
import type { Follower, Wallet } from '../../core/wallet.ts'
import type { Electrum } from './electrum.ts'
import type { Network } from './network.ts'

/** The wallet on one Bitcoin network, as its parts share it. */
export interface Bitcoin {
  wallet: Wallet
  chain: Chain
  network: Network
  electrum: Electrum
  /** The one address, which also takes the change. */
  address: string
  /** The name by which Electrum servers know the address. */
  scriptHash: string
  /** What this network's keys in the store begin with. */
  prefix: string
  /** Set while the journal knows of coins, and has not been compared with the chain since the unlock. */
  uncompared: boolean
  /** The fee rate at the last look, if the server has told of no block or transaction since that look. */
  rateIfUnchanged(): number | undefined
  follower(): Follower
}
