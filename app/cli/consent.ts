// What the owner agrees to before a signature that costs money: its fee ceiling, and any warnings.

import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import { acknowledging } from '../../shared/messages/consent.ts'
import { feeCeiling, type OwnerWord } from '../../shared/messages/owner-action.ts'
import { decisionOf, type Simulation, type Violation } from '../../shared/money/proposal.ts'
import { isPaidByNode } from '../../shared/wording/proposal.ts'
import { actionFields, violationLines } from './approval-card.ts'
import { bold, fields, indent } from './output.ts'
import { confirm, isInteractive, preview } from './prompt.ts'

export const withConsent = (command: Command): Command =>
  command
    .option('--max-fee <amount>', 'refuse if the fee could be more, in the asset that pays it')
    .option('--accept-risk', 'go ahead despite a warning, such as a lookalike address or an open twin')

export const reasonsOf = (violations: Violation[]): string =>
  violations.map(({ message }) => message).join(' ')

/** Has the owner accept the warnings, at a terminal or by --accept-risk. */
export async function acceptWarnings(command: Command, violations: Violation[]): Promise<void> {
  if (decisionOf(violations) !== 'ask' || command.opts().acceptRisk) return
  if (!isInteractive(command)) {
    const hint = 'Nothing was sent. To go ahead all the same, add --accept-risk.'
    throw new PurserError(violations[0]?.rule ?? 'refused', reasonsOf(violations), hint)
  }
  await confirm(command, 'Have you checked the warning above, and do you accept the risk?')
}

/** At a terminal it shows the action, its fee and its warnings, and asks. A script gives its word by flags. */
export async function consent(
  command: Command,
  simulate: () => Promise<Simulation>,
  question: string,
): Promise<OwnerWord> {
  const { maxFee: given } = command.opts<{ maxFee?: string }>()
  const { decision, violations, action } = await simulate()
  const word = { ...acknowledging(violations), feeSymbol: action?.fee?.symbol }
  if (!isInteractive(command)) {
    await acceptWarnings(command, violations)
    return { ...word, maxFee: given }
  }

  if (decision === 'block') throw new PurserError('refused', reasonsOf(violations), 'Nothing was sent.')
  const maxFee = given ?? feeCeiling(action?.fee)
  if (action) {
    const fee = isPaidByNode(action) ? undefined : action.fee
    const ceiling = fee && `${maxFee} ${fee.symbol}, should fees rise before you answer`
    const details = fields([...actionFields(action), ['Fee limit', ceiling]])
    preview(command, [
      bold(action.summary),
      ...indent([...details, ...violationLines(violations, action.to)]),
    ])
  }
  await acceptWarnings(command, violations)
  await confirm(command, question)
  return { ...word, maxFee, quoted: action }
}
