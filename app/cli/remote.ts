import { resolve } from 'node:path'
import type { Command } from 'commander'
import { endpointOf } from '../daemon/remote.ts'
import type { Home } from '../home/home.ts'
import { readTokenFile } from '../home/token.ts'
import { homeOf, usage } from './command.ts'

/** Lets a command use a daemon that runs as another user or on another machine. */
export const withRemoteOptions = (command: Command): Command =>
  command
    .option('--url <url>', 'use the daemon at this address, which another user or machine runs')
    .option('--token-file <file>', "with --url: a file that holds the agent's token")

/** The options of every command that acts as an agent. */
export const withAgentOptions = (command: Command): Command =>
  withRemoteOptions(command).option('--agent <name>', 'act as an agent from `purser agent add`')

/** The home, with the daemon that --url and --token-file name in place of its own. */
export function agentHomeOf(command: Command, home = homeOf(command)): Home {
  const { url, tokenFile, agent }: Record<string, string | undefined> = command.optsWithGlobals()
  if (url === undefined && tokenFile === undefined) return home
  if (url === undefined || tokenFile === undefined) {
    const other = command.name() === 'wrap' ? ' A server to wrap is given as --server-url.' : ''
    throw usage(
      '--url and --token-file go together.',
      `Give the daemon's address and the agent's token.${other}`,
    )
  }
  if (agent !== undefined) throw usage('The token says which agent this is.', 'Leave out --agent.')
  const remote = endpointOf(url)
  readTokenFile(tokenFile)
  return { ...home, remote, token: resolve(tokenFile) }
}
