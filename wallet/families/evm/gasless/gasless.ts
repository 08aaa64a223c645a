// Fees in a stablecoin: the account delegates to a pinned contract (EIP-7702), a bundler carries its
// operations to the chain (ERC-4337), and a paymaster pays their gas for a token (ERC-7677).
import { PurserError } from '../../../../shared/errors.ts'
import type { Plan } from '../../../core/plan.ts'
import type { Evm } from '../evm.ts'
import type { Blueprint } from '../transactions.ts'
import { type Bundler, createBundler } from './bundler.ts'
import { openHistory } from './history.ts'
import { planOperation } from './plan.ts'
import { followRail } from './rail.ts'
import { planUndoing } from './undo.ts'

export interface Gasless {
  plan(blueprint: Blueprint): Promise<Plan>
  planUndoing(): Promise<Plan>
}

export async function openGasless(evm: Evm): Promise<Gasless> {
  let current: { url: string; bundler: Bundler } | undefined

  /** The one that is sealed now, so that the owner can move an operation that has stalled to another. */
  function bundler(): Bundler {
    const { gasless: url, name } = evm.chain
    if (url === undefined) {
      const hint = `The owner turns that on with \`purser gasless on ${name}\`.`
      throw new PurserError('gasless_off', `Fees on ${name} are no longer paid in a token.`, hint)
    }
    if (current?.url !== url) current = { url, bundler: createBundler(url, evm.chain) }
    return current.bundler
  }

  const history = await openHistory(evm)
  const open = await followRail({ evm, history, bundler })
  return {
    plan: (blueprint) => planOperation(evm, history, bundler(), blueprint),
    planUndoing: () => planUndoing(evm, history, open),
  }
}
