import type { Command } from 'commander'
import * as v from 'valibot'
import { Mark } from '../../shared/config/network.ts'
import { parse } from '../../shared/schema.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { namedToken } from '../home/token.ts'
import { withWallet } from './daemon.ts'
import { showMark } from './network.ts'
import { agentHomeOf } from './remote.ts'

const Marked = v.looseObject({ network: v.optional(Mark) })

/** Calls tools as the agent that --agent or --url names, and otherwise as the built-in one. */
export function asAgent<T>(command: Command, work: (tool: DaemonCalls['tool']) => Promise<T>): Promise<T> {
  const home = agentHomeOf(command)
  const { agent }: { agent?: string } = command.optsWithGlobals()
  const token = agent === undefined ? undefined : namedToken(home, agent)
  return withWallet(home, ({ link, tool }) => {
    if (token) link.notify('purser/agent', { token })
    return work(async (name, args, schema) => {
      const result = await tool(name, args, Marked)
      // No file here says whether a remote wallet's money is real.
      showMark(command, result.network)
      return parse(schema, result, 'invalid_answer')
    })
  })
}
