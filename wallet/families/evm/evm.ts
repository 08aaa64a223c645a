import { PurserError } from '../../../shared/errors.ts'
import type { Asset, Chain } from '../../../shared/money/assets.ts'
import { type Account, accountOn, type Wallet } from '../../core/wallet.ts'
import type { EvmSigner } from '../../keys/evm.ts'
import type { LostAmounts } from '../lost-amounts.ts'
import type { Credit, Nonces } from './nonces.ts'
import type { Node } from './rpc/node.ts'
import type { Step } from './work.ts'

/** The reserve's offer of one token, as read with a snapshot. */
export interface Source {
  /** The gas limit of a draw. */
  gas: bigint
  /** Why it cannot give this amount beside what unmined work draws, if it cannot. */
  refusal(amount: bigint, held: bigint): string | undefined
  step(amount: bigint): Step
}

/** What the chain shows and an older journal lacks. */
export interface LostSpends {
  /** Reports a rollback, and has the chain searched. The nonces from `first` and below `end` are among the lost. */
  report(reason: string, first?: number, end?: number): void
  /** The transactions from this nonce on were dropped, so they are no longer waited for. */
  dropFrom(count: number): void
  /** Hears how far the receipts were read before each reading, or that they never were. */
  noteReached(block: number | undefined): void
  isUnread(): boolean
  /** Reads on, if anything is unread. It never fails: the next call tries again. */
  read(): Promise<void>
}

/** The wallet on one EVM chain, as its planners and its rails see it. */
export interface Evm {
  wallet: Wallet
  chain: Chain
  address: string
  signer: EvmSigner
  node(): Node
  nonces: Nonces
  lost: LostSpends
  lostAmounts: LostAmounts
  /** For rails that take no nonce: what their open work, unused at this block, can still take of an asset. */
  holders: ((symbol: string, block: number) => bigint)[]
  /** The gas coin that such a rail brought back after one block and up to another. Undefined until that is known. */
  readCredits?(after: number, last: number): Promise<Credit[] | undefined>
  /** Resolves to undefined where the chain has no reserve, or the asset is not drawn. */
  readSource?(asset: Asset): Promise<Source | undefined>
  /** A tip that a node has lately demanded, and until when on the steady clock it is paid unasked. */
  tipFloor?: { tip: bigint; until: number }
}

export const contexts = new WeakMap<Account, Evm>()

export const evmsOf = (wallet: Wallet): Evm[] =>
  [...wallet.accounts.values()].flatMap((account) => contexts.get(account) ?? [])

/** For the planners of actions that only EVM chains have. */
export function evmOn(wallet: Wallet, chainName: string): Evm {
  const account = accountOn(wallet, chainName)
  const evm = contexts.get(account)
  if (evm) return evm
  throw new PurserError(
    'unsupported_chain',
    `${account.chain.name} is not an EVM chain.`,
    'Use another chain.',
  )
}
