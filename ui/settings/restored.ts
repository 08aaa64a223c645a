// What waits for the owner's word after a restore, or after the journal was put back to an older copy.
import type { Suspended } from '../../shared/messages/devices.ts'
import type { OwnerAction } from '../../shared/messages/owner-action.ts'
import type { WalletState } from '../../shared/messages/wallet-api.ts'
import { act, app } from '../calls.ts'
import { openDialog } from '../dialog.ts'
import { askFirst } from '../form.ts'
import { capital, count } from '../format.ts'
import { html } from '../html.ts'
import type { IconName } from '../icons.ts'
import { live } from '../live.ts'
import { button, forOwner, notice, tile, unknown } from '../parts.ts'

const ICONS: Record<Suspended['kind'], IconName> = {
  device: 'device',
  phone: 'phone',
  agent: 'agent',
  strategy: 'chart',
}

function end({ kind, id }: Suspended): Promise<unknown> {
  if (kind === 'agent') return app('ui/revokeAgent', { name: id })
  if (kind === 'phone') return app('ui/removePhone', { id })
  const action: OwnerAction =
    kind === 'device' ? { type: 'revoke-device', id } : { type: 'deactivate-strategy', name: id }
  return act(action)
}

function suspendedRow(each: Suspended): unknown {
  const { kind, id, name } = each
  return html`<li aria-label=${name}>
    ${tile(ICONS[kind], 'warn')}
    <div class="grow"><strong>${name}</strong><small>${capital(kind)}${id !== name && ` · ${id}`}</small></div>
    ${button({ label: kind === 'strategy' ? 'Deactivate' : 'Revoke', look: 'small', run: () => end(each) })}
    ${button({ label: 'Reinstate', look: 'small', run: () => act({ type: 'reinstate', kind, id }) })}
  </li>`
}

/** Rows that are answered stay in place, so that the next click does not land on another's button. */
function openSuspended(listed: Suspended[]): void {
  const waits = ({ kind, id }: Suspended) =>
    live.status?.suspended?.some((each) => each.kind === kind && each.id === id)
  const answered = ({ kind, name }: Suspended) =>
    html`<li>${tile(ICONS[kind])}<div class="grow"><strong>${name}</strong><small>Answered</small></div></li>`
  openDialog(
    'Suspended',
    (close) => html`<div class="stack">
      <p class="muted">You may have revoked some of these since the copy was made. Reinstate only those that you still trust.</p>
      ${live.status ? html`<ul class="rows">${listed.map((each) => (waits(each) ? suspendedRow(each) : answered(each)))}</ul>` : unknown('Unknown')}
      <div class="actions">${button({ label: 'Done', look: 'primary', run: close })}</div>
    </div>`,
  )
}

function gapNotice({ name, gap }: WalletState['chains'][number]): unknown {
  if (!gap) return undefined
  const text = `No node serves the logs of blocks ${gap.from} to ${gap.to} of ${capital(name)}.`
  const ask = () =>
    askFirst('Accept the gap', {
      submit: 'Go on without them',
      danger: true,
      fields: html`<p>${text} If this home was put back to an older copy, x402 payments in those blocks go uncounted.</p>
        <p class="muted">To have them compared instead, add a node that keeps old logs.</p>`,
      run: () => act({ type: 'accept-gap', chain: name, upTo: gap.to }),
    })
  return notice('warn', text, forOwner(button({ label: 'Accept the gap', look: 'small', run: ask })))
}

export function restoreNotices({ suspended = [], chains }: WalletState): unknown {
  const review = button({ label: 'Review', look: 'small', run: () => openSuspended(suspended) })
  const what = count(
    suspended.length,
    'device, phone, agent or strategy is',
    'devices, phones, agents or strategies are',
  )
  return html`${suspended.length > 0 && notice('warn', html`<strong>${what} suspended.</strong> This home may be an older copy.`, forOwner(review))}
    ${chains.map(gapNotice)}`
}
