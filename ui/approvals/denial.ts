import type { Proposal } from '../../shared/money/proposal.ts'
import { act } from '../calls.ts'
import { toast } from '../dialog.ts'
import { html } from '../html.ts'
import { button, forOwner } from '../parts.ts'

/** Puts a denied payment back among those that wait. It pays nothing. */
export function undoDenialButton({ id, status, violations }: Proposal): unknown {
  if (status !== 'rejected' || !violations.some(({ rule }) => rule === 'denied')) return undefined
  const run = () =>
    act({ type: 'undo-denial', id }).then(() => toast('It waits for you again under Approvals.'))
  return forOwner(html`<div class="actions">${button({ label: 'Undo the denial', run })}</div>`)
}
