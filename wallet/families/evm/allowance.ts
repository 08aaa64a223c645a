import * as v from 'valibot'
import { hasCode } from '../../../shared/errors.ts'
import { larger, smaller } from '../../../shared/money/amount.ts'
import { block, type Violation } from '../../../shared/money/proposal.ts'
import { quote } from '../../../shared/wording/text.ts'
import { askContract, method } from './contracts.ts'
import type { Evm } from './evm.ts'
import { type Call, Quantity, quantity } from './rpc/reads.ts'
import { estimate, HEADROOM_GAS, MAX_GAS, stepOf } from './transactions.ts'
import { type Step, workOf } from './work.ts'

export const approve = method('approve(address,uint256)')
export const allowance = method('allowance(address,address)')

/** Nobody holds its key, so its allowance is empty and can be set on any token, as the real one will be. */
const UNUSED_SPENDER = '0x7075727365722d756e757365642d7370656e6472'
/** `ampleGas` allows this much for a new storage slot, and for this many of them. */
const AMPLE_SLOTS = { gas: 25_000n, count: 4n }
/** Clearing an allowance never needs a higher limit, but for Arbitrum's charge for calldata. */
const PLAIN_REVOKE_GAS = 70_000n

/** A call to a protocol's contract. */
export interface Use {
  call: Call
  /** What the contract takes from the wallet through an allowance, if anything. */
  takes?: { token: string; units: bigint }
  /** Enough for the call, for a node that cannot run it before the allowance exists. */
  ampleGas: bigint
  /** What must be true of the call for it to count as done. */
  checks: Pick<Step, 'transfers' | 'proof' | 'paysFee'>
}

export interface Steps {
  steps: Step[]
  revoke?: Step
  refusal?: Violation
}

const Rehearsal = v.tuple([
  v.object({
    calls: v.array(
      v.object({ status: Quantity, gasUsed: Quantity, error: v.nullish(v.object({ message: v.string() })) }),
    ),
  }),
])

/** Runs calls one after another on the latest state, and gives the last one's result if the node can. */
async function rehearse(evm: Evm, sequence: Call[]) {
  const calls = sequence.map((call) => ({ ...call, from: evm.address, value: quantity(call.value) }))
  try {
    const [result] = await evm
      .node()
      .call('eth_simulateV1', [{ blockStateCalls: [{ calls }] }, 'latest'], Rehearsal)
    return result.calls[calls.length - 1]
  } catch (error) {
    if (!hasCode(error, 'node_refused', 'node_wrong')) throw error
    return undefined
  }
}

/** Whether an unsettled action grants this allowance, and so would leave it standing if it failed. */
function grantedInFlight({ wallet, chain }: Evm, revoke: Call): boolean {
  return [...wallet.proposals.open.values()].some((record) => {
    if (record.proposal.action.chain !== chain.name || !record.work?.revoke) return false
    const other = workOf(record).revoke
    return other?.to === revoke.to && other.data === revoke.data
  })
}

/** The call with an exact allowance before it, and the step that takes the allowance back if the call fails. */
export async function stepsFor(evm: Evm, { call, takes, ampleGas, checks }: Use): Promise<Steps> {
  const main = (gas: bigint): Step => ({ ...stepOf(call, gas), ...checks })
  if (!takes) {
    const { gas, refusal } = await estimate(evm, call)
    return { steps: [main(gas + HEADROOM_GAS)], refusal }
  }

  const allow = (units: bigint): Call => ({ to: takes.token, data: approve(call.to, units), value: 0n })
  const [clear, grant] = [allow(0n), allow(takes.units)]
  const [[standing], clearing, granting, rehearsed] = await Promise.all([
    askContract(evm, { name: 'token', address: takes.token }, allowance(evm.address, call.to), ['uint256']),
    estimate(evm, clear),
    estimate(evm, { ...grant, data: approve(UNUSED_SPENDER, takes.units) }),
    rehearse(evm, [clear, grant, call]),
  ])
  const reverts = rehearsed?.status === 0n
  // What a call used is net of refunds, which can be a fifth, and each nested call holds back a 64th.
  const rehearsedGas = rehearsed && !reverts ? (rehearsed.gasUsed * 7n) / 5n + HEADROOM_GAS : MAX_GAS
  const dearerSlots = larger(0n, granting.gas - clearing.gas - AMPLE_SLOTS.gas) * AMPLE_SLOTS.count
  const gas = rehearsedGas < MAX_GAS ? rehearsedGas : ampleGas + dearerSlots
  const calldataGas =
    (larger(0n, clearing.gas - PLAIN_REVOKE_GAS) * BigInt(call.data.length)) / BigInt(clear.data.length)

  // Ethereum's USDT refuses to change an allowance that is not zero. One that stands is never relied on,
  // since another action may use it first.
  const revoke = stepOf(clear, clearing.gas)
  const resets = standing > 0n || grantedInFlight(evm, clear)
  const why = quote(rehearsed?.error?.message ?? 'execution reverted', 200)
  return {
    steps: [
      ...(resets ? [revoke] : []),
      stepOf(grant, granting.gas),
      main(smaller(MAX_GAS, gas + calldataGas)),
    ],
    revoke,
    refusal: reverts
      ? block('would_revert', `The transaction would fail: ${why}.`)
      : (clearing.refusal ?? granting.refusal),
  }
}

/** The steps in words, for the owner. */
export function describeSteps({ steps }: Steps, verb: string): string {
  return ['clear the old allowance', 'allow the exact amount', verb].slice(-steps.length).join(', ')
}
