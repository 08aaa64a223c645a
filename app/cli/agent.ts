import type { Command } from 'commander'
import { parseDuration } from '../../shared/duration.ts'
import { stateOfAgent } from '../../shared/messages/agents.ts'
import { DEFAULT_AGENT } from '../../shared/money/proposal.ts'
import { parseBudget, type Task } from '../../shared/policy/task.ts'
import { GROUP_NAMES, parseGroups } from '../../shared/policy/tool-groups.ts'
import { whyUnusable } from '../../shared/wording/task.ts'
import { readSealed } from '../home/drafts.ts'
import { addAgent, parseAgentName, revokeAgent } from '../owner/agents.ts'
import { asOwner } from '../owner/session.ts'
import { warningLines } from './change-list.ts'
import { type Define, examples, homeOf, readWith } from './command.ts'
import { withDaemon } from './daemon.ts'
import { dim, green, report, table, timeOf } from './output.ts'
import { secretsOf } from './secrets.ts'

type AddOptions = Pick<Task, 'budget' | 'tools'> & { keep: boolean; for?: number }

async function add(given: string, options: AddOptions, command: Command): Promise<void> {
  const { keep, budget, tools, for: seconds } = options
  const home = homeOf(command)
  const wanted = parseAgentName(given)
  const { name, token } = await asOwner(home, await secretsOf(command).owner(), (owner) =>
    addAgent(home, owner, wanted, keep, { budget, seconds, tools }),
  )
  const policy = readSealed(home)?.policy
  const warnings = (budget && policy && whyUnusable(budget, name, policy)) || []
  report(command, { name, token, budget, seconds, tools, warnings }, [
    green(`Added the agent ${name}. Its token:`),
    token,
    '',
    ...(keep ? [`Connect it with \`purser connect CLIENT --agent ${name}\`.`] : []),
    budget
      ? `It can spend ${budget.amount} ${budget.symbol} in all, within the policy's limits.`
      : "It can spend all that the policy's limits allow.",
    ...(seconds ? [`Its token ends ${timeOf(Date.now() + seconds * 1000)}.`] : []),
    ...warningLines(warnings),
  ])
}

async function list(_options: object, command: Command): Promise<void> {
  const { agents } = await withDaemon(homeOf(command), ({ wallet }) => wallet('agents', {}))
  const listed = agents.map((agent) => {
    const { tokenDigest: _, endsAtBlockTime: __, ...shown } = agent
    return { ...shown, state: stateOfAgent(agent, Date.now()) }
  })
  const rows = listed.map(({ name, addedAt, revokedAt, state, budget, endsAt, tools }) => [
    name,
    timeOf(addedAt),
    revokedAt ? `revoked ${timeOf(revokedAt)}` : state,
    budget ? `${budget.amount} ${budget.symbol}` : '',
    endsAt ? timeOf(endsAt) : '',
    tools?.join(',') ?? 'all',
  ])
  const builtIn = [DEFAULT_AGENT, dim('built in'), 'active', '', '', 'all']
  report(command, { agents: listed }, [
    ...table([builtIn, ...rows], ['NAME', 'ADDED', 'STATE', 'BUDGET', 'ENDS', 'TOOLS']),
    '',
    dim('`purser policy limits --agent NAME` shows all that one can spend.'),
  ])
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
  command.addHelpText(
    'after',
    examples(
      'agent add research --budget "5 USD" --for 1h --tools pay,x402',
      'agent list',
      'agent revoke research',
    ),
  )
  command
    .command('add <name>')
    .description('give an agent a name and a token of its own')
    .option(
      '--budget <total>',
      'all that it may ever spend, such as "5 USDT" or "5 USD"',
      readWith(parseBudget),
    )
    .option('--for <time>', 'end it after this long, such as 30m, 8h or 7d', readWith(parseDuration))
    .option('--tools <groups>', `give it only these: ${GROUP_NAMES.join(', ')}`, readWith(parseGroups))
    .option('--no-keep', 'only print the token, and leave no copy in the home')
    .action(add)
  command.command('list').description('list the agents').action(list)
  command.command('revoke <name>').description("end an agent's token at once").action(revoke)
}
export default define
