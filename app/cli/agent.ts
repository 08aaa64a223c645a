import type { Command } from 'commander'
import { DEFAULT_AGENT } from '../../shared/money/proposal.ts'
import { addAgent, parseAgentName, revokeAgent } from '../owner/agents.ts'
import { asOwner } from '../owner/session.ts'
import { type Define, examples, homeOf } from './command.ts'
import { withDaemon } from './daemon.ts'
import { dim, green, report, table, timeOf } from './output.ts'
import { secretsOf } from './secrets.ts'

async function add(given: string, { keep }: { keep: boolean }, command: Command): Promise<void> {
  const home = homeOf(command)
  const wanted = parseAgentName(given)
  const { name, token } = await asOwner(home, await secretsOf(command).owner(), (owner) =>
    addAgent(home, owner, wanted, keep),
  )
  report(command, { name, token }, [
    green(`Added the agent ${name}. Its token:`),
    token,
    '',
    ...(keep ? [`Connect it with \`purser connect CLIENT --agent ${name}\`.`] : []),
    `Bind it with limits that have \`agent: ${name}\` in policy.yaml.`,
  ])
}

async function list(_options: object, command: Command): Promise<void> {
  const { agents } = await withDaemon(homeOf(command), ({ wallet }) => wallet('agents', {}))
  const rows = agents.map(({ name, addedAt, revokedAt }) => [
    name,
    timeOf(addedAt),
    revokedAt ? `revoked ${timeOf(revokedAt)}` : 'active',
  ])
  const builtIn = [DEFAULT_AGENT, dim('built in'), 'active']
  report(
    command,
    { agents: agents.map(({ tokenDigest: _, ...agent }) => agent) },
    table([builtIn, ...rows], ['NAME', 'ADDED', 'STATE']),
  )
}

async function revoke(given: string, _options: object, command: Command): Promise<void> {
  const home = homeOf(command)
  const wanted = parseAgentName(given)
  const name = await asOwner(home, await secretsOf(command).owner(), (owner) =>
    revokeAgent(home, owner, wanted),
  )
  report(command, { revoked: name }, [green(`${name} is revoked, and its waiting proposals are refused.`)])
}

const define: Define = (command) => {
  command.addHelpText('after', examples('agent add research', 'agent list', 'agent revoke research'))
  command
    .command('add <name>')
    .description('give an agent a name and a token of its own')
    .option('--no-keep', 'only print the token, and leave no copy in the home')
    .action(add)
  command.command('list').description('list the agents').action(list)
  command.command('revoke <name>').description("end an agent's token at once").action(revoke)
}
export default define
