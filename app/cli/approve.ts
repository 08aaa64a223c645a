import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import { locked } from '../../shared/store/vault-file.ts'
import { quote } from '../../shared/wording/text.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { approve } from '../owner/actions.ts'
import { remembering } from '../owner/remembering.ts'
import { approvalLines, restated } from './approval-card.ts'
import { type Define, examples, homeOf, usage } from './command.ts'
import { withDaemon } from './daemon.ts'
import { green, report } from './output.ts'
import { confirm, preview } from './prompt.ts'
import { reportProposal } from './proposal.ts'
import { secretsOf } from './secrets.ts'

async function findApproval({ call, wallet }: DaemonCalls, id: string): Promise<Approval> {
  const approval = (await call('purser/approvals', {})).approvals.find((each) => each.id === id)
  if (approval) return approval
  const proposal = await wallet('proposal', { id }).catch(() => undefined)
  if (proposal?.status === 'pending_approval') throw locked()
  const message = proposal
    ? `${id} no longer waits: it is ${proposal.status}.`
    : `There is no approval ${quote(id)}.`
  throw new PurserError('not_found', message, 'See `purser approvals`.')
}

async function run(id: string, { remember: name }: { remember?: string }, command: Command): Promise<void> {
  if (name?.trim() === '') throw usage('--remember has no name.', 'Give one, as in --remember Plumber.')
  const home = homeOf(command)
  const secrets = secretsOf(command)
  const { proposal, keys, remember } = await withDaemon(home, async (daemon) => {
    const shown = await findApproval(daemon, id)
    const remember = name === undefined ? undefined : await remembering(home, daemon, shown, name)
    preview(command, approvalLines(shown))
    await confirm(
      command,
      name === undefined
        ? `${restated(shown)}. Approve it?`
        : `${restated(shown)}. Approve it, and trust the recipient from now on as ${quote(name)}?`,
    )
    const keys = await secrets.owner()
    return { ...(await approve({ daemon, signing: keys.signing }, shown)), keys, remember }
  })
  const isRemembered = await remember?.(keys, proposal)

  const trusted =
    name !== undefined && isRemembered
      ? ['', `The recipient is now on trusted-recipients as ${quote(name)}.`]
      : []
  if (proposal) reportProposal(command, proposal, trusted)
  else report(command, { id, status: 'approved' }, [green('Approved.'), ...trusted])
}

const define: Define = (command) => {
  command
    .argument('<id>', 'from `purser approvals`')
    .option('--remember <name>', 'also trust the recipient from now on, under this name')
    .addHelpText('after', examples('approve ID', 'approve ID --remember Plumber'))
    .action(run)
}
export default define
