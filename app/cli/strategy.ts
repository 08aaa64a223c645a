import { basename } from 'node:path'
import type { Command } from 'commander'
import type { Sealed } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import { caller } from '../../shared/messages/api.ts'
import type { OwnerAction } from '../../shared/messages/owner-action.ts'
import { type Chain, KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { formatDollars } from '../../shared/money/dollars.ts'
import { describeChanges } from '../../shared/policy/diff.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { nameOf } from '../../shared/strategy/activation.ts'
import {
  isEdited,
  type ListedStrategy,
  type Plan,
  type Source,
  type Step,
  strategyApi,
} from '../../shared/strategy/api.ts'
import { allowLending, withoutOwnLimit } from '../../shared/strategy/lending-limit.ts'
import { parseStrategy } from '../../shared/strategy/parse.ts'
import { review } from '../../shared/strategy/review.ts'
import { quote } from '../../shared/wording/text.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { readSealed } from '../home/drafts.ts'
import { readText } from '../home/home.ts'
import type { Amendment } from '../owner/remember.ts'
import { changeLines } from './change-list.ts'
import { type Define, examples, homeOf, usage } from './command.ts'
import { withDaemon, withWallet } from './daemon.ts'
import { bold, dim, green, indent, type Line, red, report, table, timeOf, yellow } from './output.ts'
import { confirm, preview } from './prompt.ts'

/** A limit for lending that is sealed as a strategy is activated. */
type Lending = { base: Sealed; amend: Amendment }

const STATUS: Record<Step['status'], Line> = {
  ready: green('will do'),
  ask: yellow('will ask'),
  held: red('held'),
  idle: dim('idle'),
}

const callsOf = ({ link }: DaemonCalls) => caller(strategyApi, link.request)
const chainsOf = async ({ wallet }: DaemonCalls): Promise<Chain[]> =>
  (await wallet('sealed', {})).sealed?.settings.chains ?? []

/** What has a slash is a path. So is what ends in .md, if there is such a file here. */
function fromFile(given: string): Source | undefined {
  const isPath = /[/\\]/.test(given)
  const text = isPath || /\.md$/i.test(given) ? readText(given) : undefined
  if (text !== undefined) return { name: nameOf(basename(given)), text }
  if (isPath) throw new PurserError('not_found', `There is no file ${quote(given, 300)}.`, 'Check its path.')
  return undefined
}

function sourceOf({ name, draft, activated, problem }: ListedStrategy): Source {
  const text = draft ?? activated?.text
  if (problem === undefined && text !== undefined) return { name, text }
  throw new PurserError(
    'invalid_strategy',
    `${quote(name)} cannot be read. ${problem}`,
    'See `purser strategy list`.',
  )
}

async function find(daemon: DaemonCalls, given: string): Promise<Source> {
  const file = fromFile(given)
  if (file) return file
  const name = nameOf(given)
  const found = (await callsOf(daemon)('strategy/list', {})).strategies.find((each) => each.name === name)
  if (found) return sourceOf(found)
  throw new PurserError(
    'not_found',
    `There is no strategy ${quote(name)}.`,
    'See `purser strategy list`, or give the path of a file.',
  )
}

function rowOf(entry: ListedStrategy): Line[] {
  const { name, state, activated, problem } = entry
  const edit = isEdited(entry) ? 'The file has changed since, and is a draft until you activate it.' : ''
  return [
    name,
    state === 'active' ? green(state) : dim(state),
    activated ? timeOf(activated.activatedAt) : '',
    activated?.expiresAt ? timeOf(activated.expiresAt) : '',
    yellow(problem ?? edit),
  ]
}

async function list(_options: object, command: Command): Promise<void> {
  const home = homeOf(command)
  const { strategies } = await withDaemon(home, (daemon) => callsOf(daemon)('strategy/list', {}))
  const brief = strategies.map((entry) => {
    const { name, state, problem, activated } = entry
    return {
      name,
      state,
      edited: isEdited(entry),
      problem,
      activatedAt: activated?.activatedAt,
      expiresAt: activated?.expiresAt,
    }
  })
  const none = [`There are no strategies. Write one as a .md file in strategies/ in ${home.dir}.`]
  report(
    command,
    { strategies: brief },
    brief.length > 0 ? table(strategies.map(rowOf), ['NAME', 'STATE', 'ACTIVATED', 'EXPIRES', '']) : none,
  )
}

async function check(given: string | undefined, _options: object, command: Command): Promise<void> {
  const home = homeOf(command)
  const file = given === undefined || isPaired(home) ? undefined : fromFile(given)
  const { sources, chains } = file
    ? { sources: [file], chains: readSealed(home)?.settings.chains ?? KNOWN_CHAINS }
    : await withDaemon(home, async (daemon) => ({
        sources:
          given === undefined
            ? (await callsOf(daemon)('strategy/list', {})).strategies.map(sourceOf)
            : [await find(daemon, given)],
        chains: await chainsOf(daemon),
      }))
  const strategies = sources.map(({ name, text }) => ({ name, rules: parseStrategy(name, text, chains) }))
  const lines = strategies.map(({ name }) => green(`${name} is valid.`))
  report(
    command,
    { valid: true, strategies },
    lines.length > 0 ? lines : ['There are no strategies to check.'],
  )
}

function planLines({ allocations, steps }: Plan): Line[] {
  if (steps.length === 0) return ['No active strategy has front matter for the autopilot to act on.']
  return [
    ...allocations.flatMap(({ strategy, chain, shares }) => [
      bold(`${strategy} on ${chain}`),
      ...indent(
        table(
          shares.map(({ symbol, target, actual, usd }) => [
            symbol,
            `${target}%`,
            `${actual.toFixed(1)}%`,
            formatDollars(String(usd)),
          ]),
          ['ASSET', 'TARGET', 'ACTUAL', 'VALUE'],
        ),
      ),
      '',
    ]),
    ...table(
      steps.flatMap(({ strategy, status, summary, why }) => [
        [STATUS[status], [summary, dim(` (${strategy})`)]],
        ['', dim(why)],
      ]),
    ),
  ]
}

async function plan(given: string | undefined, _options: object, command: Command): Promise<void> {
  const result = await withWallet(homeOf(command), async (daemon) =>
    callsOf(daemon)('strategy/plan', { draft: given === undefined ? undefined : await find(daemon, given) }),
  )
  report(command, result, planLines(result))
}

async function sign(command: Command, action: OwnerAction, shown?: Line[], lending?: Lending): Promise<void> {
  const [{ secretsOf }, { asOwner }, { act, seal }, { amendDraft, amended }] = await Promise.all([
    import('./secrets.ts'),
    import('../owner/session.ts'),
    import('../owner/actions.ts'),
    import('../owner/remember.ts'),
  ])
  const home = homeOf(command)
  const secrets = secretsOf(command)
  const draft = lending && amended(lending.base, lending.amend)
  if (shown) {
    const changes = draft ? describeChanges(lending.base, draft) : []
    preview(command, [...shown, ...(draft ? [bold('The policy changes:'), ...changeLines(changes)] : [])])
    await confirm(command, 'Activate it?')
  }
  await asOwner(home, await secrets.owner(), async (owner) => {
    if (draft) await seal(owner, draft, lending.base)
    if (lending && !isPaired(home)) await amendDraft(home, lending.base, lending.amend)
    await act(owner, action)
  })
}

async function activate(given: string, { lendUpTo }: { lendUpTo?: string }, command: Command): Promise<void> {
  const { activation, powers, rules, base } = await withDaemon(homeOf(command), async (daemon) => {
    const { sealed } = await daemon.wallet('sealed', {})
    if (!sealed) throw notInitialized()
    return {
      base: sealed,
      ...(await review(await find(daemon, given), sealed.settings.chains, callsOf(daemon))),
    }
  })
  const markets = withoutOwnLimit(rules.lend, base.policy)
  if (lendUpTo !== undefined && new Set(markets.map(({ symbol }) => symbol)).size !== 1) {
    const message = '--lend-up-to is for a strategy that lends one asset, which has no lending limit yet.'
    throw usage(message, 'Set limits with `action: yield` in policy.yaml.')
  }
  const amend = (text: string): string =>
    markets.reduce((edited, market) => allowLending(edited, market, lendUpTo ?? ''), text)
  const lending = lendUpTo === undefined ? undefined : { base, amend }
  const { name, text, expiresAt, attachments } = activation
  await sign(
    command,
    { type: 'activate-strategy', strategy: activation },
    [
      bold('Agents will be told to follow this text:'),
      ...indent(text.replaceAll('\t', '    ').trimEnd().split(/\r?\n/), '│ '),
      '',
      bold(
        powers.length > 0
          ? 'Within the policy, the autopilot will:'
          : 'The autopilot has nothing to do for it.',
      ),
      ...indent(powers, '- '),
    ],
    lending,
  )
  report(command, { activated: name, expiresAt, attachments, powers }, [
    green(`${name} is active. See \`purser strategy plan\`.`),
    ...(markets.length > 0 && !lending
      ? [
          yellow(
            'Its lending counts against the limits for payments. For a limit of its own, activate it with --lend-up-to AMOUNT.',
          ),
        ]
      : []),
  ])
}

async function deactivate(given: string, _options: object, command: Command): Promise<void> {
  const name = nameOf(given)
  await sign(command, { type: 'deactivate-strategy', name })
  report(command, { deactivated: name }, [
    green(`${name} is no longer active. What it lent or bought stays where it is.`),
  ])
}

async function deleteDraft(given: string, _options: object, command: Command): Promise<void> {
  const name = nameOf(given)
  await confirm(command, `Delete the draft of ${name}? It cannot be brought back.`)
  await withDaemon(homeOf(command), (daemon) => callsOf(daemon)('strategy/delete', { name }))
  report(command, { deleted: name }, [green(`The draft of ${name} is deleted.`)])
}

const define: Define = (command) => {
  const which = "a name in the home's strategies/, or the path of a file"
  command.addHelpText(
    'after',
    examples('strategy plan ./balanced.md', 'strategy activate balanced', 'strategy plan'),
  )
  command.command('list').description('list the drafts and the active strategies').action(list)
  command
    .command('check')
    .description('look for errors in one strategy, or in all')
    .argument('[strategy]', which)
    .action(check)
  command
    .command('plan')
    .description('show what the autopilot would do now, and why')
    .argument('[strategy]', `a draft to plan as if it were active: ${which}`)
    .action(plan)
  command
    .command('activate')
    .description('review a strategy, and put that exact text in force')
    .argument('<strategy>', which)
    .option('--lend-up-to <amount>', 'also seal a daily limit for its lending, apart from payments')
    .action(activate)
  command.command('deactivate <name>').description('end a strategy').action(deactivate)
  command.command('delete <name>').description('delete a draft; a text in force stays so').action(deleteDraft)
}
export default define
