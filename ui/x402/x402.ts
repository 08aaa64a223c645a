import { type Purchase, type Tally, X402Status } from '../../shared/x402/isolate-api.ts'
import { tool } from '../calls.ts'
import { count, money } from '../format.ts'
import { html } from '../html.ts'
import { card, empty, show, type Tone, tile, time } from '../parts.ts'
import { view } from '../view.ts'
import { latestPurchases, waiting } from './purchases.ts'
import { routesCard } from './routes.ts'

const total = (amounts: Record<string, string>) =>
  html`<p class="muted">In all <strong>${Object.entries(amounts)
    .map(([symbol, amount]) => money({ symbol, amount }))
    .join(' + ')}</strong></p>`

function tallies(amounts: Record<string, string>, all: Tally[], way: 'up' | 'down'): unknown {
  return html`${total(amounts)}
    <ul class="rows">
      ${all.map(
        (tally) => html`<li>
          ${tile(way, way === 'down' ? 'good' : 'plain')}
          <div class="grow">
            <strong class="one-line">${tally.service}</strong>
            <small>${count(tally.calls, 'call')} · latest ${time(tally.lastAt)}</small>
          </div>
          <strong class="end">${money(tally)}</strong>
        </li>`,
      )}
    </ul>`
}

function purchases(title: string, all: Purchase[], tone: Tone): unknown {
  if (all.length === 0) return undefined
  return card(
    title,
    html`<ul class="rows">
      ${all.map(
        (purchase) => html`<li>
          ${tile(tone === 'bad' ? 'alert' : 'clock', tone)}
          <div class="grow">
            <strong class="one-line">${purchase.url}</strong>
            <small>${time(purchase.at)} · ${purchase.note ?? 'It counts as spent until it is used or has expired.'}</small>
            <small class="mono">${purchase.to} on ${purchase.chain}</small>
          </div>
          <strong class="end">${money(purchase)}</strong>
        </li>`,
      )}
    </ul>`,
  )
}

export default view((scope) => {
  const status = scope.load(() => tool('x402_status', {}, X402Status), /^(proposal|x402|policy)\./)
  return () =>
    show(
      status,
      (value) => html`<div class="stack">
        ${purchases('Paid, not delivered', value.paidNotDelivered, 'bad')}
        ${waiting()}
        <div class="columns">
          ${card(
            'Spent',
            value.spent.length > 0
              ? tallies(value.totalSpent, value.spent, 'up')
              : empty(
                  'globe',
                  'Nothing bought yet',
                  'An agent pays for a URL with x402_fetch, under your policy.',
                ),
          )}
          ${card(
            'Earned',
            value.earned.length > 0
              ? tallies(value.totalEarned, value.earned, 'down')
              : empty('down', 'Nothing sold yet', 'Each answer that a buyer pays for counts here.'),
          )}
        </div>
        ${purchases('Authorized, with no answer so far', value.held, 'warn')}
        ${value.spent.length > 0 && latestPurchases()} ${routesCard(value.selling)}
      </div>`,
    )
})
