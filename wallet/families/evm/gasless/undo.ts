// Makes the address a plain account again. No bundler can do that, since the account would have no code
// left to check the operation, so it is a transaction of the wallet's own and needs the gas coin.
import { PurserError } from '../../../../shared/errors.ts'
import { ask, block, type Violation } from '../../../../shared/money/proposal.ts'
import type { Plan } from '../../../core/plan.ts'
import type { ProposalRecord } from '../../../core/record.ts'
import { allowance, approve } from '../allowance.ts'
import { askContract } from '../contracts.ts'
import type { Evm } from '../evm.ts'
import { INSUFFICIENT_GAS, readSnapshot } from '../funds.ts'
import type { Call } from '../rpc/reads.ts'
import { DELEGATION_GAS, estimate, planSteps, stepOf } from '../transactions.ts'
import { type History, readStanding, SKIP_NONCE } from './history.ts'
import { operationOf } from './work.ts'

/** The calls that take back what paymasters have left of their allowances. */
async function readRevocations(evm: Evm, history: History): Promise<Call[]> {
  const calls = history.get().allowances.map(async ({ token, paymaster }) => {
    const contract = { name: 'token', address: token }
    const [left] = await askContract(evm, contract, allowance(evm.address, paymaster), ['uint256'])
    return left > 0n ? [{ to: token, data: approve(paymaster, 0n), value: 0n }] : []
  })
  return (await Promise.all(calls)).flat()
}

export async function planUndoing(
  evm: Evm,
  history: History,
  open: ReadonlyMap<string, ProposalRecord>,
): Promise<Plan> {
  const { name: chain, coin } = evm.chain
  const [standing, snapshot, revocations] = await Promise.all([
    readStanding(evm),
    readSnapshot(evm, coin),
    readRevocations(evm, history),
  ])
  await history.compare(standing.count)
  const openNonces = (): number[] => [...open.values()].flatMap((record) => operationOf(record).nonce ?? [])
  if (!standing.isDelegated && revocations.length === 0 && !openNonces().includes(standing.count))
    throw new PurserError(
      'not_delegated',
      `The wallet has no delegation on ${chain}.`,
      'There is nothing to undo.',
    )

  const steps = await Promise.all(
    [...revocations, SKIP_NONCE].map(async (call) => {
      const { gas } = await estimate(evm, call)
      return call === SKIP_NONCE
        ? { ...stepOf(call, gas + DELEGATION_GAS), undelegates: true }
        : stepOf(call, gas)
    }),
  )
  const plan = planSteps(evm, {
    action: {
      type: 'undelegate',
      summary: `Undo the delegation on ${chain}`,
      chain,
      symbol: coin.symbol,
      amount: '0',
      spends: false,
    },
    snapshot,
    steps,
    asset: coin,
    amount: 0n,
    objections: [],
  })

  function underWay(): Violation[] {
    const other = [...evm.wallet.proposals.open.values()].find(
      ({ proposal: { action } }) => action.type === 'undelegate' && action.chain === chain,
    )
    return other ? [block('under_way', `${other.proposal.id} is undoing it already.`)] : []
  }

  /** It skips one number. Only a reorg leaves a later one signed too. */
  function leftLive(): Violation[] {
    const later = [...open.values()].find((record) => (operationOf(record).nonce ?? 0) > standing.count)
    const message = `${later?.proposal.id} is signed too and stays valid. Undo once more afterwards to void it.`
    return later ? [ask('under_way', message)] : []
  }

  const { objections, sign } = plan
  const advice = `While fees are paid in a token, \`purser swap\` can buy some ${coin.symbol}.`
  plan.objections = (earlier) => [
    ...underWay(),
    ...leftLive(),
    ...objections(earlier).map((each) =>
      each.rule === INSUFFICIENT_GAS ? { ...each, message: `${each.message} ${advice}` } : each,
    ),
  ]
  plan.sign = async (grant, earlier) => {
    const work = await sign(grant, earlier)
    history.noteUndoing({
      nonce: evm.nonces.next() + steps.length - 1,
      voids: history.get().next - 1,
    })
    return work
  }
  return plan
}
