import { DEVELOPMENT_CHAIN_IDS } from '../../shared/config/config.ts'
import { isLoopbackUrl } from '../../shared/config/loopback.ts'
import type { Chain } from '../../shared/money/assets.ts'
import type { Wallet } from '../core/wallet.ts'

/** A node on this machine has no rate limit, so it is asked more often. It may well be on mainnet. */
export const isNearby = ({ rpc }: Chain): boolean => rpc.every(isLoopbackUrl)

/** A development chain, whose blocks and time move only on demand. */
export const isTestChain = ({ keys }: Wallet, { test, chainId }: Chain): boolean =>
  keys.sandbox || test === true || DEVELOPMENT_CHAIN_IDS.includes(chainId)
