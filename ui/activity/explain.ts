import { type ActivityRow, type CallRecord, callOf, ledgerApi } from '../../shared/messages/gate-api.ts'
import type { LedgerEntry, Verification } from '../../shared/messages/ledger.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { type Explanation, explainCall, explainProposal } from '../../shared/wording/decision.ts'
import { describeRepeat, stateOf } from '../../shared/wording/proposal.ts'
import { undoDenialButton } from '../approvals/denial.ts'
import { batchRows } from '../batch.ts'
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
import { withButtons } from '../errors.ts'
import { count, moment } from '../format.ts'
import { html } from '../html.ts'
import { code, facts, notice, problem, raw } from '../parts.ts'
import { view } from '../view.ts'
import { replaceButtons } from './in-flight.ts'

const ledger = callerOf(ledgerApi)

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

const decided = (title: string, { violations, sentence }: Explanation) =>
  section(title, html`${violations.length > 0 && rules(violations)}${sentence && html`<p>${sentence}</p>`}`)

/** A proposal as it stands now, followed to its end. */
export const proposalDetail = view<[Proposal]>((scope, first) => {
  const latest = scope.load(() => wallet('proposal', { id: first.id }), /^proposal\./)
  return ({ duplicate, approval }) => {
    const now = latest.value ?? first
    // The wallet's own record of an old proposal lacks the approval, which the ledger supplies.
    const proposal = { ...now, duplicate, approval: now.approval ?? approval }
    const { status, stage, action, agent, txHash, feePaid, received } = proposal
    if (proposal.payments) {
      return html`<div class="row"><strong class="grow">${action.summary}</strong>${stateBadge(proposal)}</div>
        ${proposal.note && notice('info', proposal.note)} ${batchRows(proposal.payments, stateBadge)}`
    }
    const note = proposal.note ?? (stage && stateOf(proposal).meaning)
    return html`
      <div class="row"><strong class="grow">${action.summary}</strong>${stateBadge(proposal)}</div>
      ${duplicate && notice('warn', describeRepeat(proposal))}
      ${note && notice('info', withButtons(note))} ${likenesses(proposal, action.to)}
      ${effects(
        action,
        [
          ['Fee paid', feePaid && feeOf(feePaid)],
          ['Arrived', received && html`${valued(received)} on ${received.chain}`],
          ['Transaction', txHash && html`<span class="mono">${txHash}</span>`],
          ['Reference', proposal.reference],
          ['Batch', proposal.batch],
          ['Asked by', `${agent}, ${moment(proposal.createdAt)}`],
        ],
        status === 'rejected' || status === 'failed',
      )}
      ${decided(`What policy version ${proposal.policyVersion} said`, explainProposal(proposal, moment))}
      ${origins(proposal)} ${ownWords(proposal)}
      ${status === 'submitted' && html`<div class="actions">${replaceButtons(proposal)}</div>`}
      ${undoDenialButton(proposal)}`
  }
})

const callDetail = (call: CallRecord, entries: LedgerEntry[]) => html`
  ${likenesses(call)}
  ${facts([['Tool', html`<span class="mono">${call.tool}</span> on <span class="mono">${call.server}</span>`]])}
  ${section('Arguments', code(JSON.stringify(call.args ?? {}, null, 2)))}
  ${decided('What the policy said', explainCall(call.violations, entries, moment))}
  ${origins(call)}`

/** What the row holds shows at once. The incident brings it up to date, and says whether it verifies. */
const explanation = view<[ActivityRow]>((scope, row) => {
  const incident = scope.load(() => ledger('gate/incident', { id: row.number }))
  scope.onEvent(({ data }) => data?.id === row.id && incident.reload())
  return () => {
    const { value, error } = incident
    const shown = value ?? row
    const { entries, proposal } = shown
    const call = callOf(shown)
    return html`<div class="stack">
      ${proposal && proposalDetail(proposal)} ${call && callDetail(call, entries)}
      ${section('In the ledger', facts(entries.map(({ number, at, summary }) => [`#${number}`, html`${summary} <small>${moment(at)}</small>`])))}
      ${value ? verdict(value.verification) : (problem(error) ?? notice('plain', 'Verifying the ledger…'))}
      ${raw(entries)}
    </div>`
  }
})

export function openExplanation(row: ActivityRow): void {
  openDialog(`Entry #${row.number}`, () => explanation(row), { wide: true })
}
