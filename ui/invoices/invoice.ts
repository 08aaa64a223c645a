// Making one invoice, and showing it to its payer.

import { describeStatus, type Invoice, paymentUri, restOf } from '../../shared/invoices/invoice.ts'
import { assetsOf, type Chain, hasAddress } from '../../shared/money/assets.ts'
import { qrSvg } from '../../shared/qr.ts'
import { act, wallet } from '../calls.ts'
import { download } from '../download.ts'
import { askFirst, field, form, labelled, selectField, type Values } from '../form.ts'
import { capital, moment, money } from '../format.ts'
import { html } from '../html.ts'
import { mark } from '../mark.ts'
import { provedAddress } from '../overview/proof.ts'
import { qrCode } from '../overview/receive.ts'
import { button, copyButton, facts, forOwner, notice, show } from '../parts.ts'
import { readSealed } from '../sealed.ts'
import { view } from '../view.ts'

export const newInvoice = view<[close: () => void, made: (reference: string) => void]>((scope) => {
  const read = scope.load(readSealed)
  let chosen: string | undefined

  async function create({
    amount = '',
    symbol = '',
    chain = '',
    ...rest
  }: Values): Promise<Invoice | undefined> {
    const optional = Object.fromEntries(Object.entries(rest).filter(([, value]) => value?.trim()))
    return (await act({ type: 'create-invoice', invoice: { amount, symbol, chain, ...optional } })).invoice
  }

  return (close, made) =>
    show(read, ({ sealed }) => {
      const chains = sealed?.settings.chains.filter(hasAddress) ?? []
      const chain = chains.find(({ name }) => name === chosen) ?? chains[0]
      const networks = chains.map(({ name }) => [name, capital(name)] as const)
      return form({
        submit: 'Make the invoice',
        cancel: close,
        fields: html`
          ${field('Amount', 'amount', { placeholder: '0.00', decimal: true })}
          <div class="pair">
            ${selectField('Network', 'chain', networks, { value: chain?.name, onChange: (name) => (chosen = name) })}
            ${selectField('Asset', 'symbol', chain ? assetsOf(chain).map(({ symbol }) => symbol) : [])}
          </div>
          ${field('Reference', 'reference', { optional: true, hint: 'Leave it empty for the next number.' })}
          ${field('Payer', 'from', { optional: true, hint: 'An address or a listed name. With it, part payments are matched too.' })}
          ${field('What it is for', 'memo', { optional: true })}
          ${labelled('Due day', html`<input type="date" name="due" max="9999-12-31" />`)}`,
        async run(values) {
          const invoice = await create(values)
          close()
          if (invoice) made(invoice.reference)
        },
      })
    })
})

/** The URI is made here, from the proved address, so that no other can be slipped into the code. */
function request(invoice: Invoice, chains: Chain[]): unknown {
  const { symbol, toPay } = invoice
  const chain = chains.find(({ name }) => name === invoice.chain)
  const asset = chain && assetsOf(chain).find((each) => each.symbol === symbol)
  if (toPay === undefined || !chain || !asset) return undefined

  const draw = (address: string): unknown => {
    const uri = paymentUri(chain, asset, { ...invoice, address }, restOf(invoice))
    const save = () => download(new Response(qrSvg(uri)), `invoice-${invoice.number}.svg`)
    return html`<div class="receive">
      ${qrCode(uri, 'The payment URI as a QR code')}
      <p class="mono">${address}</p>
      <div class="row">
        ${copyButton(uri, 'Copy URI')} ${copyButton(address, 'Copy address')}
        ${button({ label: 'Save QR', icon: 'download', run: save })}
      </div>
    </div>`
  }
  return html`<p>Pay exactly <strong>${toPay} ${symbol}</strong> on ${capital(chain.name)}. Its last digits tell it from other invoices.</p>
    ${provedAddress({ chain: chain.name, claimed: invoice.address, draw })}
    ${mark() && notice('bad', html`<strong>This is a ${mark()}.</strong> Never send real funds to it.`)}`
}

export const invoiceDetail = view<[reference: string, close: () => void]>((scope, reference) => {
  const read = scope.load(
    () => Promise.all([wallet('invoices/find', { reference }), readSealed()]),
    /^invoice\./,
  )
  return (_reference, close) =>
    show(read, ([invoice, { sealed }]) => {
      const { symbol, payments, toPay } = invoice
      const cancel = () =>
        askFirst('Cancel the invoice', {
          submit: 'Cancel it',
          cancelLabel: 'Keep it',
          danger: true,
          fields: html`<p>No later payment is matched to ${invoice.reference}, and its reference stays taken.</p>`,
          run: () => act({ type: 'cancel-invoice', reference }),
        })
      return html`<div class="stack">
        ${request(invoice, sealed?.settings.chains ?? [])}
        ${facts([
          ['Reference', invoice.reference],
          ['Amount', `${money(invoice)} on ${capital(invoice.chain)}`],
          ['Status', capital(describeStatus(invoice))],
          ['For', invoice.memo],
          ['Payer', invoice.from && [invoice.fromName, invoice.from].filter(Boolean).join(', ')],
          ['Due', invoice.due],
          ['Made by', invoice.agent],
          ...payments.map(({ amount, at }): [string, string] => [
            'Received',
            `${money({ amount, symbol })}, ${moment(at)}`,
          ]),
        ])}
        <div class="actions">
          ${toPay && forOwner(button({ label: 'Cancel the invoice', look: 'danger', run: cancel }))}
          <button class="primary" @click=${close}>Done</button>
        </div>
      </div>`
    })
})
