import { type Agent, stateOfAgent } from '../../shared/messages/agents.ts'
import { DEFAULT_AGENT } from '../../shared/money/proposal.ts'
import { whyUnusable } from '../../shared/wording/task.ts'
import { app, wallet } from '../calls.ts'
import { openDialog, toast } from '../dialog.ts'
import { askFirst, field, form } from '../form.ts'
import { capital, moment, money } from '../format.ts'
import { html } from '../html.ts'
import { live } from '../live.ts'
import { badge, button, card, code, copyButton, notice, show, tile, time } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { view } from '../view.ts'
import { spendable, taskFields, taskOf } from './task.ts'

type Added = { name: string; token: string; warnings?: string[] }

const tokenSheet = ({ name, token, warnings }: Added, close: () => void) => html`
  <div class="stack">
    <p>This is the token of <strong>${name}</strong>. It is shown only now.</p>
    ${code(token)}
    <p class="muted">${live.paired ? "Save it in a file on the agent's machine, and connect a client there:" : 'Connect a client as this agent:'}</p>
    ${code(`purser connect CLIENT ${live.paired ? '--url URL --token-file FILE' : `--agent ${name}`}${live.status?.testnet ? ' --network testnet' : ''}`)}
    ${warnings?.map((warning) => notice('warn', warning))}
    <p class="muted">The wallet's limits bind it already. Give it tighter ones of its own under Policy.</p>
    <div class="actions">${copyButton(token, 'Copy token')}${button({ label: 'Done', look: 'primary', run: close })}</div>
  </div>`

async function openAdd(): Promise<void> {
  const { sealed } = await readSealed()
  let added: Added | undefined
  openDialog('Add an agent', (close) =>
    added
      ? tokenSheet(added, close)
      : form({
          submit: 'Add it',
          cancel: close,
          fields: html`${field('Name', 'name', { placeholder: 'research', hint: 'Approvals and the ledger will show this name.' })}
            ${taskFields(sealed)}`,
          async run(values) {
            const task = taskOf(values)
            const { name, token } = await app('ui/addAgent', { name: values.name ?? '', ...task })
            added = {
              name,
              token,
              warnings: task.budget && sealed && whyUnusable(task.budget, name, sealed.policy),
            }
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

const spendableButton = (name: string) =>
  live.status?.locked === false &&
  button({
    label: 'What it can spend',
    look: 'small',
    run: () => void openDialog(`What ${name} can spend`, () => spendable(name)),
  })

function agentRow(agent: Agent): unknown {
  const { name, addedAt, revokedAt, budget, endsAt, tools } = agent
  const state = stateOfAgent(agent, Date.now())
  const isOver = state === 'revoked' || state === 'ended'
  const means = budget
    ? `${money(budget)} in all, within the wallet's limits`
    : "All that the wallet's limits allow"
  return html`<li>
    ${tile('agent', state === 'active' ? 'good' : 'plain')}
    <div class="grow">
      <strong>${name}</strong>
      ${!isOver && html`<small>${means} · ${tools ? `tools: ${tools.join(', ')}` : 'all tools'}</small>`}
      <small>Added ${time(addedAt)}${revokedAt ? html` · revoked ${time(revokedAt)}` : endsAt && ` · until ${moment(endsAt)}`}</small>
    </div>
    ${state === 'active' ? spendableButton(name) : badge(capital(state), isOver ? 'plain' : 'warn')}
    ${!isOver && button({ label: 'Revoke', look: 'small', run: () => openRevoke(name) })}
  </li>`
}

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
          ${spendableButton(DEFAULT_AGENT)} ${badge('Built in')}
        </li>
        ${agents.map(agentRow)}
      </ul>`,
      ),
      button({ label: 'Add an agent', icon: 'plus', look: 'small', run: openAdd }),
    )
})
