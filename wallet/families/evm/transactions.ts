import { keccak256 } from 'ethers'
import { hasCode, messageOf } from '../../../shared/errors.ts'
import { fromBaseUnits } from '../../../shared/money/amount.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { type Action, block, type Violation } from '../../../shared/money/proposal.ts'
import type { Plan } from '../../core/plan.ts'
import type { Grant } from '../../keys/grant.ts'
import { claims, claimsOf, freeAfter } from './claims.ts'
import type { Evm } from './evm.ts'
import { feeInCoin, likelyFeeOf, type Rates } from './fees.ts'
import { type Snapshot, shortfalls } from './funds.ts'
import { isRevert } from './rpc/node.ts'
import { type Call, estimateGas } from './rpc/reads.ts'
import { type Attempt, type EvmWork, RAIL, type Step, type Transaction } from './work.ts'

/** A call that is estimated at no more runs no code, so its gas cannot change. */
const PLAIN_TRANSFER_GAS = 21_000n
/** A margin for a storage slot that is empty by the time of mining. */
const SLOT_GAS = 22_000n
/** A protocol's first call in a block also accrues interest or writes an oracle, which an estimate may not show. */
export const HEADROOM_GAS = 80_000n
/** EIP-7702's charge for changing a delegation, which an estimate of the call alone leaves out. */
export const DELEGATION_GAS = 25_000n
/** EIP-7825: no transaction may have a higher limit. */
export const MAX_GAS = 2n ** 24n
/** Stands in for the gas of a call that would revert, so that its refusal can still name a fee. */
const TYPICAL_GAS = 65_000n

export interface Estimate {
  gas: bigint
  /** Set where the node says that the call would revert, or declines to try it. */
  refusal?: Violation
}

/** A gas limit with room for the state, and Arbitrum's price of calldata, to change before mining. */
export async function estimate(evm: Evm, call: Call, mayRepeat = true): Promise<Estimate> {
  try {
    const gas = await estimateGas(evm.node(), evm.address, call)
    const limit = gas <= PLAIN_TRANSFER_GAS && call.data === '0x' ? gas : (gas * 6n) / 5n + SLOT_GAS
    if (gas > 0n && limit <= MAX_GAS) return { gas: limit }
    if (mayRepeat) return await estimate(evm, call, false)
    const message = `The node of ${evm.chain.name} estimates ${gas} gas, which no block would take.`
    return { gas: TYPICAL_GAS, refusal: block('node_wrong', message) }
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

export async function signAttempt(
  evm: Evm,
  grant: Grant,
  step: Step,
  nonce: number,
  { maxFeePerGas, tip }: Rates,
): Promise<Attempt> {
  const raw = await evm.signer.signTransaction(grant, {
    chainId: evm.chain.chainId,
    nonce,
    to: step.to,
    data: step.data,
    value: BigInt(step.value),
    gasLimit: BigInt(step.gas),
    maxFeePerGas,
    maxPriorityFeePerGas: tip,
    undelegates: step.undelegates,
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
  /** Set where it sends all there is: the same action for less, should its fee come out of the same token. */
  forAmount?(amount: bigint): Blueprint
  /** The part of `amount` that one of its steps brings in. */
  drawn?: bigint
  /** What else it takes, by a name for `Snapshot.held`. */
  holds?: Record<string, string>
  /** The planner's own reasons to ask or block. */
  objections: Violation[]
  /** The node's word that a step would revert. It is shown only where no shortfall explains it. */
  refusal?: Violation
}

/** Turns the steps of any action into a plan: its largest fee, its check of funds, and its signing. */
export function planSteps(evm: Evm, blueprint: Blueprint): Plan {
  const { action, snapshot, asset, amount, holds, objections, refusal, returns, crossing } = blueprint
  const { coin } = evm.chain
  const reserved = (step: Step): Step => ({ ...step, l1Fee: `${snapshot.l1Fee(step.data)}` })
  const [steps, revoke] = [blueprint.steps.map(reserved), blueprint.revoke && reserved(blueprint.revoke)]
  const wei = [...steps, ...(revoke ? [revoke] : [])].reduce(
    (total, { gas, paysFee, value, l1Fee = 0 }) =>
      total + BigInt(gas) * snapshot.rates.maxFeePerGas + BigInt(l1Fee) + BigInt(paysFee ? value : 0),
    0n,
  )
  const fee = fromBaseUnits(wei, coin)
  const needs =
    asset.symbol === coin.symbol
      ? { [coin.symbol]: `${amount + fee}` }
      : { [asset.symbol]: `${amount}`, [coin.symbol]: `${fee}` }

  const plan: Plan = {
    action: { ...action, fee: feeInCoin(evm, wei) },
    likelyFee: likelyFeeOf(evm, steps, snapshot.rates),
    objections(earlier) {
      const free = (wanted: Asset): bigint => freeAfter(evm, snapshot, earlier, wanted)
      const found = [
        ...objections,
        ...shortfalls(evm, { free }, asset, amount - (blueprint.drawn ?? 0n), fee),
      ]
      return refusal && !found.some(({ decision }) => decision === 'block') ? [...found, refusal] : found
    },
    async sign(grant, earlier): Promise<EvmWork> {
      const firstNonce = claimsOf(evm, earlier).reduce(
        (nonce, claim) => nonce + claim.nonces,
        evm.nonces.next(),
      )
      const transactions: Transaction[] = []
      for (const step of steps) {
        const nonce = firstNonce + transactions.length
        const attempts = [await signAttempt(evm, grant, step, nonce, snapshot.rates)]
        transactions.push({ ...step, nonce, plannedAt: snapshot.block, attempts })
      }
      return { rail: RAIL, transactions, needs: { ...needs, ...holds }, revoke, returns, crossing }
    },
  }
  claims.set(plan, { evm, nonces: steps.length, needs: { ...needs, ...holds } })
  return plan
}
