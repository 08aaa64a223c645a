import { keccak256 } from 'ethers'
import { hasCode, messageOf } from '../../../shared/errors.ts'
import { fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { type Action, block, type Violation } from '../../../shared/money/proposal.ts'
import type { Plan } from '../../core/plan.ts'
import type { Evm } from './evm.ts'
import { feeInCoin, type Rates } from './fees.ts'
import { type Snapshot, shortfalls } from './funds.ts'
import { isRevert } from './rpc/node.ts'
import { type Call, estimateGas } from './rpc/reads.ts'
import type { Attempt, EvmWork, Step, Transaction } from './work.ts'

const PLAIN_TRANSFER_GAS = 21_000n
/** A storage slot that is empty by the time of mining costs about this much more than was estimated. */
const SLOT_GAS = 22_000n
/** Stands in for the gas of a call that would revert, so that its refusal can still name a fee. */
const TYPICAL_GAS = 65_000n

export interface Estimate {
  gas: bigint
  /** Set where the node says that the call would revert, or declines to try it. */
  refusal?: Violation
}

/** A gas limit with room for the state, and Arbitrum's price of calldata, to change before mining. */
export async function estimate(evm: Evm, call: Call): Promise<Estimate> {
  try {
    const gas = await estimateGas(evm.node(), evm.address, call)
    return { gas: gas === PLAIN_TRANSFER_GAS ? gas : (gas * 6n) / 5n + SLOT_GAS }
  } catch (error) {
    if (!hasCode(error, 'node_refused')) throw error
    const refusal = isRevert(error)
      ? block('would_revert', `The transaction would fail. ${messageOf(error)}`)
      : block('node_refused', `Its gas could not be estimated, so try again. ${messageOf(error)}`)
    return { gas: TYPICAL_GAS, refusal }
  }
}

export const stepOf = ({ to, data, value }: Call, gas: bigint, transfers?: string): Step => ({
  to,
  data,
  value: `${value}`,
  gas: `${gas}`,
  transfers,
})

/** The only place where a transaction is signed. Every field is given, since WDK reads a missing one as 0. */
export async function signAttempt(
  evm: Evm,
  step: Step,
  nonce: number,
  { maxFeePerGas, tip }: Rates,
): Promise<Attempt> {
  const raw = await evm.signer.signTransaction({
    type: 2,
    chainId: evm.chain.chainId,
    nonce,
    to: step.to,
    data: step.data,
    value: BigInt(step.value),
    gasLimit: BigInt(step.gas),
    maxFeePerGas,
    maxPriorityFeePerGas: tip,
  })
  return { hash: keccak256(raw), raw, maxFeePerGas: `${maxFeePerGas}`, tip: `${tip}` }
}

export interface Blueprint extends Pick<EvmWork, 'revoke' | 'returns' | 'crossing'> {
  action: Omit<Action, 'fee'>
  snapshot: Snapshot
  steps: Step[]
  /** What leaves the balance, beside fees. */
  asset: Asset
  amount: bigint
  /** What else it takes, by a name for `Snapshot.held`. */
  holds?: Record<string, string>
  /** The planner's own reasons to ask or block. */
  objections: Violation[]
  /** The node's word that a step would revert. It is shown only where no shortfall explains it. */
  refusal?: Violation
}

/** Turns the steps of any action into a plan: its largest fee, its check of funds, and its signing. */
export function planSteps(
  evm: Evm,
  {
    action,
    snapshot,
    steps,
    asset,
    amount,
    holds,
    objections,
    refusal,
    revoke,
    returns,
    crossing,
  }: Blueprint,
): Plan {
  const { coin } = evm.chain
  const wei = [...steps, ...(revoke ? [revoke] : [])].reduce(
    (total, { gas, paysFee, value }) =>
      total + BigInt(gas) * snapshot.rates.maxFeePerGas + BigInt(paysFee ? value : 0),
    0n,
  )
  const fee = fromBaseUnits(wei, coin)
  const needs =
    asset.symbol === coin.symbol
      ? { [coin.symbol]: `${amount + fee}` }
      : { [asset.symbol]: `${amount}`, [coin.symbol]: `${fee}` }

  return {
    action: { ...action, fee: feeInCoin(evm, wei) },
    objections() {
      const found = [...objections, ...shortfalls(evm, snapshot, asset, amount, fee)]
      return refusal && !found.some(({ decision }) => decision === 'block') ? [...found, refusal] : found
    },
    async sign(): Promise<EvmWork> {
      const transactions: Transaction[] = []
      for (const step of steps) {
        const nonce = evm.nonces.next() + transactions.length
        const attempts = [await signAttempt(evm, step, nonce, snapshot.rates)]
        transactions.push({ ...step, nonce, plannedAt: snapshot.block, attempts })
      }
      return { rail: 'evm', transactions, needs: { ...needs, ...holds }, revoke, returns, crossing }
    },
  }
}
