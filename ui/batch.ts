// A batch's payments, as its approval, its review and its outcome all show them.

import type { Evidence } from '../shared/messages/origin.ts'
import { totalsOf } from '../shared/money/batch.ts'
import type { Action, Money, Violation } from '../shared/money/proposal.ts'
import { feeBound } from '../shared/wording/proposal.ts'
import { spelled } from '../shared/wording/text.ts'
import { feeOf, likenesses, origins, rules, valued } from './decision.ts'
import { capital, networkName } from './format.ts'
import { html } from './html.ts'
import { badge, facts } from './parts.ts'

export interface Row {
  action: Action
  violations: readonly Violation[]
  evidence?: Evidence
  reference?: string
}

const lines = (sums: Money[], show: (sum: Money) => unknown): unknown[] | undefined =>
  sums.length > 0 ? totalsOf(sums).map((sum) => html`<div>${show(sum)}</div>`) : undefined

export const totalFacts = (actions: Action[]): unknown =>
  facts([
    [
      'Total',
      lines(
        actions.filter(({ spends }) => spends),
        (sum) => html`<strong class="figure">${valued(sum)}</strong>`,
      ),
    ],
    [
      'Network fees',
      lines(
        actions.flatMap(({ fee }) => fee ?? []),
        (fee) =>
          html`${capital(feeBound(...actions.filter((action) => action.fee?.symbol === fee.symbol)))} ${feeOf(fee)}`,
      ),
    ],
  ])

/** The payments that a rule names come first. `control` stands at the end of each, such as a checkbox. */
export function batchRows<R extends Row>(
  rows: readonly R[],
  control?: (row: R, number: number) => unknown,
): unknown {
  const numbered = rows.map((row, at) => ({ row, number: at + 1 }))
  const ordered = numbered.toSorted(
    (a, b) => Math.sign(b.row.violations.length) - Math.sign(a.row.violations.length),
  )
  return html`<ul class="rows scrolls tall" tabindex="0" aria-label="Payments">
    ${ordered.map(({ row, number }) => {
      const { action, violations, reference } = row
      return html`<li>
        ${badge(`${number}`, violations.length > 0 ? 'warn' : undefined)}
        <div class="grow stack tight">
          <strong>${valued(action)} to ${action.toName ?? 'someone not on your lists'} on ${networkName(action.chain)}</strong>
          <small class="mono literal">${spelled(action.to ?? '')}</small>
          ${reference && html`<small class="one-line">Reference: ${reference}</small>`}
          ${violations.length > 0 && html`${likenesses(row, action.to)} ${rules(violations)} ${origins(row)}`}
        </div>
        ${control?.(row, number)}
      </li>`
    })}
  </ul>`
}
