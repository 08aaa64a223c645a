import type * as v from 'valibot'
import { feeSymbolsOf } from '../../shared/families/evm/gasless.ts'
import type { PolicyStatus } from '../../shared/messages/wallet-api.ts'
import { type LimitStatus, USD } from '../../shared/policy/document.ts'
import { limitStatus } from '../../shared/policy/status.ts'
import { budgetStatus, TASK_END } from '../../shared/policy/task.ts'
import { offersAction } from '../../shared/policy/tool-groups.ts'
import { factsOf } from '../core/judge.ts'
import { chainsOf } from '../core/wallet.ts'
import type { OwnedWallet } from './owned-wallet.ts'

/** The limits with their use. For an agent, those that bind what its task lets it do. */
export function policyStatus(wallet: OwnedWallet, agent?: string): v.InferOutput<typeof PolicyStatus> {
  const { sealed, compiled } = wallet.policies.current()
  const { budget, endsAt, tools } = wallet.agents.find(agent ?? '') ?? {}
  const gasCoins = [...new Set(chainsOf(wallet).flatMap(feeSymbolsOf))]
  const facts = factsOf(wallet, agent)

  function isInTask({ type, symbol, sharedWith = [], action }: LimitStatus): boolean {
    if (action !== undefined && !offersAction(tools, action)) return false
    if (!budget || symbol === undefined || type === 'max_fee_per_day') return true
    return [budget.symbol, symbol].includes(USD) || [symbol, ...sharedWith].includes(budget.symbol)
  }

  const limits = limitStatus(compiled, facts, gasCoins, agent).filter(isInTask)
  if (endsAt !== undefined) limits.unshift({ type: TASK_END, agent, endsAt })
  if (budget && agent) limits.unshift(budgetStatus(budget, agent, facts.total))
  return { version: sealed.version, frozen: wallet.freeze.reason() !== undefined, limits }
}
