import { repeat } from 'lit/directives/repeat.js'
import type { Approval } from '../../shared/messages/approval.ts'
import { daemon } from '../calls.ts'
import { feeOf, valued } from '../decision.ts'
import { openDialog, toast } from '../dialog.ts'
import { form } from '../form.ts'
import { count } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { button, code, empty, forOwner, notice } from '../parts.ts'
import { approvalCard, approve, riskOf } from './card.ts'

const CARDS_SHOWN = 25

const line = ({ summary, recipient, action, call, violations }: Approval) => html`
  <li><div class="grow">
    <strong>${summary}</strong>
    ${recipient && !summary.includes(recipient) && html`<small class="mono literal">${recipient}</small>`}
    ${action?.receive && html`<small>At least ${valued(action.receive)} arrives</small>`}
    ${action?.fee && html`<small>Network fee at most ${feeOf(action.fee)}</small>`}
    <small>${violations.map(({ message }) => message).join(' ')}</small>
    ${call && code(JSON.stringify(call.args ?? {}, null, 2))}
  </div></li>`

/** The list is fixed when the dialog opens, so one that arrives later is not among them. */
function openApproveAll(): void {
  const listed = live.approvals.filter((approval) => !riskOf(approval))
  const risky = live.approvals.length - listed.length
  openDialog(
    'Approve all',
    (close) =>
      form({
        submit: `Approve ${count(listed.length, 'request')}`,
        cancel: close,
        fields: html`${risky > 0 && notice('warn', `This leaves out ${count(risky, 'risky request')}, to be answered one by one.`)}
          <ul class="rows">${listed.map(line)}</ul>`,
        async run() {
          for (const shown of listed) {
            if (live.approvals.some(({ id }) => id === shown.id)) await approve(shown)
          }
          close()
        },
      }),
    { wide: true },
  )
}

function openDenyAll(): void {
  const { approvals } = live
  openDialog('Deny all', (close) =>
    form({
      submit: `Deny ${count(approvals.length, 'request')}`,
      danger: true,
      cancel: close,
      fields: html`<p class="muted">Nothing is paid or run, and a denied request does not come back.</p>`,
      async run() {
        const waiting = approvals.filter(({ id }) => live.approvals.some((each) => each.id === id))
        await Promise.all(waiting.map(({ id }) => daemon('purser/deny', { id })))
        toast(`Denied ${count(waiting.length, 'request')}.`)
        close()
      },
    }),
  )
}

export const approvalCards = (approvals: Approval[]) =>
  repeat(approvals.slice(0, CARDS_SHOWN), ({ id }) => id, approvalCard)

export default function approvalsScreen(): unknown {
  const { approvals, status } = live
  if (approvals.length === 0) {
    const text = status?.locked
      ? 'The wallet is locked. Any payment that waits for you shows once you unlock it.'
      : 'When an agent wants something that your policy asks about, it shows here at once.'
    return html`<div class="card">${empty('inbox', 'Nothing waits for you', text)}</div>`
  }
  const allRisky = approvals.every(riskOf)
  return html`
    <div class="stack">
      <div class="row toolbar">
        <p class="grow muted">${count(approvals.length, 'request')} waiting, oldest first</p>
        ${forOwner(
          approvals.length > 1 &&
            html`${button({ label: 'Deny all', look: 'small', run: openDenyAll })}
              ${button({ label: 'Approve all', look: 'small', disabled: allRisky, run: openApproveAll })}`,
        )}
      </div>
      ${approvalCards(approvals)}
      ${approvals.length > CARDS_SHOWN && html`<p class="muted">${approvals.length - CARDS_SHOWN} more will show as you answer these.</p>`}
    </div>`
}
