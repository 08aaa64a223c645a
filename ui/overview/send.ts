import type { Sealed } from '../../shared/config/sealed.ts'
import type { Balance } from '../../shared/messages/wallet-api.ts'
import { assetsOf, type Chain, hasAddress } from '../../shared/money/assets.ts'
import { OWNER, type Proposal, type Simulation } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import { TRUSTED } from '../../shared/policy/document.ts'
import { proposalDetail } from '../activity/explain.ts'
import { act, wallet } from '../calls.ts'
import { feeLimit, refuseBlocked, warningFields, wordOn } from '../consent.ts'
import { effects } from '../decision.ts'
import { field, form, selectField, type Values } from '../form.ts'
import { exact, networkName } from '../format.ts'
import { html } from '../html.ts'
import { notice, show } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { view } from '../view.ts'

const SUGGESTIONS = 200

const RECIPIENTS: Partial<Record<Chain['family'], string>> = {
  lightning: 'An invoice, a Lightning address, or a name',
  rgb: 'An RGB invoice',
}

/** An RGB node's own bitcoin only pays its fees. */
const sendable = (chain: Chain) => (chain.family === 'rgb' ? chain.tokens : assetsOf(chain))

export interface Quote {
  request: Request
  simulation: Simulation
  forBooks: { reason?: string; reference?: string }
}

async function quoteOf(values: Values, family?: Chain['family']): Promise<Quote> {
  const { amount = '', symbol = '', chain = '', to = '', reason, reference } = values
  const funds = { amount: amount.trim(), symbol }
  const request: Request =
    family === 'rgb'
      ? { type: 'rgb-transfer', ...funds, chain: 'rgb', invoice: to.trim() }
      : { type: 'payment', ...funds, chain, to: to.trim() }
  const simulation = await wallet('simulate', { agent: OWNER, request })
  refuseBlocked(simulation)
  const forBooks = { reason: reason?.trim() || undefined, reference: reference?.trim() || undefined }
  // What was typed is signed. The quote came over the socket, where an agent could have put in its own address.
  const shown = request.type === 'payment' ? { ...request, shownTo: simulation.action?.to } : request
  return { request: shown, simulation, forBooks }
}

export function review(
  { request, simulation, forBooks }: Quote,
  back: () => void,
  sent: (proposal?: Proposal) => void,
) {
  const { action, violations } = simulation
  return form({
    submit: 'Send',
    cancel: back,
    cancelLabel: 'Back',
    fields: html`${action && effects(action, [feeLimit(simulation)])} ${warningFields(violations, action?.to)}
      ${notice('plain', 'It cannot be undone. It uses none of the budgets of your agents.')}`,
    run: async () =>
      sent((await act({ type: 'spend', request, ...wordOn(simulation), ...forBooks })).proposal),
  })
}

export const outcome = (
  proposal: Proposal,
  close: () => void,
) => html`<div class="stack">${proposalDetail(proposal)}
  <div class="actions"><button class="primary" @click=${close}>Done</button></div></div>`

export const send = view<[close: () => void, balances: Balance[]]>((scope) => {
  const read = scope.load(readSealed)
  let typed: Values = {}
  let quote: Quote | undefined
  let proposal: Proposal | undefined

  function entry({ settings, policy }: Sealed, balances: Balance[], close: () => void): unknown {
    const chains = settings.chains.filter((each) => sendable(each).length > 0)
    const chain = chains.find(({ name }) => name === typed.chain) ?? chains[0]
    const symbols = chain ? sendable(chain).map(({ symbol }) => symbol) : []
    const symbol = symbols.find((each) => each === typed.symbol) ?? symbols[0]
    const held = balances.find((each) => each.chain === chain?.name && each.symbol === symbol)
    const networks = chains.map(({ name }) => [name, networkName(name)] as const)
    const hint = `${held ? `You have ${exact(held.balance)} ${symbol}. ` : ''}${chain && hasAddress(chain) ? 'Type "all" to send everything.' : ''}`
    return form({
      submit: 'Review',
      abortable: true,
      cancel: close,
      fields: html`
        ${field('To', 'to', { value: typed.to, placeholder: (chain && RECIPIENTS[chain.family]) ?? 'An address, or the name of a recipient', list: 'recipients' })}
        <datalist id="recipients">
          ${policy.lists[TRUSTED]?.slice(0, SUGGESTIONS).map(({ name, address }) => html`<option value=${name ?? address}></option>`)}
        </datalist>
        <div class="pair">
          ${selectField('Network', 'chain', networks, { value: chain?.name, onChange: (name) => (typed.chain = name) })}
          ${selectField('Asset', 'symbol', symbols, { value: symbol, onChange: (name) => (typed.symbol = name) })}
        </div>
        ${field('Amount', 'amount', { value: typed.amount, placeholder: '0.00', decimal: true, hint })}
        <div class="pair">
          ${field('Reason', 'reason', { value: typed.reason, optional: true, placeholder: 'Optional, for the books' })}
          ${field('Reference', 'reference', { value: typed.reference, optional: true, placeholder: 'Optional' })}
        </div>`,
      async run(values) {
        typed = values
        quote = await quoteOf(values, chain?.family)
      },
    })
  }

  return (close, balances) => {
    if (proposal) return outcome(proposal, close)
    if (quote)
      return review(
        quote,
        () => (quote = undefined),
        (result) => (proposal = result),
      )
    return html`${show(read, ({ sealed }) => sealed && entry(sealed, balances, close))}`
  }
})
