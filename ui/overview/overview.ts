import { activityRows, readRows } from '../activity/entries.ts'
import { inFlight } from '../activity/in-flight.ts'
import { wallet } from '../calls.ts'
import { openDialog } from '../dialog.ts'
import { count } from '../format.ts'
import { html } from '../html.ts'
import { icon } from '../icons.ts'
import { live } from '../live.ts'
import { card, empty, forOwner, notice, show, unknown } from '../parts.ts'
import { backupReminder } from '../setup/backup.ts'
import { openUnlock } from '../unlock.ts'
import { view } from '../view.ts'
import { budgets } from './budgets.ts'
import { move } from './move.ts'
import { assets, worth } from './portfolio.ts'
import { receive } from './receive.ts'
import { reserveCard } from './reserve.ts'
import { send } from './send.ts'
import { sendBatch } from './send-batch.ts'
import { spending } from './spending.ts'

// Prices move, and budgets refill, without an event.
const REFRESH_MS = 30_000

const recent = view((scope) => {
  const read = scope.load(() => readRows({ limit: 5 }), /./)
  return () =>
    card(
      'Recent activity',
      show(read, ({ rows }) =>
        rows.length > 0
          ? activityRows(rows)
          : empty('activity', 'Nothing yet', 'What your agents do shows here.'),
      ),
      html`<a href="#/activity">See all</a>`,
    )
})

const funds = view((scope) => {
  const holdings = scope.load(
    () => wallet('balances', {}),
    /^(proposal\.(confirmed|failed)|transfer\.|policy\.)/,
  )
  const status = scope.load(() => wallet('policyStatus', {}), /^(proposal|policy)\./)
  scope.every(REFRESH_MS, () => {
    holdings.reload()
    status.reload()
  })
  const openSend = () => openDialog('Send', (close) => send(close, holdings.value?.balances ?? []))

  return () => html`
    <section class="card worth" aria-label="Total balance">
      <div class="row">
        <h2 class="grow">Total balance</h2>
        ${forOwner(html`
          <button @click=${() => openDialog('Receive', () => receive())}>${icon('down')}Receive</button>
          <button @click=${() => openDialog('Pay a list', sendBatch, { wide: true })}>Pay a list</button>
          <button @click=${() => openDialog('Move funds', (close) => move(close))}>Move</button>
          <button class="primary" @click=${openSend}>${icon('up')}Send</button>`)}
      </div>
      ${show(holdings, worth)}
    </section>
    ${inFlight()}
    <div class="columns funds">
      <div class="stack">${card('Assets', show(holdings, assets))} ${reserveCard(holdings.value)}</div>
      <div class="stack">
        ${card(
          'Budgets of your agents',
          show(status, ({ limits }) => budgets(limits)),
          html`<a href="#/policy">Limits</a>`,
        )}
        ${spending()}
      </div>
    </div>`
})

function withoutFunds(): unknown {
  if (!live.setUp || live.status?.hasWallet === false) {
    const text =
      "Purser guards your agent's other servers here. To let it pay too, add a wallet under Settings."
    return empty('wallet', 'No wallet', text)
  }
  if (!live.status) return unknown('Balances and budgets are unknown')
  const button = html`<button class="primary" @click=${openUnlock}>Unlock the wallet</button>`
  return empty(
    'lock',
    'The wallet is locked',
    'Agents can spend nothing, and its balances are hidden.',
    forOwner(button),
  )
}

export default function overview(): unknown {
  const { status, approvals } = live
  const waiting = html`<strong>${count(approvals.length, 'request')}</strong> waiting for your answer`
  return html`
    ${backupReminder()}
    ${approvals.length > 0 && notice('warn', waiting, html`<a href="#/approvals">Review</a>`)}
    ${status?.hasWallet && !status.locked ? funds() : html`<div class="card">${withoutFunds()}</div>`}
    ${status && recent()}`
}
