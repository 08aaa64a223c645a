import { PurserError } from '../../shared/errors.ts'
import { openDialog } from '../dialog.ts'
import { download } from '../download.ts'
import { form, labelled, selectField } from '../form.ts'
import { html } from '../html.ts'
import { fetchOwn } from '../http.ts'

const dayField = (label: string, name: string) =>
  labelled(label, html`<input type="date" name=${name} max="9999-12-31" />`)

const FORMATS = [
  ['books', 'For a spreadsheet'],
  ['koinly', 'For Koinly'],
] as const

export function openBooks(): void {
  openDialog('Export the books', (close) =>
    form({
      submit: 'Download CSV',
      cancel: close,
      fields: html`<p class="muted">Each movement of money with its fee, counterparty, reference and dollar value, between the opening and closing balances.</p>
        ${selectField('Format', 'format', FORMATS)}
        ${dayField('First day', 'from')}${dayField('Last day', 'to')}
        <small>Days are in UTC, and both are included. Leave them empty for everything.</small>`,
      async run({ from = '', to = '', format = '' }) {
        if (from && to && from > to)
          throw new PurserError('usage', 'The first day is after the last.', 'Swap them.')
        const name = [`purser-${format}`, from, to].filter(Boolean).join('_')
        await download(
          await fetchOwn(`/ui/books.csv?${new URLSearchParams({ from, to, format })}`),
          `${name}.csv`,
        )
        close()
      },
    }),
  )
}
