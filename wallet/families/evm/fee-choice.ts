// Chooses how an action pays its fee: in the gas coin, or in a token where the coin is lacking.
// The second way, in gasless/, is loaded only for a chain that uses it.
import * as v from 'valibot'
import { feeTokensOf } from '../../../shared/families/evm/gasless.ts'
import { decisionOf, type Violation } from '../../../shared/money/proposal.ts'
import type { Plan } from '../../core/plan.ts'
import type { Evm } from './evm.ts'
import { INSUFFICIENT_GAS } from './funds.ts'
import type { Gasless } from './gasless/gasless.ts'
import { historyKey } from './gasless/work.ts'
import { type Blueprint, planSteps } from './transactions.ts'

const loaded = new WeakMap<Evm, Promise<Gasless>>()

export function gaslessOn(evm: Evm): Promise<Gasless> {
  const gasless =
    loaded.get(evm) ?? import('./gasless/gasless.ts').then(({ openGasless }) => openGasless(evm))
  loaded.set(evm, gasless)
  return gasless
}

/** Operations that are open must be followed, and those that an older store lacks must be found out. */
export async function followOperations(evm: Evm): Promise<void> {
  const { store, keys } = evm.wallet
  // An imported wallet may have been delegated already, and then no transaction shows its operations.
  const isNeeded = evm.chain.gasless || keys.imported || (await store.get(historyKey(evm.chain), v.unknown()))
  if (isNeeded) await gaslessOn(evm)
}

const isLackOfGas = ({ rule }: Violation): boolean => rule === INSUFFICIENT_GAS

/** As `planSteps`, for an action that need not be a transaction of the wallet's own. */
export async function planWithAnyFee(evm: Evm, blueprint: Blueprint): Promise<Plan> {
  const { chain } = evm
  const plan = planSteps(evm, blueprint)
  const symbols = feeTokensOf(chain).map(({ symbol }) => symbol)
  if (symbols.length === 0 || blueprint.steps.some(({ value }) => value !== '0')) return plan

  const { objections } = plan
  if (!chain.gasless) {
    const offer = `The owner can have fees paid in ${symbols.join(' or ')} instead, with \`purser gasless on ${chain.name}\` or in the app's Settings.`
    plan.objections = (earlier) =>
      objections(earlier).map((each) =>
        isLackOfGas(each) ? { ...each, message: `${each.message} ${offer}` } : each,
      )
    return plan
  }

  const found = objections([])
  if (!found.some(isLackOfGas)) return plan
  const others = found.filter((each) => !isLackOfGas(each))
  // The bundler hears of nothing that is refused anyway.
  const refusals = decisionOf(others) === 'block' ? others : blueprint.refusal && [blueprint.refusal]
  return refusals ? { ...plan, objections: () => refusals } : (await gaslessOn(evm)).plan(blueprint)
}
