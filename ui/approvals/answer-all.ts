// Answering many requests at once.

import { errorBody, hasCode } from '../../shared/errors.ts'
import type { Approval } from '../../shared/messages/approval.ts'
import { feeBound } from '../../shared/wording/proposal.ts'
import { riskOf } from '../../shared/wording/risk.ts'
import { totalFacts } from '../batch.ts'
import { app, daemon } from '../calls.ts'
import { feeOf, valued } from '../decision.ts'
import { openDialog, toast } from '../dialog.ts'
import { form, selectField } from '../form.ts'
import { count } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { badge, button, code, notice } from '../parts.ts'
import { view } from '../view.ts'
import { refusalOf } from './card.ts'

const isDuplicate = ({ violations }: Approval): boolean =>
  violations.some(({ rule }) => rule === 'duplicate_window')

export const needsOwnAnswer = (approval: Approval): boolean =>
  approval.rows !== undefined || isDuplicate(approval) || Boolean(riskOf(approval))

const totals = (approvals: Approval[]): unknown => totalFacts(approvals.flatMap(({ action }) => action ?? []))

const line = ({ summary, recipient, action, call, violations }: Approval) => html`
  <li><div class="grow">
    <strong>${summary}</strong>
    ${recipient && !summary.includes(recipient) && html`<small class="mono literal">${recipient}</small>`}
    ${action?.receive && html`<small>At least ${valued(action.receive)} arrives</small>`}
    ${action?.fee && html`<small>Network fee ${feeBound(action)} ${feeOf(action.fee)}</small>`}
    <small>${violations.map(({ message }) => message).join(' ')}</small>
    ${call && code(JSON.stringify(call.args ?? {}, null, 2))}
  </div></li>`

interface Outcome {
  approval: Approval
  /** Why it did not go through. */
  refusal?: string
  /** The answer was lost, so it may have gone through after all. */
  isUnknown?: boolean
}

/** One failure does not stop the rest. Only a passphrase that is not given does. */
async function approveOne(approval: Approval): Promise<Outcome> {
  try {
    return { approval, refusal: refusalOf((await app('ui/approve', { shown: approval })).proposal) }
  } catch (error) {
    const { code, message } = errorBody(error)
    if (code === 'cancelled') throw error
    return { approval, refusal: message, isUnknown: code === 'connection_lost' }
  }
}

function badgeOf({ refusal, isUnknown }: Outcome): unknown {
  if (isUnknown) return badge('Unknown', 'warn')
  return refusal === undefined ? badge('Approved', 'good') : badge('Not done', 'bad')
}

const outcomeRow = (outcome: Outcome) => html`<li>
  <div class="grow">${outcome.approval.summary}<small>${outcome.refusal}</small></div>
  ${badgeOf(outcome)}
</li>`

function summary(outcomes: Outcome[], close: () => void): unknown {
  const failed = outcomes.filter(({ refusal }) => refusal !== undefined)
  const done = outcomes.filter(({ refusal }) => refusal === undefined)
  const unknown = outcomes.filter(({ isUnknown }) => isUnknown).length
  return html`<div class="stack">
    ${notice(failed.length > 0 ? 'bad' : 'good', `${done.length} of ${count(outcomes.length, 'request')} went through.`)}
    ${unknown > 0 && notice('warn', `The outcome of ${unknown} is unknown. Look at Activity before you pay again.`)}
    ${totals(done.map(({ approval }) => approval))}
    <ul class="rows">${[...failed, ...done].map(outcomeRow)}</ul>
    <div class="actions">${button({ label: 'Done', look: 'primary', run: close })}</div>
  </div>`
}

/** The list is fixed when the dialog opens, so one that arrives later is not among them. */
const approveAll = view<[close: () => void]>((_scope, close) => {
  const listed = live.approvals.filter((approval) => !needsOwnAnswer(approval))
  const batches = live.approvals.filter(({ rows }) => rows).length
  const duplicates = live.approvals.filter((approval) => !approval.rows && isDuplicate(approval)).length
  const risky = live.approvals.length - listed.length - duplicates - batches
  const leftOut = [
    ...(batches > 0 ? [count(batches, 'batch', 'batches')] : []),
    ...(risky > 0 ? [count(risky, 'risky request')] : []),
    ...(duplicates > 0 ? [count(duplicates, 'possible duplicate')] : []),
  ]
  const outcomes: Outcome[] = []
  return () =>
    outcomes.length === listed.length
      ? summary(outcomes, close)
      : form({
          submit: `Approve ${count(listed.length, 'request')}`,
          cancel: close,
          fields: html`${leftOut.length > 0 && notice('warn', `This leaves out ${leftOut.join(' and ')}, to be answered one by one.`)}
            ${totals(listed)}
            <ul class="rows">${listed.map(line)}</ul>`,
          async run() {
            for (const approval of listed.slice(outcomes.length)) outcomes.push(await approveOne(approval))
          },
        })
})

export function openApproveAll(): void {
  openDialog('Approve all', approveAll, { wide: true })
}

/** Says whether it was still there to deny: one may expire or be answered meanwhile. */
const denyOne = ({ id }: Approval): Promise<boolean> =>
  daemon('purser/deny', { id }).then(
    () => true,
    (error) => (hasCode(error, 'not_pending', 'not_found') ? false : Promise.reject(error)),
  )

const denyAll = view<[close: () => void]>((_scope, close) => {
  const { approvals } = live
  const agents = [...new Set(approvals.map(({ agent }) => agent))]
  let chosen = ''
  return () => {
    const listed = approvals.filter(({ agent }) => chosen === '' || agent === chosen)
    const whose = selectField('From', 'agent', [['', 'All agents'], ...agents], {
      value: chosen,
      onChange: (agent) => (chosen = agent),
    })
    return form({
      submit: `Deny ${count(listed.length, 'request')}`,
      danger: true,
      cancel: close,
      fields: html`${agents.length > 1 && whose}
        <p class="muted">Nothing is paid or run, and a denied request does not come back. You can undo a payment's denial in Activity.</p>`,
      async run() {
        const denied = (await Promise.all(listed.map(denyOne))).filter(Boolean)
        toast(`Denied ${count(denied.length, 'request')}.`)
        close()
      },
    })
  }
})

export function openDenyAll(): void {
  openDialog('Deny all', denyAll)
}
