import type { Command } from 'commander'
import * as v from 'valibot'
import type { Draft, Sealed } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import { type ChangedDecision, PolicyStatus } from '../../shared/messages/wallet-api.ts'
import { describeChanges } from '../../shared/policy/diff.ts'
import { Limit, type LimitStatus } from '../../shared/policy/document.ts'
import { namesAgents } from '../../shared/policy/ineffective.ts'
import { replay } from '../../shared/policy/replay.ts'
import { TASK_BUDGET, TASK_END } from '../../shared/policy/task.ts'
import { warningsOf } from '../../shared/policy/warnings.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { describeLimit, unjudgedNote } from '../../shared/wording/policy.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { readDraft, readSealed } from '../home/drafts.ts'
import { type Home, readText } from '../home/home.ts'
import { ledgerPages } from '../owner/ledger-export.ts'
import { violationLines } from './approval-card.ts'
import { asAgent } from './as-agent.ts'
import { changeLines, warningLines } from './change-list.ts'
import { type Define, examples, globalsOf, homeOf, wholeNumber } from './command.ts'
import { withDaemon } from './daemon.ts'
import {
  bold,
  count,
  dim,
  green,
  indent,
  type Line,
  remark,
  report,
  table,
  timeOf,
  yellow,
} from './output.ts'
import { confirm, preview } from './prompt.ts'
import { withAgentOptions } from './remote.ts'

/** Reads the draft that would replace `sealed`. The daemon is asked for the agents only if the draft names one. */
async function draftOf(
  home: Home,
  file: string | undefined,
  sealed?: Sealed,
): Promise<{ draft: Draft; warnings: string[] }> {
  // A paired device has no config.json of the wallet's, so the sealed settings stay.
  const settings = isPaired(home) ? sealed?.settings : undefined
  const text = file === undefined ? undefined : readText(file)
  if (file !== undefined && text === undefined)
    throw new PurserError('invalid_policy', `There is no file ${file}.`, 'Check its path.')
  const draft = await readDraft(home, text, settings, { sealed })
  if (!sealed || !namesAgents(draft.policy)) return { draft, warnings: warningsOf(draft) }
  const added = await withDaemon(home, ({ wallet }) => wallet('agents', {}))
  const agents = added.agents.map(({ name }) => name)
  await readDraft(home, draft.text, draft.settings, { sealed, agents })
  return { draft, warnings: warningsOf(draft, agents) }
}

const lastSealed = async (home: Home): Promise<Sealed | undefined> =>
  isPaired(home) ? sealedOf(home) : readSealed(home)

async function sealedOf(home: Home, version?: number): Promise<Sealed> {
  const { sealed } = await withDaemon(home, ({ wallet }) => wallet('sealed', { version }))
  if (sealed) return sealed
  if (version === undefined) throw notInitialized()
  throw new PurserError('not_found', `There is no policy version ${version}.`, 'See `purser policy history`.')
}

async function check(file: string | undefined, _options: object, command: Command): Promise<void> {
  const home = homeOf(command)
  const sealed = await lastSealed(home)
  const { draft, warnings } = await draftOf(home, file, sealed)
  const changes = sealed ? describeChanges(sealed, draft) : []
  report(command, { valid: true, changes, warnings }, [
    green(`${file ?? home.policy} is valid.`),
    ...(changes.length > 0 ? [`It differs from version ${sealed?.version}, which is in force:`] : []),
    ...changeLines(changes),
    ...warningLines(warnings),
  ])
}

async function show(version: number | undefined, _options: object, command: Command): Promise<void> {
  const sealed = await sealedOf(homeOf(command), version)
  if (!globalsOf(command).json)
    remark([dim(`# Version ${sealed.version}, sealed ${timeOf(sealed.sealedAt)}`)])
  // A tab would be spelt out, and the output is meant to be saved as policy.yaml.
  report(command, sealed, sealed.text.replaceAll('\t', ' ').trimEnd().split(/\r?\n/))
}

function limitRow(status: LimitStatus): Line[] {
  if (status.type === TASK_END) return ["the agent's end", timeOf(Number(status.endsAt)), '', '']
  const { spent, remaining, sharedWith: _, remainingSeconds, open, default: isDefault, ...limit } = status
  const { name, value } =
    limit.type === TASK_BUDGET
      ? { name: "the agent's own budget", value: `${limit.amount} ${limit.symbol}` }
      : describeLimit(v.parse(Limit, limit))
  const wait = remainingSeconds ? `${remainingSeconds} s to wait` : ''
  return [
    name,
    [value, dim(isDefault ? ' (default)' : '')],
    spent ?? '',
    bold(remaining ?? (open === false ? 'closed now' : wait)),
  ]
}

async function limits(_options: object, command: Command): Promise<void> {
  const status = await asAgent(command, (tool) => tool('policy_status', {}, PolicyStatus))
  report(command, status, table(status.limits.map(limitRow), ['LIMIT', 'SET TO', 'USED', 'LEFT']))
}

/** Shows what a draft changes, and seals it. `whenSealed` runs before anything is reported. */
async function review(
  command: Command,
  base: Sealed,
  { draft, warnings }: Awaited<ReturnType<typeof draftOf>>,
  { acceptRisk, whenSealed }: { acceptRisk?: true; whenSealed?(): Promise<void> },
): Promise<void> {
  const home = homeOf(command)
  const changes = describeChanges(base, draft)
  if (changes.length === 0)
    return report(command, { version: base.version, changes, warnings }, [
      `Nothing has changed since version ${base.version}.`,
      ...warningLines(warnings),
    ])

  const [{ secretsOf }, { asOwner }, { seal }] = await Promise.all([
    import('./secrets.ts'),
    import('../owner/session.ts'),
    import('../owner/actions.ts'),
  ])
  const secrets = secretsOf(command)
  preview(command, [
    `Changes to version ${base.version}:`,
    ...changeLines(changes),
    ...warningLines(warnings),
  ])
  await confirm(command, 'Seal them?')
  const version = await asOwner(home, await secrets.owner(), (owner) => seal(owner, draft, base, acceptRisk))
  await whenSealed?.()
  report(command, { version, changes, warnings }, [green(`Version ${version} is sealed and in force.`)])
}

async function apply(options: { acceptRisk?: true }, command: Command): Promise<void> {
  const home = homeOf(command)
  const base = await sealedOf(home)
  return review(command, base, await draftOf(home, undefined, base), options)
}

async function upgrade(_options: object, command: Command): Promise<void> {
  const [{ outdatedTemplateOf, withCurrentRules }, { amendDraft, amended }] = await Promise.all([
    import('../../shared/policy/upgrade.ts'),
    import('../owner/remember.ts'),
  ])
  const home = homeOf(command)
  const base = await sealedOf(home)
  const template = outdatedTemplateOf(base.policy)
  const amend = (text: string): string => (template ? withCurrentRules(text, template) : text)
  const whenSealed = async () => (isPaired(home) ? undefined : amendDraft(home, base, amend))
  return review(command, base, { draft: amended(base, amend), warnings: [] }, { whenSealed })
}

async function replayDraft(
  file: string | undefined,
  { all }: { all?: true },
  command: Command,
): Promise<void> {
  const home = homeOf(command)
  const { draft } = await draftOf(home, file, await lastSealed(home))
  const changes: ChangedDecision[] = []
  let unjudged = 0
  await withDaemon(home, async ({ call, wallet }) => {
    const inForce = all ? undefined : (await wallet('sealed', {})).sealed
    async function* entries() {
      for await (const page of ledgerPages((range) => call('purser/ledger', range))) yield* page
    }
    for await (const change of replay(draft, entries(), inForce, () => unjudged++)) changes.push(change)
  })
  report(command, { changes, unjudged }, [
    ...changes.flatMap(({ id, at, summary, was, now, violations }): Line[] => [
      [dim(`${timeOf(at)}  ${id}  `), summary],
      ...indent([bold(`was ${was}, would be ${now}`), ...violationLines(violations)]),
    ]),
    `${count(changes.length, 'past decision')} would change.`,
    ...(unjudged > 0 ? [yellow(unjudgedNote(unjudged))] : []),
  ])
}

async function history({ limit }: { limit: number }, command: Command): Promise<void> {
  const result = await withDaemon(homeOf(command), ({ wallet }) => wallet('policyHistory', { limit }))
  const rows = result.versions.map(({ version, sealedAt }, at) => [
    String(version),
    timeOf(sealedAt),
    at === 0 ? green('in force') : '',
  ])
  report(command, result, table(rows, ['VERSION', 'SEALED']))
}

const define: Define = (command) => {
  const file = ['[file]', "a policy file (default: the home's policy.yaml)"] as const
  command.addHelpText(
    'after',
    examples('policy check', 'policy apply', 'policy replay stricter.yaml', 'policy show 2'),
  )
  command
    .command('check')
    .description('look for errors in a policy and in config.json')
    .argument(...file)
    .action(check)
  command
    .command('show')
    .description('print the sealed policy')
    .argument('[version]', 'an earlier version', wholeNumber(Number.MAX_SAFE_INTEGER))
    .action(show)
  withAgentOptions(command.command('limits'))
    .description('show how much of each limit is left')
    .action(limits)
  command
    .command('apply')
    .description('show what the drafts change, and seal them')
    .option('--accept-risk', 'seal a new contact though it looks like a known address')
    .action(apply)
  command
    .command('upgrade')
    .description("show this release's rules for other servers, and seal them")
    .action(upgrade)
  command
    .command('replay')
    .description('list past decisions that a policy would change')
    .argument(...file)
    .option('--all', 'also those that the policy in force already decides that way')
    .action(replayDraft)
  command
    .command('history')
    .description('list the sealed versions')
    .option('--limit <number>', 'how many of the latest', wholeNumber(1000), 50)
    .action(history)
}
export default define
