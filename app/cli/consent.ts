// What the owner agrees to before a signature that costs money: its fee ceiling, and any warnings.
import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import { feeCeiling, type OwnerWord } from '../../shared/messages/owner-action.ts'
import type { Simulation } from '../../shared/money/proposal.ts'
import { actionFields, violationLines } from './approval-card.ts'
import { bold, fields, indent } from './output.ts'
import { confirm, isInteractive, preview } from './prompt.ts'

export const withConsent = (command: Command): Command =>
  command
    .option('--max-fee <amount>', "refuse if the fee could be more, in the chain's gas coin")
    .option('--accept-risk', 'go ahead despite a warning, such as a lookalike address or an open twin')

/** At a terminal it shows the action, its fee and its warnings, and asks. A script gives its word by flags. */
export async function consent(
  command: Command,
  simulate: () => Promise<Simulation>,
  question: string,
): Promise<OwnerWord> {
  const { maxFee: given, acceptRisk } = command.opts<{ maxFee?: string; acceptRisk?: true }>()
  const { decision, violations, action } = await simulate()
  const acknowledged = violations.map(({ rule }) => rule)
  const reasons = violations.map(({ message }) => message).join(' ')
  if (!isInteractive(command)) {
    if (decision !== 'ask' || acceptRisk) return { maxFee: given, acknowledged }
    throw new PurserError(
      acknowledged[0] ?? 'refused',
      reasons,
      'Nothing was sent. To go ahead all the same, add --accept-risk.',
    )
  }

  if (decision === 'block') throw new PurserError('refused', reasons, 'Nothing was sent.')
  const maxFee = given ?? feeCeiling(action?.fee)
  if (action) {
    const ceiling = action.fee && `${maxFee} ${action.fee.symbol}, should fees rise before you answer`
    const details = fields([...actionFields(action), ['Fee limit', ceiling]])
    preview(command, [
      bold(action.summary),
      ...indent([...details, ...violationLines(violations, action.to)]),
    ])
  }
  if (decision === 'ask' && !acceptRisk)
    await confirm(command, 'Have you checked the warning above, and do you accept the risk?')
  await confirm(command, question)
  return { maxFee, acknowledged }
}
