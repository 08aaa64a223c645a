// The text of a card. A phone wraps lines where it likes, so others' words are marked by «these», not by a margin.

import type { Approval } from '../../shared/messages/approval.ts'
import type { Near } from '../../shared/messages/origin.ts'
import { totalsOf } from '../../shared/money/batch.ts'
import { formatDollars } from '../../shared/money/dollars.ts'
import type { Action, Money, Proposal } from '../../shared/money/proposal.ts'
import { describeLikeness, describeReason, findingsOf } from '../../shared/wording/origin.ts'
import { detailsOf, feeBound, stateOf } from '../../shared/wording/proposal.ts'
import { titleOf } from '../../shared/wording/rules.ts'
import { oneLine, spelled, visible } from '../../shared/wording/text.ts'
import type { Card } from './cards.ts'

/** Through Firebase, ntfy cuts a message that is over 4,000 bytes with its buttons. Telegram takes 4,096 characters. */
const PAGE_BYTES = 2600
const MAX_PAGES = 4
/** Spelled out, a character takes up to nine bytes, and no line may outgrow a page. */
const MAX_CHARACTERS = 250
const PIECE = new RegExp(`.{1,${MAX_CHARACTERS}}`, 'gsu')

const unmarked = (text: string): string =>
  text.replace(/[«»\p{Cs}]/gu, (found) => `\\u{${found.charCodeAt(0).toString(16)}}`)

/** Phones make a link of anything that looks like a host. */
const unlinked = (text: string): string => text.replace(/:\/\/|(?<=[\p{L}\d])\.(?=\p{L}{2})/gu, '[$&]')

/** Purser's own sentence, which may hold a name or a value from outside. */
const own = (text: string): string => unmarked(unlinked(visible(oneLine(text, MAX_CHARACTERS))))
const quoted = (text: string): string => `«${own(text)}»`

/** A value that the answer covers: whole but for runs of spaces. What is cut here makes the card too long anyway. */
const exactly = (text: string): string[] =>
  (oneLine(text, PAGE_BYTES * MAX_PAGES).match(PIECE) ?? []).map((piece) => `«${unmarked(spelled(piece))}»`)

const section = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? ['', `${heading}:`, ...lines] : []

const money = ({ amount, symbol, usd }: Money): string =>
  `${amount} ${symbol}${usd === undefined ? '' : ` (${formatDollars(usd)})`}`

function actionLines(action: Action): string[] {
  const { spends, chain, to, toName, toPaidBefore, toIsContract, receive, fee } = action
  const known = [
    toName ? `${own(toName)}, on your lists` : 'No name on your lists',
    toPaidBefore ? 'paid before' : 'never paid before',
    ...(toIsContract ? ['a contract'] : []),
  ]
  return [
    `${spends ? 'Leaves' : 'Amount'}: ${money(action)} on ${chain}`,
    ...(to ? [`To: ${to}`, known.join(', ')] : []),
    ...(receive ? [`Arrives: at least ${money(receive)} on ${receive.chain}`] : []),
    ...(fee ? [`Fee: ${feeBound(action)} ${money(fee)}`] : []),
    ...detailsOf(action).map(([label, value]) => `${label}: ${quoted(value)}`),
  ]
}

type Judged = Pick<Approval, 'violations' | 'evidence' | 'action'>
type Voice = typeof own

const likeness = (near: Near): string =>
  `! ${quoted(near.name ? `${describeLikeness(near)}, ${near.value}` : describeLikeness(near))}`

const reasonLines = ({ violations }: Judged, voice: Voice): string[] =>
  violations.flatMap(({ rule, message, near }) => [
    `- ${voice(`${titleOf(rule) ?? rule}: ${message}`)}`,
    ...(near ? [likeness(near)] : []),
  ])

/** The daemon reports all of this, so whatever it could have worded is quoted. */
const originLines = (judged: Judged, voice: Voice): string[] =>
  findingsOf(judged).flatMap(({ sentence, source, origins }) => [
    origins.every(([name]) => name === 'to' || name === 'amount') ? voice(sentence) : quoted(sentence),
    ...(source ? [`Read from ${quoted(`${source.tool} on ${source.server}`)}:`, quoted(source.excerpt)] : []),
    ...origins.flatMap(([, { near }]) => near.map(likeness)),
  ])

function batchLines(rows: NonNullable<Approval['rows']>): string[] {
  const sum = (sums: Money[]): string => totalsOf(sums).map(money).join(' and ')
  const actions = rows.map(({ action }) => action)
  return [
    `Total: ${sum(actions)}`,
    `Fees: ${feeBound(...actions)} ${sum(actions.flatMap(({ fee }) => fee ?? []))}`,
    '',
    ...rows.flatMap((row, at) => {
      const { amount, symbol, chain, to, toName } = row.action
      const name = toName ? own(toName) : 'no name on your lists'
      return [
        `${at + 1}. ${amount} ${symbol} on ${chain} to ${to} (${name})`,
        ...(row.violations.length > 0 ? [...reasonLines(row, own), ...originLines(row, own)] : []),
      ]
    }),
  ]
}

function proposalLines(approval: Approval): string[] {
  const { agent, summary, action, rows, reason } = approval
  const untraced = action?.to ? ['Purser has no record of where the agent got the address.'] : []
  const origins = originLines(approval, own)
  return [
    `${quoted(agent)} asks: ${own(summary)}`,
    ...(action ? actionLines(action) : []),
    ...(rows ? batchLines(rows) : []),
    ...section('Why you are asked', reasonLines(approval, own)),
    ...section('Where it came from', origins.length > 0 ? origins : untraced),
    ...section(describeReason(approval), reason ? [quoted(reason)] : []),
  ]
}

/** Every word of such a question is the daemon's. */
function gateLines(approval: Approval): string[] {
  const { agent, summary, recipient, call, change } = approval
  const tool = call ?? change
  return [
    'This is about a tool of another server. No answer to it moves money from the wallet.',
    `${quoted(agent)} asks: ${quoted(summary)}`,
    ...(tool ? [`Tool: ${quoted(`${tool.tool} on ${tool.server}`)}`] : []),
    ...section('To', exactly(recipient ?? '')),
    ...section('Arguments', call ? exactly(JSON.stringify(call.args ?? {})) : []),
    ...section('Before', exactly(change?.before ?? '')),
    ...section('Now', exactly(change?.after ?? '')),
    ...section('Why you are asked', reasonLines(approval, quoted)),
    ...section('Where it came from', originLines(approval, quoted)),
  ]
}

function paginate(lines: string[]): string[] {
  const pages: string[][] = []
  let room = 0
  for (const line of lines) {
    const size = Buffer.byteLength(line) + 1
    if (size > room && pages.push([]) > MAX_PAGES) break
    room = (size > room ? PAGE_BYTES : room) - size
    pages.at(-1)?.push(line)
  }
  return pages.map((page) => page.join('\n').trim())
}

export const TITLES: Record<Approval['kind'], string> = {
  proposal: 'Spend from the wallet?',
  call: 'Allow a tool call?',
  'tool-change': 'Trust a changed tool?',
}

/** A card's text, a message a page. Of one that is too long to read on a phone, there is only the first page. */
export function pagesOf(approval: Approval): { pages: string[]; whole: boolean } {
  const lines = approval.kind === 'proposal' ? proposalLines(approval) : gateLines(approval)
  const pages = paginate([...lines, '', `ID: ${approval.id}`])
  return pages.length > MAX_PAGES ? { pages: pages.slice(0, 1), whole: false } : { pages, whole: true }
}

export function outcomeOf(proposal: Proposal): string {
  const { id, action, violations, note, txHash, status } = proposal
  const { label, meaning } = stateOf(proposal)
  const refusal = status === 'rejected' ? violations.find(({ decision }) => decision === 'block') : undefined
  const why = note ?? refusal?.message
  return [
    `${label}: ${own(action.summary)}`,
    why ? `${own(why)} ${meaning}` : meaning,
    ...(txHash ? [`Transaction: ${txHash}`] : []),
    `ID: ${id}`,
  ].join('\n')
}

/** Only the gate knows what became of its question, so this says no more than what the phone did. */
export function gateOutcomeOf({ id, state, summary = '' }: Card): string {
  const outcome = state === 'approved' || state === 'denied' ? `You ${state} this` : 'No longer asked'
  return `${outcome}: ${quoted(summary)}\nID: ${id}`
}

export const floodOf = (source: string, held: number): string =>
  `${quoted(source)} asks for too much at once. ${held === 1 ? 'One more request waits' : `${held} more requests wait`} so far. Tap Show next for the oldest, or see them all in Purser.`

export const failureOf = (message: string): string => `Your tap did not go through. ${own(message)}`
