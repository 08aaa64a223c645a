import { formatAmount, fromBaseUnits, larger, smaller } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { block, type Violation } from '../../../shared/money/proposal.ts'
import type { Evm, Source } from './evm.ts'
import { type Market, readRates } from './fees.ts'
import { type L1Fee, readL1Fee } from './l1-fee.ts'
import { readNonce } from './rpc/reads.ts'
import { checkDecimals, readBalance } from './tokens.ts'

export const INSUFFICIENT_GAS = 'insufficient_gas'

/** All that a plan needs from the node beside its own gas, read in one round trip. */
export interface Snapshot {
  rates: Market
  l1Fee: L1Fee
  block: number
  /** That block's time, in seconds. */
  time: number
  /** Of the asset that was asked for. */
  balance: bigint
  /** Set where what is lacking may be drawn. */
  source?: Source
  /** What the work that was unmined at that block takes of something, by its name in `needs`. */
  held(name: string): bigint
  /** What is left of the gas coin and of the asset that was asked for, once all that is signed is paid. */
  free(asset: Asset): bigint
}

export async function readSnapshot(evm: Evm, asset: Asset, { mayDraw = false } = {}): Promise<Snapshot> {
  const { chain, address, nonces } = evm
  // The count comes first: if a block lands during the batch, a transaction is counted twice and not missed.
  const [mined, sent, rates, l1Fee, coin, balance, source] = await Promise.all([
    readNonce(evm.node(), address, 'latest'),
    readNonce(evm.node(), address, 'pending'),
    readRates(evm),
    readL1Fee(evm),
    readBalance(evm, chain.coin),
    readBalance(evm, asset),
    mayDraw ? evm.readSource?.(asset) : undefined,
    checkDecimals(evm, asset),
  ])
  const { head } = rates
  await nonces.compare(Math.max(mined, sent))
  const held = (name: string): bigint =>
    evm.holders.reduce((sum, holder) => sum + holder(name, head.number), nonces.held(name, mined))
  return {
    rates,
    l1Fee,
    block: head.number,
    time: head.timestamp,
    balance: fromBaseUnits(balance, asset),
    source,
    held,
    free: (wanted) =>
      larger(0n, fromBaseUnits(wanted.address ? balance : coin, wanted) - held(wanted.symbol)),
  }
}

/** The most of an asset that can leave beside a fee. On Stable the token also pays the fee. */
export function spendable({ chain }: Evm, snapshot: Snapshot, asset: Asset, fee: bigint): bigint {
  if (asset.symbol !== chain.coin.symbol) return snapshot.free(asset)
  return larger(0n, smaller(snapshot.free(asset), snapshot.free(chain.coin) - fee))
}

/** Says how much of an asset is missing, if any is. */
export function lackOf(
  { chain, address }: Evm,
  rule: string,
  of: Asset,
  needed: bigint,
  free: bigint,
  purpose = '',
): Violation[] {
  if (needed <= free) return []
  const [need, have, missing] = [needed, free, needed - free].map(
    (each) => `${formatAmount(each)} ${of.symbol}`,
  )
  const message = `This needs ${need}${purpose} on ${chain.name} and the wallet has ${have} free, so ${missing} is missing. Its address is ${address}.`
  return [block(rule, message)]
}

/** Says what is missing for this amount and a fee in the gas coin. */
export function shortfalls(
  evm: Evm,
  { free }: Pick<Snapshot, 'free'>,
  asset: Asset,
  amount: bigint,
  fee: bigint,
): Violation[] {
  const { coin } = evm.chain
  const funds = lackOf(evm, 'insufficient_funds', asset, amount, free(asset))
  if (asset.symbol !== coin.symbol)
    return [...funds, ...lackOf(evm, INSUFFICIENT_GAS, coin, fee, free(coin), ' for gas')]
  return funds.length > 0 ? funds : lackOf(evm, INSUFFICIENT_GAS, coin, amount + fee, free(coin), ' with gas')
}
