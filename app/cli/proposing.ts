import type { Command } from 'commander'
import { errorBody, PurserError } from '../../shared/errors.ts'
import { Proposal } from '../../shared/money/proposal.ts'
import { asAgent } from './as-agent.ts'
import { reportProposal } from './proposal.ts'
import { withAgentOptions } from './remote.ts'

const WAIT_SECONDS = 45

const withProposing = (command: Command): Command =>
  withAgentOptions(command)
    .option('--reason <text>', 'why, for the owner to read', 'Asked for on the command line')
    .option('--confidence <number>', 'from 0 to 1', '1')
    .option('--idempotency-key <key>', 'names this proposal for good, so that a repeat moves nothing')
    .option('--wait', `wait up to ${WAIT_SECONDS} seconds for it to be confirmed`)

function proposeBy(command: Command, name: string, args: Record<string, unknown>): Promise<Proposal> {
  return asAgent(command, async (tool) => {
    const proposed = await tool(name, args, Proposal)
    if (!command.opts().wait) return proposed
    const { id, duplicate } = proposed
    const latest = await tool('proposal_status', { id, waitSeconds: WAIT_SECONDS }, Proposal).catch(
      (cause) => {
        const { code, message } = errorBody(cause)
        const hint = `Do not propose it again. Run \`purser proposals show ${id}\`.`
        throw new PurserError(
          code,
          `It was proposed as ${id}, and then the wait failed. ${message}`,
          hint,
          cause,
        )
      },
    )
    return { ...latest, duplicate }
  })
}

/**
 * Makes a command call one of the agent's proposing tools. Its options are the tool's arguments by name,
 * and `argumentsOf` gives the rest, with `--to`, which each command means differently.
 */
export function proposesWith(
  command: Command,
  name: string,
  argumentsOf: (words: string[], to?: string) => Record<string, string | undefined>,
  isDoneOtherwise?: (args: Record<string, unknown>) => Promise<boolean>,
): Command {
  return withProposing(command).action(async () => {
    const { wait, to, url, tokenFile, agent, batch, ...options } = command.opts()
    if (batch !== undefined) {
      const { withSheet } = await import('./batch.ts')
      const { chain, symbol, ...grounds } = options
      const proposing = withSheet(command, ({ payments }) =>
        proposeBy(command, 'propose_batch', { ...grounds, payments }),
      )
      return reportProposal(command, await proposing)
    }
    const args = { ...options, ...argumentsOf(command.args, to) }
    if (!(await isDoneOtherwise?.(args))) reportProposal(command, await proposeBy(command, name, args))
  })
}
