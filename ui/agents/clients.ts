import type { ClientState, ServerState } from '../../shared/messages/ui-api.ts'
import { app } from '../calls.ts'
import { toast } from '../dialog.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { badge, button, code, copyButton, problem, show, type Tone, tile } from '../parts.ts'
import { view } from '../view.ts'

const STATES: Record<ServerState['state'], [label: string, tone: Tone]> = {
  wallet: ["Purser's wallet", 'info'],
  protected: ['Protected', 'good'],
  observed: ['Observed: nothing is stopped', 'warn'],
  remote: ["Behind another daemon's gate", 'info'],
  unprotected: ['Not protected', 'warn'],
  unsupported: ['Cannot be protected', 'plain'],
  broken: ['Broken', 'bad'],
  elsewhere: ['Uses another home', 'warn'],
}

const serverRow = ({ name, project, state, note }: ServerState) => html`
  <li class="row">
    <span class="grow"><span class="mono">${name}</span> <small>${project && `in ${project}`} ${note}</small></span>
    ${badge(...STATES[state])}
  </li>`

function clientRow(client: ClientState, changed: () => void): unknown {
  const { id, name, installed, connected, servers, problems } = client
  const has = (...states: ServerState['state'][]) => servers.some(({ state }) => states.includes(state))
  const action = (label: string, work: () => Promise<unknown>, look = '') =>
    !live.paired &&
    button({
      label,
      look: `small ${look}`,
      async run() {
        await work().finally(changed)
        toast(`Done. Restart ${name} for this to take effect.`)
      },
    })
  const protect = (on: boolean) => () => app('ui/protect', { client: id, protect: on })
  return html`<li class="client" aria-label=${name}>
    <div class="row wrap">
      ${tile('agent', connected ? 'good' : 'plain')}
      <div class="grow">
        <strong>${name}</strong>
        <small>${connected ? 'Has the wallet' : installed ? 'Installed' : 'Not found'}</small>
      </div>
      ${has('protected', 'observed', 'remote') && action('Unprotect', protect(false), 'ghost')}
      ${has('unprotected', 'broken', 'elsewhere') && action('Protect its servers', protect(true))}
      ${(!connected || has('broken')) && action('Connect', () => app('ui/connect', { client: id }), installed ? 'primary' : '')}
    </div>
    ${servers.length > 0 && html`<ul class="servers">${servers.map(serverRow)}</ul>`} ${problems.map(problem)}
  </li>`
}

/** The MCP clients on the daemon's machine, each with its servers. */
export const clientList = view((scope) => {
  const read = scope.load(() => app('ui/clients', {}))
  return () =>
    show(
      read,
      ({ clients, entry }) => html`<div class="stack">
      <ul class="rows">${clients.map((client) => clientRow(client, read.reload))}</ul>
      ${live.paired && html`<p class="muted">To change these, run <code>purser connect</code> or <code>purser protect</code> on the server.</p>`}
      <details>
        <summary>Another MCP client</summary>
        <div class="stack tight">${code(entry)}<div class="actions">${copyButton(entry, 'Copy its config')}</div></div>
      </details>
    </div>`,
    )
})
