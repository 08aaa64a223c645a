import type { Command } from 'commander'
import { Proposal } from '../../shared/money/proposal.ts'
import { asAgent } from './as-agent.ts'
import { reportProposal } from './proposal.ts'
import { withAgentOptions } from './remote.ts'

const WAIT_SECONDS = 45

/**
 * Makes a command call one of the agent's proposing tools. Its options are the tool's arguments by name,
 * and `argumentsOf` gives the rest, with `--to`, which each command means differently.
 */
export function proposesWith(
  command: Command,
  name: string,
  argumentsOf: (words: string[], to?: string) => Record<string, string | undefined>,
): Command {
  return withAgentOptions(command)
    .option('--reason <text>', 'why, for the owner to read', 'Asked for on the command line')
    .option('--confidence <number>', 'from 0 to 1', '1')
    .option('--idempotency-key <key>', 'names this proposal for good, so that a repeat moves nothing')
    .option('--wait', `wait up to ${WAIT_SECONDS} seconds for it to be confirmed`)
    .action(async () => {
      const { wait, to, url, tokenFile, agent, ...options } = command.opts()
      const args = { ...options, ...argumentsOf(command.args, to) }
      const proposal = await asAgent(command, async (tool) => {
        const proposed = await tool(name, args, Proposal)
        if (!wait) return proposed
        const { id, duplicate } = proposed
        return { ...(await tool('proposal_status', { id, waitSeconds: WAIT_SECONDS }, Proposal)), duplicate }
      })
      reportProposal(command, proposal)
    })
}
