import type { Mode } from '../../shared/config/gate.ts'
import { gateApi, type RunningGate } from '../../shared/messages/gate-api.ts'
import { approvalCards } from '../approvals/approvals.ts'
import { app, callerOf } from '../calls.ts'
import { capital } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { badge, button, card, empty, forOwner, notice, show, tile, time } from '../parts.ts'
import { view } from '../view.ts'
import { clientList } from './clients.ts'
import { namedAgents } from './named.ts'

// A gate that starts or ends announces nothing.
const POLL_MS = 2000

const MODES: Record<Mode, { text: string; other: Mode }> = {
  observe: { text: 'Calls to other servers are judged and recorded, and none is stopped.', other: 'enforce' },
  enforce: {
    text: 'Calls to other servers that break a rule are blocked, or wait for you.',
    other: 'observe',
  },
}

const modeTone = (mode: Mode) => (mode === 'enforce' ? 'good' : 'warn')

function modeCard(mode: Mode): unknown {
  const { text, other } = MODES[mode]
  return card(
    'Mode',
    html`<div class="row">
      ${tile(mode === 'enforce' ? 'shield' : 'eye', modeTone(mode))}
      <p class="grow"><strong>${capital(mode)}.</strong> ${text}<br /><small>The wallet's own money is enforced in either mode.</small></p>
      ${forOwner(button({ label: `Switch to ${other}`, run: () => app('ui/mode', { mode: other }) }))}
    </div>`,
  )
}

const gateRow = ({ server, command, agent, startedAt, mode, problem }: RunningGate) => html`
  <li>
    ${tile('server', problem ? 'bad' : 'plain')}
    <div class="grow">
      <strong>${server}</strong>
      <small>purser ${command} · for ${agent} · started ${time(startedAt)}</small>
      ${problem && notice('bad', problem)}
    </div>
    ${badge(capital(mode), modeTone(mode))}
  </li>`

export default view((scope) => {
  const status = scope.load(() => callerOf(gateApi)('gate/status', {}), /^(gate|config|approval)\./)
  scope.every(POLL_MS, status.reload)

  const gates = () =>
    show(status, ({ gates: running }) =>
      running.length > 0
        ? html`<ul class="rows">${running.map(gateRow)}</ul>`
        : empty('server', 'No protected server is running', 'One shows here while its client is open.'),
    )

  function changedTools(): unknown {
    if (!live.status || !status.value) return undefined
    const asked = live.approvals.filter(({ kind }) => kind === 'tool-change')
    const refused = status.value.heldTools.filter(({ id }) => !asked.some((each) => each.id === id))
    const rows = refused.map(
      ({ id, server, tool }) =>
        html`<li>${tile('edit', 'bad')}<p class="grow"><strong>${tool}</strong> on ${server}</p>${badge('Not accepted', 'bad')}
          ${forOwner(button({ label: 'Review again', look: 'small', run: () => callerOf(gateApi)('gate/reopen', { id }) }))}</li>`,
    )
    const none = html`<p class="muted">None. If a server changes a tool or its instructions, or adds a tool, you are asked here.</p>`
    return html`${(refused.length > 0 || asked.length === 0) && card('Changed tools', refused.length > 0 ? html`<ul class="rows">${rows}</ul>` : none)}
      ${approvalCards(asked)}`
  }

  return () => html`
    ${live.setUp && forOwner(namedAgents())}
    ${live.status && modeCard(live.status.mode)}
    <div class="columns">${forOwner(card(live.paired ? 'Clients on the server' : 'Clients', clientList()))}${card('Running servers', gates())}</div>
    ${changedTools()}`
})
