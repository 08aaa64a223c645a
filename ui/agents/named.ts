import type { Agent } from '../../shared/messages/agents.ts'
import { DEFAULT_AGENT } from '../../shared/money/proposal.ts'
import { app, wallet } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { askFirst, field, form } from '../form.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { badge, button, card, code, copyButton, show, tile, time } from '../parts.ts'
import { view } from '../view.ts'

const tokenSheet = ({ name, token }: { name: string; token: string }, close: () => void) => html`
  <div class="stack">
    <p>This is the token of <strong>${name}</strong>. It is shown only now.</p>
    ${code(token)}
    <p class="muted">${live.paired ? "Save it in a file on the agent's machine, and connect a client there:" : 'Connect a client as this agent:'}</p>
    ${code(`purser connect CLIENT ${live.paired ? '--url URL --token-file FILE' : `--agent ${name}`}${live.status?.testnet ? ' --network testnet' : ''}`)}
    <p class="muted">The wallet's limits bind it already. Give it tighter ones of its own under Policy.</p>
    <div class="actions">${copyButton(token, 'Copy token')}${button({ label: 'Done', look: 'primary', run: close })}</div>
  </div>`

function openAdd(): void {
  let added: { name: string; token: string } | undefined
  openDialog('Add an agent', (close) =>
    added
      ? tokenSheet(added, close)
      : form({
          submit: 'Add it',
          cancel: close,
          fields: field('Name', 'name', {
            placeholder: 'research',
            hint: 'Approvals and the ledger will show this name.',
          }),
          async run({ name = '' }) {
            added = await app('ui/addAgent', { name })
          },
        }),
  )
}

const openRevoke = (name: string) =>
  askFirst('Revoke an agent', {
    submit: 'Revoke it',
    danger: true,
    fields: html`<p>The token of <strong>${name}</strong> stops working at once, and its waiting proposals are refused.</p>`,
    run: () => app('ui/revokeAgent', { name }).then(() => toast(`${name} is revoked.`)),
  })

const agentRow = ({ name, addedAt, revokedAt, suspended }: Agent) => html`
  <li>
    ${tile('agent', revokedAt || suspended ? 'plain' : 'good')}
    <div class="grow"><strong>${name}</strong><small>Added ${time(addedAt)}${revokedAt && html` · revoked ${time(revokedAt)}`}</small></div>
    ${suspended && badge('Suspended', 'warn')}
    ${revokedAt ? badge('Revoked') : button({ label: 'Revoke', look: 'small', run: () => openRevoke(name) })}
  </li>`

export const namedAgents = view((scope) => {
  const read = scope.load(() => wallet('agents', {}), /^agent\./)
  return () =>
    card(
      'Your agents',
      show(
        read,
        ({ agents }) => html`<ul class="rows">
        <li>
          ${tile('agent', 'good')}
          <div class="grow"><strong>${DEFAULT_AGENT}</strong><small>Any client that has no name of its own</small></div>
          ${badge('Built in')}
        </li>
        ${agents.map(agentRow)}
      </ul>`,
      ),
      button({ label: 'Add an agent', icon: 'plus', look: 'small', run: openAdd }),
    )
})
