import { binds } from '../policy/conduct.ts'
import { opensSpending, type Policy, USD } from '../policy/document.ts'
import { sharingWith } from '../policy/shared-budget.ts'
import type { TaskBudget } from '../policy/task.ts'

/** A warning where the policy would let the agent spend none of its budget. */
export function whyUnusable({ symbol }: TaskBudget, agent: string, { limits }: Policy): string[] {
  const counted = [symbol, USD, ...sharingWith(symbol, limits)]
  const isOpen = limits.some(
    (limit) =>
      opensSpending(limit) && binds(limit, agent) && (symbol === USD || counted.includes(limit.symbol)),
  )
  return isOpen
    ? []
    : [`The policy has no daily or monthly limit for ${symbol}, so none can be spent until it has one.`]
}
