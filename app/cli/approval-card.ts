import type { Approval } from '../../shared/messages/approval.ts'
import type { Evidence, Near, Source } from '../../shared/messages/origin.ts'
import { formatDollars } from '../../shared/money/dollars.ts'
import type { Action, Money, Proposal, Violation } from '../../shared/money/proposal.ts'
import { describeAllowed } from '../../shared/policy/allowance.ts'
import { describeLikeness, describeReason, findingsOf } from '../../shared/wording/origin.ts'
import {
  describeRepeat,
  detailsOf,
  feeBound,
  REPEAT,
  stateOf,
  type Tone,
} from '../../shared/wording/proposal.ts'
import { adviceOn, titleOf } from '../../shared/wording/rules.ts'
import { oneLine, spelled, visible, withoutGaps } from '../../shared/wording/text.ts'
import { batchLines } from './batch-card.ts'
import { bold, count, dim, fields, green, indent, inverse, type Line, red, timeOf, yellow } from './output.ts'

const QUOTE_MARGIN = 10
/** How much is shown of a reason or an excerpt, and in a list of a call's arguments. */
const QUOTED_LINES = 12
const LISTED_LINES = 40
const MAX_MESSAGE_LENGTH = 600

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
export function quoted(text: string, maxLines = Number.POSITIVE_INFINITY, rest = '--json has them'): Line[] {
  const lines = text.split(/\r?\n/).map(visible).flatMap(folded)
  const cut = lines.length - maxLines
  return [
    ...indent(lines.slice(0, maxLines), '  | '),
    ...(cut > 0 ? [yellow(`  … and ${count(cut, 'more line')}: ${rest}.`)] : []),
  ]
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
  const heading = red(oneLine(describeLikeness(near)))
  const comparable = value !== undefined && value.toLowerCase() !== near.value.toLowerCase()
  return comparable ? [heading, ...differenceLines(value, near)] : [heading]
}

export function violationLines(violations: readonly Violation[], recipient?: string): Line[] {
  return violations.flatMap(({ rule, message, decision, near }) => [
    [
      decision === 'block' ? red('x ') : yellow('! '),
      titleOf(rule) ? bold(`${titleOf(rule)}: `) : '',
      oneLine(message, MAX_MESSAGE_LENGTH),
      dim(` [${rule}]`),
    ],
    ...indent(near ? nearLines(near, recipient) : []),
  ])
}

function sourceLines({ server, tool, at, entry, excerpt }: Source): Line[] {
  const place = `${oneLine(server)}'s ${oneLine(tool)} at ${timeOf(at)}${entry ? `, ledger entry ${entry}` : ''}`
  return [`  Read from ${place}:`, ...quoted(excerpt, QUOTED_LINES)]
}

/** Where a call's values came from. With `recipient`, its differences from a lookalike are marked. */
export function evidenceLines(
  decision: { evidence?: Evidence; action?: Action },
  recipient?: string,
): Line[] {
  return findingsOf(decision).flatMap(({ sentence, label, source, origins }) => [
    label === 'untrusted' ? yellow(oneLine(sentence)) : oneLine(sentence),
    ...(source ? sourceLines(source) : []),
    ...indent(
      origins.flatMap(([name, { near }]) =>
        near.flatMap((each) => nearLines(each, name === 'to' ? recipient : undefined)),
      ),
    ),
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
  const { to, toName, fee, receive } = action
  return [
    [action.spends ? 'Leaves' : 'Amount', bold(money(action))],
    ['Arrives', receive && `at least ${money(receive)} on ${receive.chain}`],
    ['Chain', action.chain],
    ['To', to && [bold(to), toName ? `  ${toName}` : '']],
    ['', to && historyOf(action)],
    ['Fee', fee && `${feeBound(action)} ${money(fee)}`],
    ...detailsOf(action),
  ]
}

export function section(heading: string, lines: Line[]): Line[] {
  return lines.length === 0 ? [] : ['', dim(heading), ...lines]
}

export const reasonLines = ({
  reason,
  ...asked
}: {
  reason?: string
  action?: Action
  agent?: string
}): Line[] => section(describeReason(asked), reason ? quoted(withoutGaps(reason), QUOTED_LINES) : [])

/** A definition, with a sign before each line that the other lacks. */
function marked(definition: string, other: string, sign: string): string {
  const kept = new Set(other.split('\n'))
  return definition.replace(/[^\n]+/g, (line) => `${kept.has(line) ? ' ' : sign} ${line}`)
}

/**
 * All that the owner needs in order to answer. Before an answer, nothing that it covers is cut short.
 * In a list, arguments and definitions are.
 */
export function approvalLines(approval: Approval, { inList = false } = {}): Line[] {
  const { id, agent, summary, action, call, change, recipient, expiresAt } = approval
  const tool = call ?? change
  const covered = (text: string): Line[] =>
    inList ? quoted(text, LISTED_LINES, `\`purser approve ${id}\` shows them before it asks`) : quoted(text)
  return [
    bold(oneLine(`${agent} asks: ${summary}`)),
    ...indent([
      ...fields([
        ['ID', id],
        ...(action ? actionFields(action) : []),
        ['Tool', tool && oneLine(`${tool.tool} on ${tool.server}`)],
        ['To', action ? undefined : recipient && bold(oneLine(spelled(recipient)))],
        [
          'Or allow',
          call?.lasting &&
            `${describeAllowed(call)}, with ${call.lasting.map((each) => `--${each}`).join(' or ')}`,
        ],
        ['Asked', timeOf(approval.createdAt)],
        ['Expires', expiresAt === undefined ? undefined : timeOf(expiresAt)],
      ]),
      ...section('Payments', approval.rows ? indent(batchLines(approval.rows)) : []),
      ...(approval.rows ?? []).flatMap((row, at) =>
        section(
          `Payment ${at + 1}`,
          row.violations.length > 0
            ? indent([...violationLines(row.violations, row.action.to), ...evidenceLines(row, row.action.to)])
            : [],
        ),
      ),
      ...section('Arguments', call ? covered(JSON.stringify(call.args ?? {}, null, 2)) : []),
      ...section('Before', change ? covered(marked(change.before, change.after, '-')) : []),
      ...section('Now', change ? covered(marked(change.after, change.before, '+')) : []),
      ...section('Why you are asked', indent(violationLines(approval.violations, recipient))),
      ...section('Where it came from', indent(evidenceLines(approval, recipient))),
      ...reasonLines(approval),
    ]),
  ]
}

/** What an answer covers, in one line for the question itself: whatever is above it may have scrolled away. */
export function restated({ summary, action, recipient }: Approval): string {
  if (action?.to && action.sink?.endsWith('transfer')) {
    const { to, toName, chain } = action
    return visible(`Pay ${money(action)} to ${to}${toName ? ` (${oneLine(toName, 60)})` : ''} on ${chain}`)
  }
  const line = oneLine(summary)
  return spelled(recipient && !line.includes(recipient) ? `${line}, to ${oneLine(recipient)}` : line)
}

export function proposalLines(proposal: Proposal): Line[] {
  const { id, status, action, violations, txHash, feePaid, received, note, duplicate } = proposal
  const { label, tone } = duplicate ? REPEAT : stateOf(proposal)
  return [
    [COLOURS[tone](label), `: ${oneLine(action.summary)}`],
    ...indent([
      ...(duplicate ? [describeRepeat(proposal, '--idempotency-key')] : []),
      ...fields([
        ['ID', id],
        ['To', action.to],
        ['Transaction', txHash],
        ['Arrived', received && `${money(received)} on ${received.chain}`],
        [
          'Fee',
          feePaid ? money(feePaid) : txHash && action.fee && `${feeBound(action)} ${money(action.fee)}`,
        ],
        ['Note', note ? oneLine(note, MAX_MESSAGE_LENGTH) : proposal.stage && stateOf(proposal).meaning],
      ]),
      ...(proposal.payments ? batchLines(proposal.payments) : []),
      ...(txHash ? [] : violationLines(violations, action.to)),
      ...(status === 'rejected' ? adviceOn(violations) : []),
    ]),
  ]
}
