import * as v from 'valibot'
import { nameOfCap } from '../../shared/policy/caps.ts'
import { AMOUNT_LIMITS, AmountLimit, type LimitStatus } from '../../shared/policy/document.ts'
import { TASK_BUDGET } from '../../shared/policy/task.ts'
import { capital, rough } from '../format.ts'
import { html } from '../html.ts'
import { bar, empty } from '../parts.ts'

const Budget = v.object({
  ...AmountLimit.entries,
  type: v.picklist([...AMOUNT_LIMITS, TASK_BUDGET]),
  spent: v.string(),
  remaining: v.string(),
  sharedWith: v.optional(v.array(v.string())),
})
type Budget = v.InferOutput<typeof Budget>

function budgetRow(budget: Budget): unknown {
  const { type, symbol, amount, spent, remaining, sharedWith = [] } = budget
  const shared = sharedWith.length > 0 ? `, counting ${sharedWith.join(' and ')}` : ''
  const used = Number(amount) === 0 ? 1 : Number(spent) / Number(amount)
  return html`<li class="budget">
    <div class="row">
      <span class="grow">${type === TASK_BUDGET ? 'Its own budget' : capital(nameOfCap({ ...budget, type }))}</span><span class="figure">${rough(remaining)} ${symbol} left</span>
    </div>
    ${bar(used, used >= 1 ? 'bad' : used >= 0.8 ? 'warn' : 'plain')}
    <small>${rough(spent)} of ${rough(amount)} ${symbol} used${shared}</small>
  </li>`
}

/** Each limit that spending uses up. Those for fees are folded away until one is half used. */
export function budgets(limits: LimitStatus[]): unknown {
  const all = limits.filter((limit): limit is LimitStatus & Budget => v.is(Budget, limit))
  const minor = all.filter(
    ({ type, spent, amount }) => type === 'max_fee_per_day' && Number(spent) < Number(amount) / 2,
  )
  const main = all.filter((budget) => !minor.includes(budget))
  return html`<div class="stack">
    ${main.length > 0 ? html`<ul class="stack">${main.map(budgetRow)}</ul>` : empty('shield', 'Agents can spend nothing', 'Give an asset a daily limit under Policy.')}
    ${minor.length > 0 && html`<details><summary>Budgets for network fees</summary><ul class="stack">${minor.map(budgetRow)}</ul></details>`}
  </div>`
}
