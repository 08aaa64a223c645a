import type { Command } from 'commander'
import { caller } from '../../shared/messages/api.ts'
import { gateApi } from '../../shared/messages/gate-api.ts'
import { oneLine } from '../../shared/wording/text.ts'
import { approvalLines } from './approval-card.ts'
import { type Define, examples, homeOf } from './command.ts'
import { withDaemon } from './daemon.ts'
import { count, report, yellow } from './output.ts'

async function list({ reopen }: { reopen?: string }, command: Command): Promise<void> {
  const [{ approvals }, state, { heldTools }] = await withDaemon(homeOf(command), async (daemon) => {
    const gate = caller(gateApi, daemon.link.request)
    if (reopen !== undefined) await gate('gate/reopen', { id: reopen })
    return Promise.all([
      daemon.call('purser/approvals', {}),
      daemon.wallet('state', {}),
      gate('gate/status', {}),
    ])
  })
  const unseen = state.locked ? (state.proposals.pending_approval ?? 0) : 0
  const deniedTools = heldTools.filter(({ id }) => !approvals.some((approval) => approval.id === id))
  const answer = `${count(approvals.length, 'approval')}. Answer with \`purser approve ID\` or \`purser deny ID\`.`
  report(command, { approvals, ...(deniedTools.length > 0 && { deniedTools }) }, [
    ...approvals.flatMap((approval) => [...approvalLines(approval, { inList: true }), '']),
    ...(approvals.length > 0 ? [answer] : []),
    ...(unseen > 0
      ? [yellow(`The locked wallet holds ${count(unseen, 'proposal')} for you: run \`purser unlock\`.`)]
      : []),
    ...(approvals.length + unseen === 0 ? ['Nothing waits for you.'] : []),
    ...deniedTools.map(
      ({ id, server, tool }) =>
        `The change to ${oneLine(`${tool} on ${server}`)} was denied. To review it again: \`purser approvals --reopen ${id}\`.`,
    ),
  ])
}

const define: Define = (command) => {
  command
    .option('--reopen <id>', 'ask again about a changed tool that was denied')
    .addHelpText('after', examples('approvals', 'approvals --reopen tool-42-9f2c'))
    .action(list)
}
export default define
