import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { AgentName } from '../../shared/messages/agents.ts'
import type { Task } from '../../shared/policy/task.ts'
import { parse } from '../../shared/schema.ts'
import type { Home } from '../home/home.ts'
import { newToken, tokenDigest, tokenFileOf } from '../home/token.ts'
import { act, type Owner } from './actions.ts'

export const parseAgentName = (name: string): string =>
  parse(AgentName, name, 'usage', 'Choose another name.')

/** `keep` leaves the token in the home, where `--agent NAME` finds it, as can any other agent on this account. */
export async function addAgent(
  home: Home,
  owner: Owner,
  given: string,
  keep: boolean,
  task: Task = {},
): Promise<{ name: string; token: string }> {
  const name = parseAgentName(given)
  const token = newToken()
  await act(owner, { type: 'add-agent', name, tokenDigest: tokenDigest(token), ...task })
  if (keep) {
    const file = tokenFileOf(home, name)
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    writeFileSync(file, `${token}\n`, { mode: 0o600 })
  }
  return { name, token }
}

export async function revokeAgent(home: Home, owner: Owner, given: string): Promise<string> {
  const name = parseAgentName(given)
  await act(owner, { type: 'revoke-agent', name })
  rmSync(tokenFileOf(home, name), { force: true })
  return name
}
