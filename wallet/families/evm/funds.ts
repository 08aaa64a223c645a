import { formatAmount, fromBaseUnits, larger, smaller } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { block, type Violation } from '../../../shared/money/proposal.ts'
import type { Evm } from './evm.ts'
import { type Market, readRates } from './fees.ts'
import { readNonce } from './rpc/reads.ts'
import { checkDecimals, readBalance } from './tokens.ts'

/** All that a plan needs from the node beside its own gas, read in one round trip. */
export interface Snapshot {
  rates: Market
  block: number
  /** That block's time, in seconds. */
  time: number
  /** What transactions that were unmined at that block take of something, by its name in their `needs`. */
  held(name: string): bigint
  /** What is left of the gas coin and of the asset that was asked for, once all that is signed is paid. */
  free(asset: Asset): bigint
}

export async function readSnapshot(evm: Evm, asset: Asset): Promise<Snapshot> {
  const { chain, address, nonces } = evm
  // The count comes first: if a block lands during the batch, a transaction is counted twice and not missed.
  const [mined, sent, rates, coin, balance] = await Promise.all([
    readNonce(evm.node(), address, 'latest'),
    readNonce(evm.node(), address, 'pending'),
    readRates(evm),
    readBalance(evm, chain.coin),
    readBalance(evm, asset),
    checkDecimals(evm, asset),
  ])
  const { head } = rates
  await nonces.compare(Math.max(mined, sent))
  return {
    rates,
    block: head.number,
    time: head.timestamp,
    held: (name) => nonces.held(name, mined),
    free: (wanted) =>
      larger(
        0n,
        fromBaseUnits(wanted.address ? balance : coin, wanted) -
          nonces.held(wanted.symbol, mined) -
          evm.holders.reduce((sum, held) => sum + held(wanted.symbol, head.number), 0n),
      ),
  }
}

/** The most of an asset that can leave beside a fee. On Stable the token also pays the fee. */
export function spendable({ chain }: Evm, snapshot: Snapshot, asset: Asset, fee: bigint): bigint {
  if (asset.symbol !== chain.coin.symbol) return snapshot.free(asset)
  return larger(0n, smaller(snapshot.free(asset), snapshot.free(chain.coin) - fee))
}

/** Says what is missing for this amount and fee. */
export function shortfalls(
  evm: Evm,
  snapshot: Pick<Snapshot, 'free'>,
  asset: Asset,
  amount: bigint,
  fee: bigint,
): Violation[] {
  const { chain, address } = evm
  const lack = (rule: string, of: Asset, needed: bigint, purpose: string): Violation[] => {
    const free = snapshot.free(of)
    if (needed <= free) return []
    const [need, have, missing] = [needed, free, needed - free].map(
      (each) => `${formatAmount(each)} ${of.symbol}`,
    )
    return [
      block(
        rule,
        `This needs ${need}${purpose} on ${chain.name} and the wallet has ${have} free, so ${missing} is missing. Its address is ${address}.`,
      ),
    ]
  }
  const funds = lack('insufficient_funds', asset, amount, '')
  if (asset.symbol !== chain.coin.symbol)
    return [...funds, ...lack('insufficient_gas', chain.coin, fee, ' for gas')]
  return funds.length > 0 ? funds : lack('insufficient_gas', chain.coin, amount + fee, ' with gas')
}
