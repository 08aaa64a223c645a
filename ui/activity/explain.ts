import * as v from 'valibot'
import { CallRecord, ledgerApi } from '../../shared/messages/gate-api.ts'
import type { LedgerEntry, Verification } from '../../shared/messages/ledger.ts'
import { OWNER, type Proposal } from '../../shared/money/proposal.ts'
import { describeRepeat } from '../../shared/wording/proposal.ts'
import { callerOf, wallet } from '../calls.ts'
import {
  effects,
  feeOf,
  likenesses,
  origins,
  ownWords,
  rules,
  section,
  stateBadge,
  valued,
} from '../decision.ts'
import { openDialog } from '../dialog.ts'
import { count, moment } from '../format.ts'
import { html } from '../html.ts'
import { code, facts, notice, problem, raw } from '../parts.ts'
import { view } from '../view.ts'
import { replaceButtons } from './in-flight.ts'

export const ledger = callerOf(ledgerApi)

export function verdict({ ok, entries, partial, problem: why }: Verification): unknown {
  if (!ok) return notice('bad', html`<strong>The ledger fails verification.</strong> ${why}`)
  if (partial)
    return notice(
      'good',
      html`<strong>These records are as they were signed.</strong> Verify checks the whole ledger.`,
    )
  return notice(
    'good',
    html`<strong>The ledger is verified.</strong> ${count(entries, 'entry', 'entries')}, all as they were signed.`,
  )
}

/** A proposal as it stands now, followed to its end. */
export const proposalDetail = view<[Proposal]>((scope, first) => {
  const latest = scope.load(() => wallet('proposal', { id: first.id }), /^proposal\./)
  return () => {
    const proposal = { ...(latest.value ?? first), duplicate: first.duplicate }
    const { status, action, agent, violations, txHash, feePaid, received, note } = proposal
    const passed =
      agent === OWNER
        ? 'You sent it yourself, outside the limits of agents.'
        : 'It was within every limit, and no rule stood against it.'
    return html`
      <div class="row"><strong class="grow">${action.summary}</strong>${stateBadge(proposal)}</div>
      ${proposal.duplicate && notice('warn', describeRepeat(proposal))}
      ${note && notice('info', note)} ${likenesses(proposal, action.to)}
      ${effects(
        action,
        [
          ['Fee paid', feePaid && feeOf(feePaid)],
          ['Arrived', received && html`${valued(received)} on ${received.chain}`],
          ['Transaction', txHash && html`<span class="mono">${txHash}</span>`],
          ['Asked by', `${agent}, ${moment(proposal.createdAt)}`],
        ],
        status === 'rejected' || status === 'failed',
      )}
      ${section(`What policy version ${proposal.policyVersion} said`, violations.length > 0 ? rules(violations) : html`<p>${passed}</p>`)}
      ${origins(proposal)} ${ownWords(proposal)}
      ${status === 'submitted' && html`<div class="actions">${replaceButtons(proposal)}</div>`}`
  }
})

const callDetail = (call: CallRecord) => html`
  ${likenesses(call)}
  ${facts([['Tool', html`<span class="mono">${call.tool}</span> on <span class="mono">${call.server}</span>`]])}
  ${section('Arguments', code(JSON.stringify(call.args ?? {}, null, 2)))}
  ${section('What the policy said', call.violations.length > 0 ? rules(call.violations) : html`<p>No rule stood against it.</p>`)}
  ${origins(call)}`

/** What the entry itself holds shows at once. The incident adds the rest, once it is verified. */
const explanation = view<[LedgerEntry]>((scope, entry) => {
  const incident = scope.load(() => ledger('gate/incident', { id: entry.number }))
  return () => {
    const { value, error } = incident
    const call = v.is(CallRecord, entry.data?.call) ? entry.data.call : value?.call
    const history = value?.entries ?? [entry]
    return html`<div class="stack">
      ${entry.proposal && proposalDetail(entry.proposal)} ${call && callDetail(call)}
      ${section('In the ledger', facts(history.map(({ number, at, summary }) => [`#${number}`, html`${summary} <small>${moment(at)}</small>`])))}
      ${value ? verdict(value.verification) : (problem(error) ?? notice('plain', 'Verifying the ledger…'))}
      ${raw(entry)}
    </div>`
  }
})

export function openExplanation(entry: LedgerEntry): void {
  openDialog(`Entry #${entry.number}`, () => explanation(entry), { wide: true })
}
