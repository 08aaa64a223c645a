import type { Evidence, Near } from '../shared/messages/origin.ts'
import type { Action, Money, Proposal, Violation } from '../shared/money/proposal.ts'
import { describeLikeness, describeReason, type Finding, findingsOf } from '../shared/wording/origin.ts'
import { detailsOf, feeBound, REPEAT, stateOf } from '../shared/wording/proposal.ts'
import { titleOf } from '../shared/wording/rules.ts'
import { spelled, withoutGaps } from '../shared/wording/text.ts'
import { capital, dollars, moment, money, networkName, roundedUp } from './format.ts'
import { html } from './html.ts'
import { badge, facts, notice, quoted } from './parts.ts'

// The parts of a decision, as an approval, a quote and an explanation all show them.

export function stateBadge(proposal: Proposal): unknown {
  const { label, tone } = proposal.duplicate ? REPEAT : stateOf(proposal)
  return badge(label, tone)
}

export const section = (title: string, body: unknown) =>
  html`<div class="stack tight"><h3>${title}</h3>${body}</div>`

const worth = ({ usd }: Money) => usd !== undefined && html` <span class="muted">(${dollars(usd)})</span>`

export const valued = (sum: Money) => html`${money(sum)}${worth(sum)}`

/** A fee has up to 18 digits, so the exact figure is left to a tooltip. */
export const feeOf = (fee: Money) =>
  html`<span title="Exactly ${money(fee)}">${roundedUp(fee.amount)} ${fee.symbol}</span>${worth(fee)}`

/** A value with each character marked that differs from the other's in its place. */
function marked(value: string, other: string): unknown {
  const known = [...other.toLowerCase()]
  return [...value].map((character, at) =>
    character.toLowerCase() === known[at] ? character : html`<mark>${character}</mark>`,
  )
}

function likeness(near: Near, value?: string): unknown {
  const { value: known, name } = near
  const comparable = value !== undefined && value.toLowerCase() !== known.toLowerCase()
  const both =
    comparable &&
    facts([
      ['This one', html`<span class="mono literal">${marked(value, known)}</span>`],
      [name ?? 'Known', html`<span class="mono literal">${spelled(known)}</span>`],
    ])
  return notice('bad', html`<div class="stack tight"><strong>${describeLikeness(near)}</strong>${both}</div>`)
}

interface Judged {
  violations: readonly Violation[]
  evidence?: Evidence
}

/** Each known value that one in the decision resembles, once. */
export function likenesses({ violations, evidence }: Judged, recipient?: string): unknown[] {
  const found = [
    ...violations.flatMap(({ near }) => (near ? [{ near, value: recipient }] : [])),
    ...Object.entries(evidence?.origins ?? {}).flatMap(([name, origin]) =>
      origin.near.map((near) => ({ near, value: name === 'to' ? recipient : undefined })),
    ),
  ]
  return [...new Map(found.reverse().map((each) => [each.near.value.toLowerCase(), each])).values()].map(
    ({ near, value }) => likeness(near, value),
  )
}

export const rules = (violations: readonly Violation[]) => html`
  <ul class="reasons">
    ${violations.map(
      ({ rule, message, decision }) =>
        html`<li><i class="dot ${decision === 'block' ? 'bad' : 'warn'}"></i>
          <span>${titleOf(rule) && html`<strong>${titleOf(rule)}.</strong>`} ${message} <code class="rule">${rule}</code></span></li>`,
    )}
  </ul>`

function finding({ sentence, source }: Finding): unknown {
  const from = source && `Read from ${source.tool} on ${source.server}, ${moment(source.at)}`
  return html`<p>${sentence}</p>${source && quoted(from, source.excerpt)}`
}

export function origins(decision: { evidence?: Evidence; action?: Action }): unknown {
  const findings = findingsOf(decision)
  return findings.length > 0 && section('Where it came from', findings.map(finding))
}

export const ownWords = ({ reason, ...asked }: { reason?: string; action?: Action; agent?: string }) =>
  reason && quoted(describeReason(asked), withoutGaps(reason))

function recipientOf({ to, toName, toPaidBefore, toIsContract }: Action): unknown {
  if (to === undefined) return undefined
  return html`<div class="mono literal">${spelled(to)}</div>
    <div class="row wrap tags">
      ${toName !== undefined && badge(toName, 'good')}
      ${toPaidBefore !== undefined && (toPaidBefore ? badge('Paid before') : badge('Never paid before', 'warn'))}
      ${toIsContract && badge('A contract', 'info')}
    </div>`
}

const change = (label: string, sign: string, sum: Money, chain: string, tone = '') => html`
  <div>
    <small>${label}</small>
    <p class="figure ${tone}">${sign}${money(sum)}</p>
    <small>${sum.usd !== undefined && `${dollars(sum.usd)} · `}on ${networkName(chain)}</small>
  </div>`

/** What an action of any type does to the balances, then to whom, at what fee, and its further facts. */
export function effects(action: Action, more: [string, unknown][] = [], stopped = false): unknown {
  const { spends, chain, receive, fee } = action
  return html`
    <div class="changes">
      ${spends ? change(stopped ? 'Would have left the wallet' : 'Leaves the wallet', '−', action, chain) : Number(action.amount) > 0 && change('Amount', '', action, chain)}
      ${receive && change(stopped ? 'Would have arrived' : 'Arrives, at least', '+', receive, receive.chain, 'toned good')}
    </div>
    ${facts([
      ['To', recipientOf(action)],
      ['Network fee', fee && html`${capital(feeBound(action))} ${feeOf(fee)}`],
      ...detailsOf(action),
      ...more,
    ])}`
}
