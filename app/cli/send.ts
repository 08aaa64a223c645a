import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import { feeCeiling } from '../../shared/messages/owner-action.ts'
import { OWNER, type Proposal } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import { type Owner, spend } from '../owner/actions.ts'
import { asOwner } from '../owner/session.ts'
import { actionFields, violationLines } from './approval-card.ts'
import { type Define, examples, homeOf } from './command.ts'
import { bold, fields, indent } from './output.ts'
import { confirm, isInteractive, preview } from './prompt.ts'
import { reportProposal, withPayment } from './proposal.ts'
import { secretsOf } from './secrets.ts'

/** Shows the payment and its fee. Returns the largest fee that the owner agreed to. */
async function agree(
  command: Command,
  { daemon }: Owner,
  request: Request,
  given?: string,
): Promise<string | undefined> {
  const { decision, violations, action } = await daemon.wallet('simulate', { agent: OWNER, request })
  if (decision === 'block' || !action)
    throw new PurserError('refused', violations.map(({ message }) => message).join(' '), 'Nothing was sent.')
  const maxFee = given ?? feeCeiling(action.fee)
  const ceiling = action.fee && `${maxFee} ${action.fee.symbol}, should fees rise before you answer`
  const details = fields([...actionFields(action), ['Fee limit', ceiling]])
  preview(command, [bold(action.summary), ...indent([...details, ...violationLines(violations, action.to)])])
  await confirm(command, 'Send it? It cannot be undone.')
  return maxFee
}

/** Spends as the owner. At a terminal, the action and its fee are agreed to first. */
export async function spendAsOwner(command: Command, request: Request, maxFee?: string): Promise<Proposal> {
  return asOwner(homeOf(command), await secretsOf(command).owner(), async (owner) =>
    spend(owner, request, isInteractive(command) ? await agree(command, owner, request, maxFee) : maxFee),
  )
}

const define: Define = (command) => {
  withPayment(command, 'whole units, or "all"')
    .option('--max-fee <amount>', "refuse if the fee could be more, in the chain's gas coin")
    .addHelpText(
      'after',
      examples('send 25 USDT --to Landlord --chain plasma', 'send all ETH --to 0x… --chain arbitrum'),
    )
    .action(
      async (amount: string, symbol: string, options: { to: string; chain: string; maxFee?: string }) => {
        const request: Request = { type: 'payment', amount, symbol, to: options.to, chain: options.chain }
        reportProposal(command, await spendAsOwner(command, request, options.maxFee))
      },
    )
}
export default define
