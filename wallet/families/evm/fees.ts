import { PurserError } from '../../../shared/errors.ts'
import { formatAmount, fromBaseUnits, larger, smaller } from '../../../shared/money/amount.ts'
import type { Money } from '../../../shared/money/proposal.ts'
import type { Evm } from './evm.ts'
import { type Block, Quantity, readBlock } from './rpc/reads.ts'
import type { Attempt, Step } from './work.ts'

export interface Rates {
  maxFeePerGas: bigint
  tip: bigint
}

export interface Market extends Rates {
  head: Block
  baseFee: bigint
}

export async function readHead(evm: Evm): Promise<Block> {
  const head = await readBlock(evm.node(), 'latest')
  evm.wallet.clock.sawBlock(head.timestamp * 1000)
  return head
}

/** EIP-1559 rates with room for the base fee to double, which takes six full blocks on Ethereum. */
export async function readRates(evm: Evm): Promise<Market> {
  const [head, suggested, price] = await Promise.all([
    readHead(evm),
    evm.node().call('eth_maxPriorityFeePerGas', [], Quantity),
    evm.node().call('eth_gasPrice', [], Quantity),
  ])
  if (head.baseFeePerGas == null) {
    throw new PurserError(
      'unsupported_chain',
      `${evm.chain.name} has no EIP-1559 fees.`,
      'Use another chain.',
    )
  }
  // The gas price includes the tip, so a node that suggests more than that is giving a fixed figure.
  const { tip: floor = 0n, until = 0 } = evm.tipFloor ?? {}
  const tip = larger(smaller(suggested, price), until > evm.wallet.clock.elapsed() ? floor : 0n)
  return { head, baseFee: head.baseFeePerGas, tip, maxFeePerGas: 2n * head.baseFeePerGas + tip }
}

/** Nodes replace a transaction only for 10% more on both rates. */
export function outbid(attempt: Pick<Attempt, 'tip' | 'maxFeePerGas'>, market: Rates): Rates {
  const raised = (rate: string): bigint => (BigInt(rate) * 9n) / 8n + 1n
  const tip = larger(raised(attempt.tip), market.tip)
  return { tip, maxFeePerGas: larger(tip, larger(raised(attempt.maxFeePerGas), market.maxFeePerGas)) }
}

export function feeInCoin({ chain }: Evm, wei: bigint): Money {
  return { symbol: chain.coin.symbol, amount: formatAmount(fromBaseUnits(wei, chain.coin)) }
}

/** What steps will probably cost: today's price, for the two thirds of a gas limit that are not its margin. */
export function likelyFeeOf(
  evm: Evm,
  steps: Pick<Step, 'gas' | 'paysFee' | 'value'>[],
  { baseFee, tip }: Market,
): Money {
  const costOf = ({ gas, paysFee, value }: (typeof steps)[number]): bigint =>
    (BigInt(gas) * (baseFee + tip) * 2n) / 3n + BigInt(paysFee ? value : 0)
  return feeInCoin(
    evm,
    steps.reduce((sum, step) => sum + costOf(step), 0n),
  )
}
