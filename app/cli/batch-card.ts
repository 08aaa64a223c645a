import { totalsOf } from '../../shared/money/batch.ts'
import type { Action, Proposal, Violation } from '../../shared/money/proposal.ts'
import { feeBound, stateOf } from '../../shared/wording/proposal.ts'
import { oneLine } from '../../shared/wording/text.ts'
import { bold, fields, type Line, table, yellow } from './output.ts'

export interface Row extends Partial<Pick<Proposal, 'status' | 'stage' | 'reference'>> {
  action: Action
  violations: readonly Violation[]
}

const listed = (sums: Parameters<typeof totalsOf>[0]): string =>
  totalsOf(sums)
    .map(({ amount, symbol }) => `${amount} ${symbol}`)
    .join(' and ')

/** A batch's payments with their full addresses, then its totals. A "!" marks each that a rule names. */
export function batchLines(rows: readonly Row[]): Line[] {
  const cells = rows.map(({ action, violations, reference = '', status, stage }, at): Line[] => [
    violations.length > 0 ? yellow(`${at + 1} !`) : `${at + 1}`,
    `${action.amount} ${action.symbol}`,
    action.chain,
    action.to ?? '',
    oneLine(action.toName ?? '', 30),
    oneLine(reference, 30),
    status ? stateOf({ status, stage }).label : '',
  ])
  const actions = rows.filter(({ status }) => status !== 'rejected').map(({ action }) => action)
  return [
    ...table(cells, ['#', 'AMOUNT', 'CHAIN', 'TO', 'NAME', 'REFERENCE', '']),
    ...(actions.length === 0
      ? []
      : fields([
          ['Total', bold(listed(actions))],
          ['Fees', `${feeBound(...actions)} ${listed(actions.flatMap(({ fee }) => fee ?? []))}`],
        ])),
  ]
}
