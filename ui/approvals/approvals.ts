import { repeat } from 'lit/directives/repeat.js'
import type { Approval } from '../../shared/messages/approval.ts'
import { count } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { button, empty, forOwner, unknown } from '../parts.ts'
import { needsOwnAnswer, openApproveAll, openDenyAll } from './answer-all.ts'
import { approvalCard } from './card.ts'

const CARDS_SHOWN = 25

function none(): unknown {
  if (!live.status) return unknown('Whether anything waits for you is unknown')
  if (live.status.hasWallet && live.status.locked)
    return empty('lock', 'The wallet is locked', 'Any payment that waits for you shows once you unlock it.')
  const text = 'When an agent wants something that your policy asks about, it shows here at once.'
  return empty('inbox', 'Nothing waits for you', text)
}

export const approvalCards = (approvals: Approval[]) =>
  repeat(approvals.slice(0, CARDS_SHOWN), ({ id }) => id, approvalCard)

export default function approvalsScreen(): unknown {
  const { approvals } = live
  if (approvals.length === 0) return html`<div class="card">${none()}</div>`
  return html`
    <div class="stack">
      <div class="row toolbar">
        <p class="grow muted">${count(approvals.length, 'request')} waiting, oldest first</p>
        ${forOwner(
          approvals.length > 1 &&
            html`${button({ label: 'Deny all', look: 'small', run: openDenyAll })}
              ${button({ label: 'Approve all', look: 'small', disabled: approvals.every(needsOwnAnswer), run: openApproveAll })}`,
        )}
      </div>
      ${approvalCards(approvals)}
      ${approvals.length > CARDS_SHOWN && html`<p class="muted">${approvals.length - CARDS_SHOWN} more will show as you answer these.</p>`}
    </div>`
}
