// What an agent is given for a task, and what it can spend now.
import type { Sealed } from '../../shared/config/sealed.ts'
import { parseDuration } from '../../shared/duration.ts'
import { PurserError } from '../../shared/errors.ts'
import { formatAmount, parsePositiveAmount } from '../../shared/money/amount.ts'
import { assetsOf } from '../../shared/money/assets.ts'
import { USD } from '../../shared/policy/document.ts'
import type { Task } from '../../shared/policy/task.ts'
import { GROUP_NAMES, TOOL_GROUPS } from '../../shared/policy/tool-groups.ts'
import { wallet } from '../calls.ts'
import { field, selectField, type Values } from '../form.ts'
import { html } from '../html.ts'
import { budgets } from '../overview/budgets.ts'
import { show } from '../parts.ts'
import { view } from '../view.ts'

export function taskFields(sealed?: Sealed): unknown {
  const symbols = new Set([
    USD,
    ...(sealed?.settings.chains.flatMap(assetsOf) ?? []).map(({ symbol }) => symbol),
  ])
  return html`
    <div class="pair">
      ${field('Budget', 'amount', { decimal: true, optional: true, placeholder: 'None of its own', hint: 'All that it may ever spend.' })}
      ${selectField('Asset', 'symbol', [...symbols], { value: USD })}
    </div>
    ${field('Ends after', 'time', { optional: true, placeholder: 'Never', hint: 'Such as 30m, 8h or 7d.' })}
    <details>
      <summary>Tools</summary>
      <div class="stack">
        ${GROUP_NAMES.map((group) => html`<label class="check"><input type="checkbox" name=${group} checked />${TOOL_GROUPS[group].title}</label>`)}
      </div>
    </details>`
}

export function taskOf(values: Values): Task {
  const { amount = '', symbol = USD, time = '' } = values
  const tools = GROUP_NAMES.filter((group) => values[group] !== undefined)
  if (tools.length === 0)
    throw new PurserError('usage', 'The agent has no tools.', 'Choose at least one under Tools.')
  return {
    budget: amount.trim() ? { amount: formatAmount(parsePositiveAmount(amount)), symbol } : undefined,
    seconds: time.trim() ? parseDuration(time) : undefined,
    tools: tools.length < GROUP_NAMES.length ? tools : undefined,
  }
}

/** Every budget that the agent draws on: its own, and those that all agents share. */
export const spendable = view<[agent: string]>((scope, agent) => {
  const status = scope.load(() => wallet('policyStatus', { agent }), /^(proposal|policy|agent)\./)
  return () => html`${show(status, ({ limits }) => budgets(limits))}`
})
