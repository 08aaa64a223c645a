import type { Command } from 'commander'
import { hasCode } from '../../shared/errors.ts'
import { isProposalId } from '../../shared/money/batch.ts'
import { act } from '../owner/actions.ts'
import { asOwner } from '../owner/session.ts'
import { type Define, examples, homeOf, usage } from './command.ts'
import { withDaemon } from './daemon.ts'
import { report } from './output.ts'
import { secretsOf } from './secrets.ts'

async function undo(command: Command, id: string): Promise<void> {
  const { proposal } = await asOwner(homeOf(command), await secretsOf(command).owner(), (owner) =>
    act(owner, { type: 'undo-denial', id }),
  )
  report(command, proposal ?? {}, [
    `It waits for your answer again as ${proposal?.id}: ${proposal?.action.summary}`,
  ])
}

async function denyAll(command: Command, agent?: string): Promise<void> {
  const denied = await withDaemon(homeOf(command), async ({ call }) => {
    const { approvals } = await call('purser/approvals', {})
    const chosen = approvals.filter(
      (each) => agent === undefined || each.agent === agent.trim().toLowerCase(),
    )
    // One may expire or be answered meanwhile.
    const answers = chosen.map(({ id }) =>
      call('purser/deny', { id }).then(
        () => [id],
        (error) => (hasCode(error, 'not_pending', 'not_found') ? [] : Promise.reject(error)),
      ),
    )
    return (await Promise.all(answers)).flat()
  })
  const whose = agent === undefined ? '' : ` from ${agent}`
  report(command, { denied }, [
    denied.length > 0 ? `Denied ${denied.length}${whose}.` : `Nothing was waiting${whose}.`,
  ])
}

async function denyEach(command: Command, ids: string[]): Promise<void> {
  const results = await withDaemon(homeOf(command), async ({ call }) => {
    const answers = await Promise.allSettled(ids.map((id) => call('purser/deny', { id })))
    const failure = answers.find((each) => each.status === 'rejected')
    if (failure) throw failure.reason
    return answers.flatMap((each) => (each.status === 'fulfilled' ? [each.value.proposal] : []))
  })
  const denied = results.map((proposal, at) => proposal ?? { id: ids[at], status: 'denied' })
  const lines = results.map((proposal) => (proposal ? `Denied: ${proposal.action.summary}` : 'Denied.'))
  report(command, denied.length > 1 ? { denied } : (denied[0] ?? {}), lines)
}

/** An agent acts on the owner's words, so they are signed. */
async function denyWith(command: Command, ids: string[], words: string): Promise<void> {
  if (!ids.every(isProposalId))
    throw usage("--reason goes only with the wallet's own proposals.", 'Deny a call without it.')
  const denied = await asOwner(homeOf(command), await secretsOf(command).owner(), async (owner) => {
    const answers = await Promise.all(ids.map((id) => act(owner, { type: 'deny', id, words })))
    return answers.flatMap(({ proposal }) => proposal ?? [])
  })
  const lines = denied.map(({ action }) => `Denied: ${action.summary}`)
  report(command, denied.length > 1 ? { denied } : (denied[0] ?? {}), lines)
}

const define: Define = (command) => {
  command
    .argument('[id...]', 'from `purser approvals`')
    .option('--all', 'deny everything that waits')
    .option('--agent <name>', 'with --all, only what this agent asked for')
    .option('--reason <text>', 'tell the agent why; this needs the passphrase')
    .option('--undo', 'put a denied payment back among those that wait')
    .addHelpText('after', examples('deny ID', 'deny --all --agent research', 'deny --undo ID'))
    .action((ids: string[], options: { all?: true; agent?: string; undo?: true; reason?: string }) => {
      const [id] = ids
      if (options.reason !== undefined && (options.all || options.undo))
        throw usage('--reason goes with ids.', 'Leave out --all and --undo.')
      if (options.all && !options.undo && id === undefined) return denyAll(command, options.agent)
      if (id === undefined || options.all || options.agent !== undefined || (options.undo && ids.length > 1))
        throw usage(
          'It is not clear what to deny.',
          'Give ids, or --all [--agent NAME], or --undo and one id.',
        )
      if (options.reason !== undefined) return denyWith(command, ids, options.reason)
      return options.undo ? undo(command, id) : denyEach(command, ids)
    })
}
export default define
