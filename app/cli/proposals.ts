import type { Command } from 'commander'
import * as v from 'valibot'
import { Proposal } from '../../shared/money/proposal.ts'
import { locked } from '../../shared/store/vault-file.ts'
import { AuditLog, OwnWaiting } from '../tools/history.ts'
import { asAgent } from './as-agent.ts'
import { type Define, examples, wholeNumber } from './command.ts'
import { report, table, timeOf } from './output.ts'
import { reportProposal } from './proposal.ts'
import { withAgentOptions } from './remote.ts'

async function waiting(_options: object, command: Command): Promise<void> {
  const state = await asAgent(command, (tool) => tool('agent_state', {}, v.object({ waiting: OwnWaiting })))
  if (!state.waiting) throw locked()
  const rows = state.waiting.map(({ id, summary, expiresAt }) => [
    id,
    expiresAt ? timeOf(expiresAt) : '',
    summary,
  ])
  report(
    command,
    state,
    rows.length > 0 ? table(rows, ['ID', 'LAPSES', 'SUMMARY']) : ['None of yours waits.'],
  )
}

async function show(
  id: string | undefined,
  options: { key?: string; wait?: true },
  command: Command,
): Promise<void> {
  const args = { id, idempotencyKey: options.key, waitSeconds: options.wait && 45 }
  reportProposal(command, await asAgent(command, (tool) => tool('proposal_status', args, Proposal)))
}

async function withdraw(id: string, _options: object, command: Command): Promise<void> {
  const proposal = await asAgent(command, (tool) => tool('cancel_proposal', { id }, Proposal))
  report(command, proposal, [`Withdrawn: ${proposal.action.summary}`])
}

async function search(words: string[], _options: object, command: Command): Promise<void> {
  const { type, by, limit } = command.opts()
  const args = { search: words.join(' '), type, agent: by, limit }
  const log = await asAgent(command, (tool) => tool('audit_log', args, AuditLog))
  const rows = log.entries.map(({ at, proposal, summary }) => [timeOf(at), proposal?.id ?? '', summary])
  report(command, log, rows.length > 0 ? table(rows, ['TIME', 'ID', 'SUMMARY']) : ['No entries.'])
}

const define: Define = (command) => {
  command.addHelpText(
    'after',
    examples('proposals', 'proposals show --key invoice-17', 'proposals search Landlord'),
  )
  withAgentOptions(command.command('waiting', { isDefault: true }))
    .description("list this agent's proposals that wait for the owner")
    .action(waiting)
  withAgentOptions(command.command('show [id]'))
    .description('show a proposal as it stands')
    .option('--key <key>', 'find it by its idempotency key')
    .option('--wait', 'wait up to 45 seconds for it to end')
    .action(show)
  withAgentOptions(command.command('withdraw <id>')).description('take back one that waits').action(withdraw)
  withAgentOptions(command.command('search [words...]'))
    .description("search the wallet's journal")
    .option('--type <type>', 'only this type, such as proposal.confirmed')
    .option('--by <agent>', "only this agent's")
    .option('--limit <number>', 'how many of the latest', wholeNumber(1000), 20)
    .action(search)
}
export default define
