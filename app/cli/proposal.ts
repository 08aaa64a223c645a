import type { Command } from 'commander'
import type { Proposal } from '../../shared/money/proposal.ts'
import { proposalLines } from './approval-card.ts'
import { type Line, report } from './output.ts'

/** Gives a paying command its arguments: AMOUNT SYMBOL --to --chain. */
export function withPayment(command: Command, amountHelp: string): Command {
  return command
    .argument('<amount>', amountHelp)
    .argument('<symbol>', 'the asset, such as USDT')
    .requiredOption('--to <recipient>', 'an address, or a name from your lists')
    .requiredOption('--chain <chain>', 'the chain, such as ethereum or plasma')
    .option('--reference <text>', 'for the books, such as an invoice number')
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
