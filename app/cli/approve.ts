import { type Command, Option } from 'commander'
import { type ErrorBody, errorBody, PurserError } from '../../shared/errors.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import { summaryOf } from '../../shared/money/batch.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { describeAllowed } from '../../shared/policy/allowance.ts'
import { locked } from '../../shared/store/vault-file.ts'
import { quote } from '../../shared/wording/text.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { approve } from '../owner/actions.ts'
import { remembering } from '../owner/remembering.ts'
import { approvalLines, proposalLines, restated } from './approval-card.ts'
import { type Define, examples, homeOf, usage } from './command.ts'
import { withDaemon } from './daemon.ts'
import { green, red, report } from './output.ts'
import { confirm, preview } from './prompt.ts'
import { reportProposal } from './proposal.ts'
import { secretsOf } from './secrets.ts'

async function findApprovals({ call, wallet }: DaemonCalls, ids: string[]): Promise<Approval[]> {
  const { approvals } = await call('purser/approvals', {})
  const id = ids.find((wanted) => !approvals.some((each) => each.id === wanted))
  if (id === undefined)
    return [...new Set(ids)].flatMap((wanted) => approvals.find((each) => each.id === wanted) ?? [])
  const proposal = await wallet('proposal', { id }).catch(() => undefined)
  if (proposal?.status === 'pending_approval' && proposal.batch)
    throw usage(`${id} is one payment of a batch.`, `Run \`purser approve ${proposal.batch}\`.`)
  if (proposal?.status === 'pending_approval') throw locked()
  const message = proposal
    ? `${id} no longer waits: it is ${proposal.status}.`
    : `There is no approval ${quote(id)}.`
  throw new PurserError('not_found', message, 'See `purser approvals`.')
}

/** The ids of the payments that --leave-out names, by their numbers on the card or by their ids. */
function leftOutOf({ id, rows }: Approval, list: string): string[] {
  if (!rows) throw usage(`${id} is not a batch.`, '--leave-out goes with a batch.')
  const ids = list.split(',').map((text) => {
    const name = text.trim()
    const row = rows.find((each, at) => each.id === name || `${at + 1}` === name)
    if (row) return row.id
    throw usage(
      `The batch has no payment ${quote(name)}.`,
      `Give numbers from 1 to ${rows.length}, as in 3,7.`,
    )
  })
  return [...new Set(ids)]
}

/** What the answer grants beside this one approval. */
function grantOf({ id, call }: Approval, { remember: name, session, always }: Options): string | undefined {
  if (name !== undefined) return `trust the recipient from now on as ${quote(name)}`
  if (!session && !always) return undefined
  if (call?.lasting?.includes(always ? 'always' : 'session'))
    return `allow ${describeAllowed(call)} ${always ? 'from now on' : 'for the rest of this session'}`
  const hint = call?.lasting
    ? 'Use --session, or --remember for a recipient.'
    : 'Approve it without that option.'
  throw usage(`${id} cannot be approved ${always ? 'for good' : 'for a session'}.`, hint)
}

function questionOn(shown: Approval, grant?: string, leaveOut: string[] = []): string {
  if (grant) return `${restated(shown)}. Approve it, and ${grant}?`
  if (leaveOut.length === 0) return `${restated(shown)}. Approve it?`
  const kept = (shown.rows ?? []).filter(({ id }) => !leaveOut.includes(id))
  if (kept.length === 0) throw usage('That leaves out every payment.', `Run \`purser deny ${shown.id}\`.`)
  return `${summaryOf(kept)}, and deny the other ${leaveOut.length}. Approve it?`
}

function statusAfter(error?: ErrorBody): string {
  if (!error) return 'approved'
  return error.code === 'connection_lost' ? 'unknown' : 'not_approved'
}

/** One that fails does not stop the rest. */
async function approveEach(command: Command, ids: string[]): Promise<void> {
  const results = await withDaemon(homeOf(command), async (daemon) => {
    const all = await findApprovals(daemon, ids)
    preview(command, [...all.flatMap((shown) => [...approvalLines(shown), '']), ...all.map(restated)])
    await confirm(command, `Approve these ${all.length}?`)
    const { signing } = await secretsOf(command).owner()
    const outcomes: { id: string; proposal?: Proposal; error?: ErrorBody }[] = []
    for (const shown of all) {
      const outcome = await approve({ daemon, signing }, shown).catch((error) => ({
        error: errorBody(error),
      }))
      outcomes.push({ id: shown.id, ...outcome })
    }
    return outcomes
  })
  const approved = results.map(
    ({ id, proposal, error }) => proposal ?? { id, status: statusAfter(error), error },
  )
  const lines = results.flatMap(({ id, proposal, error }) =>
    proposal ? proposalLines(proposal) : [error ? red(`${id}: ${error.message}`) : green(`Approved ${id}.`)],
  )
  report(command, { approved }, lines)
  if (approved.some(({ status }) => ['not_approved', 'unknown', 'rejected', 'failed'].includes(status)))
    process.exitCode = 1
}

interface Options {
  remember?: string
  leaveOut?: string
  session?: true
  always?: true
}

async function run(ids: string[], options: Options, command: Command): Promise<void> {
  const { remember: name, leaveOut: list, session, always } = options
  const [id] = ids
  if (ids.length > 1 && (name ?? list ?? session ?? always) !== undefined)
    throw usage(
      '--remember, --leave-out, --session and --always go with one id.',
      'Approve that one by itself.',
    )
  if (ids.length > 1) return approveEach(command, ids)
  if (name?.trim() === '') throw usage('--remember has no name.', 'Give one, as in --remember Plumber.')
  const home = homeOf(command)
  const secrets = secretsOf(command)
  const { proposal, keys, remember, grant } = await withDaemon(home, async (daemon) => {
    const [shown] = await findApprovals(daemon, ids)
    if (!shown) throw usage('No id is given.', 'See `purser approvals`.')
    const leaveOut = list === undefined ? undefined : leftOutOf(shown, list)
    const grant = grantOf(shown, options)
    const remember = name !== undefined || always ? await remembering(home, daemon, shown, name) : undefined
    preview(command, approvalLines(shown))
    await confirm(command, questionOn(shown, grant, leaveOut))
    const keys = await secrets.owner()
    return {
      ...(await approve({ daemon, signing: keys.signing }, shown, leaveOut, session)),
      keys,
      remember,
      grant,
    }
  })
  const isGranted = session ?? (await remember?.(keys, proposal))

  const granted =
    name === undefined
      ? `Purser will ${grant}.`
      : `The recipient is now on trusted-recipients as ${quote(name)}.`
  const trusted = isGranted ? ['', granted] : []
  if (proposal) reportProposal(command, proposal, trusted)
  else report(command, { id, status: 'approved' }, [green('Approved.'), ...trusted])
}

const define: Define = (command) => {
  command
    .argument('<id...>', 'from `purser approvals`')
    .option('--remember <name>', 'also trust the recipient from now on, under this name')
    .addOption(
      new Option('--session', "also allow such calls of another server's tool in this session").conflicts([
        'remember',
        'always',
      ]),
    )
    .addOption(
      new Option('--always', 'also seal a rule that allows them for this host or folder').conflicts(
        'remember',
      ),
    )
    .option('--leave-out <numbers>', 'approve a batch without these payments, such as 3,7')
    .addHelpText(
      'after',
      examples(
        'approve ID',
        'approve ID --session',
        'approve ID --leave-out 3,7',
        'approve ID --remember Plumber',
      ),
    )
    .action(run)
}
export default define
