import { describeStatus, type Invoice } from '../../shared/invoices/invoice.ts'
import { wallet } from '../calls.ts'
import { openDialog } from '../dialog.ts'
import { capital, exact, money } from '../format.ts'
import { html } from '../html.ts'
import { badge, button, card, empty, forOwner, segments, show, type Tone, time } from '../parts.ts'
import { view } from '../view.ts'
import { invoiceDetail, newInvoice } from './invoice.ts'
import { receiptList } from './receipts.ts'

const SHOWN = 200
const FILTERS = ['All', 'Unpaid'] as const

const TONES: Record<Invoice['status'], Tone> = {
  open: 'plain',
  part_paid: 'warn',
  paid: 'good',
  overpaid: 'warn',
  cancelled: 'plain',
}

const openInvoice = (reference: string) => openDialog('Invoice', (close) => invoiceDetail(reference, close))

function invoiceRow(invoice: Invoice): unknown {
  const { reference, chain, fromName, memo, due, received, status, late, toPay, createdAt } = invoice
  const paid = status === 'part_paid' || status === 'overpaid' ? `${exact(received)} received` : undefined
  const about = [capital(chain), fromName, memo, due && `due ${due}`, paid].filter(Boolean).join(' · ')
  return html`<li>
    <div class="grow"><strong class="one-line">${reference}</strong><small>${time(createdAt)} · ${about}</small></div>
    <strong class="end">${money(invoice)}</strong>
    ${badge(capital(describeStatus(invoice)), late && toPay ? 'bad' : TONES[status])}
    ${button({ label: `Show ${reference}`, icon: 'eye', look: 'ghost square', run: () => void openInvoice(reference) })}
  </li>`
}

export default view((scope) => {
  let filter: (typeof FILTERS)[number] = 'All'
  const invoices = scope.load(
    () => wallet('invoices/list', { limit: SHOWN, unpaid: filter === 'Unpaid' }),
    /^invoice\./,
  )
  const receipts = scope.load(
    () => wallet('invoices/receipts', { limit: SHOWN }),
    /^(invoice|receipt|transfer|proposal)\./,
  )

  function choose(chosen: typeof filter): void {
    filter = chosen
    invoices.reload()
  }
  const create = () => void openDialog('New invoice', (close) => newInvoice(close, openInvoice))

  return () => html`<div class="stack">
    ${card(
      'Invoices',
      show(invoices, (page) =>
        page.invoices.length > 0
          ? html`<ul class="rows">${page.invoices.map(invoiceRow)}</ul>`
          : empty('inbox', 'No invoices here', 'Make one, or have an agent call create_invoice.'),
      ),
      html`<div class="row">
        ${segments('Show', FILTERS, filter, choose)}
        ${forOwner(button({ label: 'New invoice', icon: 'plus', look: 'primary', run: create }))}
      </div>`,
    )}
    ${card(
      'Receipts',
      show(receipts, (page) => receiptList(page.receipts)),
    )}
  </div>`
})
