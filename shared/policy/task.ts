// What the owner can give an agent for one task: a budget for its whole life, an end, and some of the tools.
import * as v from 'valibot'
import { MAX_DURATION_SECONDS } from '../duration.ts'
import { PurserError } from '../errors.ts'
import { formatAmount, larger, parseAmount, parsePositiveAmount } from '../money/amount.ts'
import { canonicalSymbol } from '../money/assets.ts'
import { countedDollars } from '../money/dollars.ts'
import { type Action, block, type Violation } from '../money/proposal.ts'
import { integer, text } from '../schema.ts'
import { quote } from '../wording/text.ts'
import { Amount, type LimitStatus, USD } from './document.ts'
import type { Facts } from './facts.ts'
import { ToolGroups } from './tool-groups.ts'

export const TASK_BUDGET = 'task_budget'
export const TASK_END = 'task_end'

/** In one asset, or in dollars over all assets. */
export const TaskBudget = v.object({ amount: Amount, symbol: text(40) })
export type TaskBudget = v.InferOutput<typeof TaskBudget>

export const Task = v.object({
  budget: v.optional(TaskBudget),
  seconds: v.optional(integer(1, MAX_DURATION_SECONDS)),
  tools: v.optional(ToolGroups),
})
export type Task = v.InferOutput<typeof Task>

/** Reads "5 USDT", "0.5eth" or "$5". */
export function parseBudget(input: string): TaskBudget {
  const [, amount, symbol] =
    /^([\d.,]+)\s*([a-z]\S{0,39})$/i.exec(input.trim().replace(/^\$\s*([\d.,]+)$/, `$1 ${USD}`)) ?? []
  if (amount && symbol)
    return { amount: formatAmount(parsePositiveAmount(amount)), symbol: canonicalSymbol(symbol) }
  const hint = 'Give an amount and an asset, such as "5 USDT" or "5 USD".'
  throw new PurserError('usage', `${quote(input)} is not a budget.`, hint)
}

const spentOf = ({ symbol }: TaskBudget, agent: string, total: Facts['total']): bigint =>
  total({ kind: 'spend', period: 'life', symbol, agent })

const leftOf = ({ amount }: TaskBudget, spent: bigint): bigint => larger(0n, parseAmount(amount) - spent)

export function budgetStatus(budget: TaskBudget, agent: string, total: Facts['total']): LimitStatus {
  const spent = spentOf(budget, agent, total)
  const remaining = formatAmount(leftOf(budget, spent))
  return { type: TASK_BUDGET, ...budget, agent, spent: formatAmount(spent), remaining }
}

export function checkBudget(
  budget: TaskBudget,
  action: Action,
  agent: string,
  total: Facts['total'],
): Violation[] {
  if (!action.spends) return []
  const { symbol } = budget
  const name = `the agent's budget of ${budget.amount} ${symbol}`
  if (symbol !== USD && symbol !== action.symbol)
    return [block(TASK_BUDGET, `${action.symbol} is outside ${name}.`)]
  const wanted = symbol === USD ? countedDollars(action) : parseAmount(action.amount)
  if (wanted === undefined)
    return [block(TASK_BUDGET, `${action.symbol} has no fresh price, so it cannot count against ${name}.`)]
  const left = leftOf(budget, spentOf(budget, agent, total))
  if (wanted <= left) return []
  const message = `${formatAmount(wanted)} ${symbol} is over ${name}, of which ${formatAmount(left)} is left.`
  return [block(TASK_BUDGET, message)]
}
