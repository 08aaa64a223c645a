import type { WalletAccountEvm } from '@tetherto/wdk-wallet-evm'
import type { Chain } from '../../../shared/money/assets.ts'
import type { Authorizations } from '../../actions/x402/rail.ts'
import type { Account } from '../../core/plan.ts'
import type { Wallet } from '../../core/wallet.ts'
import type { Nonces } from './nonces.ts'
import type { Node } from './rpc/node.ts'

/** The wallet on one EVM chain, as its planners and its follower see it. */
export interface Evm {
  wallet: Wallet
  chain: Chain
  address: string
  /** It has no provider: WDK derives and signs, and never reaches the network. */
  signer: WalletAccountEvm
  node(): Node
  nonces: Nonces
  authorizations(): Authorizations
}

export const contexts = new WeakMap<Account, Evm>()

export const evmsOf = (wallet: Wallet): Evm[] =>
  [...wallet.accounts.values()].flatMap((account) => contexts.get(account) ?? [])
