import type { Approval } from '../../shared/messages/approval.ts'
import type { Evidence, Near, Origin } from '../../shared/messages/origin.ts'
import { formatDollars } from '../../shared/money/dollars.ts'
import type { Action, Money, Proposal, Violation } from '../../shared/money/proposal.ts'
import { describeLikeness, describeOrigin } from '../../shared/wording/origin.ts'
import { describeRepeat, REPEAT, stateOf, type Tone } from '../../shared/wording/proposal.ts'
import { adviceOn, titleOf } from '../../shared/wording/rules.ts'
import { visible } from '../../shared/wording/text.ts'
import { bold, dim, fields, green, indent, inverse, type Line, red, timeOf, yellow } from './output.ts'

const QUOTE_MARGIN = 10

const COLOURS: Record<Tone, typeof bold> = { good: green, info: green, warn: yellow, bad: red }

function money({ amount, symbol, usd }: Money): string {
  return `${amount} ${symbol}${usd === undefined ? '' : ` (${formatDollars(usd)})`}`
}

function folded(line: string): string[] {
  const room = Math.max(
    20,
    Math.min(process.stdout.columns || process.stderr.columns || 80, 100) - QUOTE_MARGIN,
  )
  // From U+1100 on, a character may take two columns.
  const width = /[\u1100-\u2000\u2030-\u{10ffff}]/u.test(line) ? room >> 1 : room
  return line.match(new RegExp(`.{1,${width}}(?: |$)|.{1,${width}}`, 'gu')) ?? ['']
}

/** Someone else's text, folded and behind a bar, so that none of its lines can pass for Purser's. */
function quoted(text: string): Line[] {
  return indent(text.split(/\r?\n/).map(visible).flatMap(folded), '  | ')
}

/** A value above the known one that it resembles, with each character that differs marked. */
function differenceLines(value: string, near: Near): Line[] {
  const known = [...near.value.toLowerCase()]
  const characters = [...value].map((text, at) => ({ text, differs: text.toLowerCase() !== known[at] }))
  return fields([
    ['Known', near.name ? `${near.value}  ${near.name}` : near.value],
    ['This', characters.map(({ text, differs }) => (differs ? inverse(text) : text))],
    ['', red(characters.map(({ differs }) => (differs ? '^' : ' ')).join(''))],
  ])
}

function nearLines(near: Near, value?: string): Line[] {
  const heading = red(describeLikeness(near))
  const comparable = value !== undefined && value.toLowerCase() !== near.value.toLowerCase()
  return comparable ? [heading, ...differenceLines(value, near)] : [heading]
}

export function violationLines(violations: readonly Violation[], recipient?: string): Line[] {
  return violations.flatMap(({ rule, message, decision, near }) => [
    [
      decision === 'block' ? red('x ') : yellow('! '),
      titleOf(rule) ? bold(`${titleOf(rule)}: `) : '',
      message,
      dim(` [${rule}]`),
    ],
    ...indent(near ? nearLines(near, recipient) : []),
  ])
}

function sourceLines(names: string[], { label, source }: Origin): Line[] {
  const heading = describeOrigin(names, label)
  const lines: Line[] = [label === 'untrusted' ? yellow(heading) : heading]
  if (!source) return lines
  const entry = source.entry ? `, ledger entry ${source.entry}` : ''
  return [
    ...lines,
    `  Read from ${source.server}'s ${source.tool} at ${timeOf(source.at)}${entry}:`,
    ...quoted(source.excerpt),
  ]
}

/** Where a call's values came from. With `recipient`, its differences from a lookalike are marked. */
export function evidenceLines(evidence: Evidence | undefined, recipient?: string): Line[] {
  const groups = new Map<string, { origin: Origin; names: string[]; likenesses: Line[] }>()
  for (const [name, origin] of Object.entries(evidence?.origins ?? {})) {
    const { label, near, source } = origin
    if (name !== 'to' && label === 'unknown' && near.length === 0) continue
    const key = JSON.stringify([label, source ?? name])
    const group = groups.get(key) ?? { origin, names: [], likenesses: [] }
    group.names.push(name)
    group.likenesses.push(...near.flatMap((each) => nearLines(each, name === 'to' ? recipient : undefined)))
    groups.set(key, group)
  }
  return [...groups.values()].flatMap(({ origin, names, likenesses }) => [
    ...sourceLines(names, origin),
    ...indent(likenesses),
  ])
}

function historyOf({ toName, toPaidBefore, toIsContract }: Action): Line {
  const facts = [
    toName ? 'on your lists' : 'has no name on your lists',
    toPaidBefore ? 'paid before' : 'never paid before',
  ]
  return [facts.join(', '), toIsContract ? yellow(', a contract') : '']
}

export function actionFields(action: Action): [string, Line | undefined][] {
  const { to, toName, fee, receive, details = {} } = action
  return [
    [action.spends ? 'Leaves' : 'Amount', bold(money(action))],
    ['Arrives', receive && `at least ${money(receive)} on ${receive.chain}`],
    ['Chain', action.chain],
    ['To', to && [bold(to), toName ? `  ${toName}` : '']],
    ['', to && historyOf(action)],
    ['Fee', fee && `at most ${money(fee)}`],
    ...Object.entries(details),
  ]
}

function section(heading: string, lines: Line[]): Line[] {
  return lines.length === 0 ? [] : ['', dim(heading), ...lines]
}

function changeLines({ before, after }: NonNullable<Approval['change']>): Line[] {
  const [was, now] = [before.split('\n'), after.split('\n')]
  const [old, fresh] = [new Set(was), new Set(now)]
  return [
    ...section('Before', indent(was.map((line) => (fresh.has(line) ? `  ${line}` : red(`- ${line}`))))),
    ...section('Now', indent(now.map((line) => (old.has(line) ? `  ${line}` : green(`+ ${line}`))))),
  ]
}

/** All that the owner needs in order to answer. Nothing that the answer covers is cut short. */
export function approvalLines(approval: Approval): Line[] {
  const { id, agent, summary, action, call, change, recipient, reason, expiresAt } = approval
  const tool = call ?? change
  return [
    bold(`${agent} asks: ${summary}`),
    ...indent([
      ...fields([
        ['ID', id],
        ...(action ? actionFields(action) : []),
        ['Tool', tool && `${tool.tool} on ${tool.server}`],
        ['To', action ? undefined : recipient && bold(recipient)],
        ['Asked', timeOf(approval.createdAt)],
        ['Expires', expiresAt === undefined ? undefined : timeOf(expiresAt)],
      ]),
      ...section('Arguments', call ? quoted(JSON.stringify(call.args ?? {}, null, 2)) : []),
      ...(change ? changeLines(change) : []),
      ...section('Why you are asked', indent(violationLines(approval.violations, recipient))),
      ...section('Where it came from', indent(evidenceLines(approval.evidence, recipient))),
      ...section("The agent's own words, which nothing has checked", reason ? quoted(reason) : []),
    ]),
  ]
}

export function proposalLines(proposal: Proposal): Line[] {
  const { id, status, action, violations, txHash, feePaid, received, note, duplicate } = proposal
  const { label, tone } = duplicate ? REPEAT : stateOf(proposal)
  return [
    [COLOURS[tone](label), `: ${action.summary}`],
    ...indent([
      ...(duplicate ? [describeRepeat(proposal, '--idempotency-key')] : []),
      ...fields([
        ['ID', id],
        ['To', action.to],
        ['Transaction', txHash],
        ['Arrived', received && `${money(received)} on ${received.chain}`],
        ['Fee', feePaid ? money(feePaid) : txHash && action.fee && `at most ${money(action.fee)}`],
        ['Note', note],
      ]),
      ...(txHash ? [] : violationLines(violations, action.to)),
      ...(status === 'rejected' ? adviceOn(violations) : []),
    ]),
  ]
}
