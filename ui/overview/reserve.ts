import type { Balances } from '../../shared/messages/wallet-api.ts'
import {
  describeAllowance,
  describeExposure,
  EXPOSURE,
  exposureOf,
  surplusOf,
} from '../../shared/reserve/exposure.ts'
import { type Reserve, WORKING_BALANCE } from '../../shared/reserve/reserve.ts'
import { app, wallet } from '../calls.ts'
import { openDialog } from '../dialog.ts'
import { askFirst, field, selectField } from '../form.ts'
import { capital, moment } from '../format.ts'
import { html } from '../html.ts'
import { button, card, facts, forOwner, notice, show } from '../parts.ts'
import { view } from '../view.ts'
import { quoteOf, sendBatch } from './send-batch.ts'

const REFRESH_MS = 60_000

async function openAdd(): Promise<void> {
  const chains =
    (await wallet('sealed', {})).sealed?.settings.chains.filter(({ family }) => family === 'evm') ?? []
  askFirst('Keep the savings in a Safe', {
    submit: 'Check it and add it',
    fields: html`<p class="muted">In Safe's app, under Settings and Spending limits, give the address under Receive a limit. Then name the Safe here.</p>
      ${selectField(
        'Network',
        'chain',
        chains.map(({ name }) => [name, capital(name)]),
      )}
      ${field("The Safe's address", 'safe', { hint: 'It must be your own, since your surplus will be sent there.' })}`,
    run: ({ chain = '', safe }) => app('ui/reserve', { chain, safe }),
  })
}

const openRemove = ({ chain }: Reserve) =>
  askFirst(`Stop drawing on ${capital(chain)}`, {
    submit: 'Stop drawing',
    fields: notice(
      'warn',
      "The wallet's key can still draw, until you remove the spending limit in Safe's app.",
    ),
    run: () => app('ui/reserve', { chain }),
  })

const safeRow = (reserve: Reserve) => html`<li>
  <div class="grow stack tight">
    <strong>Your Safe on ${capital(reserve.chain)}</strong>
    <small class="mono literal">${reserve.safe}</small>
    ${reserve.allowances.map((each) => html`<small>${describeAllowance(each, moment)}</small>`)}
    ${reserve.problem && notice('bad', reserve.problem)}
  </div>
  ${forOwner(button({ label: 'Remove', look: 'small', run: () => openRemove(reserve) }))}
</li>`

function body(balances: Balances, reserves: Reserve[]): unknown {
  const payments = surplusOf(balances, reserves, WORKING_BALANCE)
  async function openReturn(): Promise<void> {
    const quote = await quoteOf({ payments, rows: payments.map((_, at) => at + 1) })
    openDialog(`Send back all but $${WORKING_BALANCE} of each token`, (close) => sendBatch(close, quote), {
      wide: true,
    })
  }
  return html`<div class="stack">
    ${facts([[EXPOSURE, html`<strong class="figure">${describeExposure(exposureOf(balances, reserves))}</strong>`]])}
    ${reserves.length > 0 && html`<ul class="rows">${reserves.map(safeRow)}</ul>`}
    ${forOwner(html`<div class="actions">
      ${button({ label: 'Add a Safe', look: 'small', run: openAdd })}
      ${payments.length > 0 && button({ label: 'Return the surplus', look: 'small', run: openReturn })}
    </div>`)}
  </div>`
}

export const reserveCard = view<[Balances | undefined]>((scope) => {
  const read = scope.load(() => wallet('reserves', {}), /^(proposal\.(confirmed|failed)|policy\.)/)
  scope.every(REFRESH_MS, read.reload)
  return (balances) =>
    balances &&
    card(
      'Reserve',
      show(read, ({ reserves }) => body(balances, reserves)),
    )
})
