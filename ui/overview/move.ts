// The owner's own swap, bridge, deposit and withdrawal.
import type { Sealed } from '../../shared/config/sealed.ts'
import { assetsOf } from '../../shared/money/assets.ts'
import { OWNER, type Proposal } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import { wallet } from '../calls.ts'
import { refuseBlocked } from '../consent.ts'
import { field, form, selectField, type Values } from '../form.ts'
import { capital } from '../format.ts'
import { html } from '../html.ts'
import { show } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { view } from '../view.ts'
import { outcome, type Quote, review } from './send.ts'

const KINDS = [
  ['swap', 'Swap for another asset'],
  ['bridge', 'Move to another network'],
  ['deposit', 'Lend in Aave'],
  ['withdraw', 'Withdraw from Aave'],
] as const

function requestOf({
  kind,
  amount = '',
  symbol = '',
  chain = '',
  toSymbol = '',
  toChain = '',
}: Values): Request {
  const funds = { amount: amount.trim(), symbol, chain }
  if (kind === 'deposit' || kind === 'withdraw')
    return { type: 'yield', ...funds, protocol: 'aave', action: kind }
  return kind === 'bridge' ? { type: kind, ...funds, toChain } : { type: 'swap', ...funds, toSymbol }
}

export const move = view<[close: () => void]>((scope) => {
  const read = scope.load(readSealed)
  let typed: Values = { kind: 'swap', symbol: 'USDT' }
  let quote: Quote | undefined
  let proposal: Proposal | undefined

  function choice(label: string, name: string, options: (readonly [string, string])[]) {
    const value = (options.find(([key]) => key === typed[name]) ?? options[0])?.[0]
    return {
      value,
      field: selectField(label, name, options, { value, onChange: (next) => (typed[name] = next) }),
    }
  }

  function entry({ settings }: Sealed, close: () => void): unknown {
    const chains = settings.chains.filter(({ family }) => family === 'evm')
    const networks = chains.map(({ name }) => [name, capital(name)] as const)
    const kind = choice('Action', 'kind', [...KINDS])
    const chain = choice('Network', 'chain', networks)
    const assets = chains
      .filter(({ name }) => name === chain.value)
      .flatMap(assetsOf)
      .map(({ symbol }) => [symbol, symbol] as const)
    const symbol = choice('Asset', 'symbol', assets)
    const hint = kind.value === 'withdraw' ? 'Type "all" to withdraw everything.' : undefined
    return form({
      submit: 'Review',
      abortable: true,
      cancel: close,
      fields: html`${kind.field}
        <div class="pair">${chain.field}${symbol.field}</div>
        ${field('Amount', 'amount', { value: typed.amount, placeholder: '0.00', decimal: true, hint })}
        ${
          kind.value === 'swap' &&
          choice(
            'For',
            'toSymbol',
            assets.filter(([key]) => key !== symbol.value),
          ).field
        }
        ${
          kind.value === 'bridge' &&
          choice(
            'To',
            'toChain',
            networks.filter(([key]) => key !== chain.value),
          ).field
        }`,
      async run(values) {
        typed = values
        const request = requestOf(values)
        const simulation = await wallet('simulate', { agent: OWNER, request })
        refuseBlocked(simulation)
        quote = { request, simulation, forBooks: {} }
      },
    })
  }

  return (close) => {
    if (proposal) return outcome(proposal, close)
    if (!quote) return html`${show(read, ({ sealed }) => sealed && entry(sealed, close))}`
    return review(
      quote,
      () => (quote = undefined),
      (result) => (proposal = result),
    )
  }
})
