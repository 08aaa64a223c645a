import type { Receipt } from '../../shared/invoices/api.ts'
import { OWN_FUNDS } from '../../shared/money/books.ts'
import { act, wallet } from '../calls.ts'
import { openDialog } from '../dialog.ts'
import { field, form, selectField } from '../form.ts'
import { capital, money } from '../format.ts'
import { html } from '../html.ts'
import { badge, button, empty, forOwner, show, time } from '../parts.ts'
import { view } from '../view.ts'

const CHOICES = 1000

const receiptForm = view<[Receipt, close: () => void]>((scope) => {
  const unpaid = scope.load(() => wallet('invoices/list', { limit: CHOICES, unpaid: true }))
  return (receipt, close) =>
    show(unpaid, ({ invoices }) => {
      const choices = invoices
        .filter(({ symbol, reference }) => symbol === receipt.symbol && reference !== receipt.invoice)
        .map((invoice) => [invoice.reference, `${invoice.reference}: ${money(invoice)}`] as const)
      const options = [['', 'None'] as const, ...(receipt.invoice ? [receipt.invoice] : []), ...choices]
      const hint = `It goes into the books. With "${OWN_FUNDS}", the receipt is no income.`
      return form({
        submit: 'Save',
        cancel: close,
        fields: html`<p>${money(receipt)} on ${capital(receipt.chain)}</p>
          ${selectField('Invoice', 'reference', options, { value: receipt.invoice ?? '' })}
          ${field('Label', 'label', { value: receipt.label, optional: true, hint })}`,
        async run({ reference = '', label = '' }) {
          const { seq } = receipt
          if (reference !== (receipt.invoice ?? ''))
            await act({ type: 'match-receipt', receipt: seq, reference: reference || null })
          if (label.trim() !== (receipt.label ?? ''))
            await act({ type: 'label-receipt', receipt: seq, label: label.trim() || null })
          close()
        },
      })
    })
})

function receiptRow(receipt: Receipt): unknown {
  const { chain, from, arrivedAt, invoice, label, reversed } = receipt
  const edit = () => void openDialog('Match or label the receipt', (close) => receiptForm(receipt, close))
  const marks = [invoice && badge(invoice, 'good'), label && badge(label, 'info')].filter(Boolean)
  return html`<li>
    <div class="grow">
      <strong>${money(receipt)}</strong>
      <small>${arrivedAt && time(arrivedAt)} · ${capital(chain)}</small>
      ${from && html`<small class="mono">${from}</small>`}
    </div>
    ${reversed ? badge('Undone by a reorg', 'bad') : marks.length > 0 ? marks : badge('Unmatched')}
    ${!reversed && forOwner(button({ label: 'Match or label', look: 'small', run: edit }))}
  </li>`
}

export const receiptList = (receipts: Receipt[]) =>
  receipts.length > 0
    ? html`<ul class="rows">${receipts.map(receiptRow)}</ul>`
    : empty('down', 'Nothing received yet', 'What others send to the wallet shows here.')
