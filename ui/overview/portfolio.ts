import type { Result } from '../../shared/messages/api.ts'
import type { Balance, Position, WalletApi } from '../../shared/messages/wallet-api.ts'
import { capital, dollars, networkName, rough } from '../format.ts'
import { html } from '../html.ts'
import { badge, empty, notice } from '../parts.ts'

export type Holdings = Result<WalletApi, 'balances'>

const SERIES = ['USDT', 'ETH', 'XAUT', 'BTC', 'USAT']

const GLYPHS: Record<string, string> = { USDT: 'T', USAT: '$', USDC: '$', ETH: 'Ξ', XAUT: 'Au' }
const ASSETS_SHOWN = 7

function colourOf(symbol: string): string {
  return `--tone:var(--series-${SERIES.includes(symbol) ? SERIES.indexOf(symbol) : SERIES.length})`
}

const heldIn = ({ balances, positions = [] }: Holdings): (Balance | Position)[] =>
  [...balances, ...positions]
    .filter(({ balance }) => Number(balance) > 0)
    .sort((a, b) => Number(b.usd ?? 0) - Number(a.usd ?? 0))

const percent = (part: number): string => (part < 0.001 ? '<0.1%' : `${(part * 100).toFixed(1)}%`)

/** The total in dollars and how it is divided. What has no price is left out, and named. */
export function worth(holdings: Holdings): unknown {
  const held = heldIn(holdings)
  const bySymbol = new Map<string, number>()
  for (const { symbol, usd } of held) if (usd) bySymbol.set(symbol, (bySymbol.get(symbol) ?? 0) + Number(usd))
  const shares = [...bySymbol].sort((a, b) => b[1] - a[1])
  const total = shares.reduce((sum, [, usd]) => sum + usd, 0)
  const left = [
    ...new Set(held.flatMap(({ symbol, usd }) => (usd === undefined ? `${symbol} (no price)` : []))),
    ...holdings.errors.map(({ chain }) => `${networkName(chain)} (unreachable)`),
  ]
  const unknown = shares.length === 0 && left.length > 0
  return html`
    <p class="total figure">${unknown ? 'No dollar value' : dollars(total)}</p>
    ${
      total > 0 &&
      html`
      <div class="allocation">${shares.map(([symbol, usd]) => html`<i .style=${`${colourOf(symbol)};flex:${usd / total}`}></i>`)}</div>
      <ul class="row wrap legend" aria-label="Allocation">
        ${shares.map(([symbol, usd]) => html`<li><i class="dot" .style=${colourOf(symbol)}></i>${symbol} <span class="muted">${percent(usd / total)}</span></li>`)}
      </ul>`
    }
    ${left.length > 0 && html`<small>Not counted: ${left.join(', ')}</small>`}`
}

function assetRow(held: Balance | Position): unknown {
  const { symbol, chain, balance, usd } = held
  const pending = 'pending' in held && Number(held.pending) !== 0 && held.pending
  return html`<li>
    <span class="coin" aria-hidden="true" .style=${colourOf(symbol)}>${GLYPHS[symbol] ?? symbol.charAt(0)}</span>
    <div class="grow">
      <strong>${symbol}</strong> ${'apy' in held && badge(`${held.apy}% a year`, 'good')}
      <small>${networkName(chain)}${'protocol' in held && ` · lent on ${capital(held.protocol)}`}</small>
    </div>
    <div class="end">
      <span class="figure" title=${balance}>${rough(balance)}</span>
      <small>${usd === undefined ? 'No price' : dollars(usd)}${pending && ` · ${rough(pending)} pending`}</small>
    </div>
  </li>`
}

export function assets(holdings: Holdings): unknown {
  const held = heldIn(holdings)
  const failures = holdings.errors.map(({ chain, message }) =>
    notice('warn', html`<strong>${networkName(chain)}:</strong> ${message}`),
  )
  const none =
    failures.length === 0 &&
    empty(
      'wallet',
      'No funds yet',
      "Choose Receive for the wallet's address. Send only what agents may need.",
    )
  // What is lent is always in view, however little it is.
  const main = held.filter((each, at) => at < ASSETS_SHOWN || 'apy' in each)
  const rest = held.filter((each) => !main.includes(each))
  return html`<div class="stack">
    ${held.length > 0 ? html`<ul class="rows">${main.map(assetRow)}</ul>` : none}
    ${rest.length > 0 && html`<details><summary>${rest.length} more</summary><ul class="rows">${rest.map(assetRow)}</ul></details>`}
    ${failures}
  </div>`
}
