import type { Command } from 'commander'
import type { Proposal } from '../../shared/money/proposal.ts'
import { proposalLines } from './approval-card.ts'
import { usage } from './command.ts'
import { type Line, report } from './output.ts'

/** Gives a paying command its arguments: AMOUNT SYMBOL --to --chain, or else --batch FILE. */
export function withPayment(command: Command, amountHelp: string): Command {
  return command
    .argument('[amount]', amountHelp)
    .argument('[symbol]', 'the asset, such as USDT')
    .option('--to <recipient>', 'an address, or a name from your lists')
    .option('--chain <chain>', 'the chain, such as ethereum or plasma')
    .option('--reference <text>', 'for the books, such as an invoice number')
    .option('--batch <file>', 'pay a CSV file with the columns to, amount, symbol, chain and reference')
    .option('--symbol <symbol>', 'with --batch, the asset of rows that name none')
    .hook('preAction', () => checkPayment(command))
}

function checkPayment(command: Command): void {
  const { batch, to, chain, reference, symbol: forRows } = command.opts()
  const [amount, symbol] = command.args
  if (batch !== undefined && (amount ?? to ?? reference) !== undefined)
    throw usage('--batch takes its amounts, recipients and references from the file.', 'Leave them out here.')
  if (batch !== undefined) return
  if (forRows !== undefined) throw usage('--symbol goes with --batch.', 'Write the asset after the amount.')
  const [missing] =
    Object.entries({ amount, symbol, '--to': to, '--chain': chain }).find(
      ([, value]) => value === undefined,
    ) ?? []
  if (missing)
    throw usage(
      `The ${missing} is missing.`.replace('The --', '--'),
      `Write \`purser ${command.name()} 5 USDT --to Landlord --chain plasma\`.`,
    )
}

function nextStep({ id, status, stage }: Proposal): string | undefined {
  if (status === 'pending_approval') return `Answer with \`purser approve ${id}\` or \`purser deny ${id}\`.`
  if (stage === 'awaiting_agent') return `Until then, \`purser cancel ${id}\` takes the approval back.`
  return stage === 'stuck' ? `Run \`purser speed-up ${id}\` or \`purser cancel ${id}\`.` : undefined
}

/** Prints a proposal. One that was refused or has failed makes the command fail. */
export function reportProposal(command: Command, proposal: Proposal, more: Line[] = []): void {
  const { status } = proposal
  const step = nextStep(proposal)
  const next = step ? ['', step] : []
  report(command, proposal, [...proposalLines(proposal), ...next, ...more])
  if (status === 'rejected' || status === 'failed') process.exitCode = 1
}
