// The owner pays a list from a spreadsheet.
import { PurserError } from '../../shared/errors.ts'
import { feeCeiling } from '../../shared/messages/owner-action.ts'
import { summaryOf, violationsOf } from '../../shared/money/batch.ts'
import { type BatchSheet, readBatchSheet, withRowNumber } from '../../shared/money/batch-sheet.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import { proposalDetail } from '../activity/explain.ts'
import { batchRows, type Row, totalFacts } from '../batch.ts'
import { act, wallet } from '../calls.ts'
import { consentTo } from '../consent.ts'
import { field, form, labelled } from '../form.ts'
import { html } from '../html.ts'
import { notice } from '../parts.ts'
import { view } from '../view.ts'

interface Quote {
  sheet: BatchSheet
  rows: Row[]
  reason?: string
}

export async function quoteOf(sheet: BatchSheet, reason?: string): Promise<Quote> {
  try {
    const { payments } = await wallet('simulateBatch', { payments: sheet.payments })
    const [block] = violationsOf(payments).filter(({ decision }) => decision === 'block')
    if (block) throw new PurserError('refused', block.message, 'Nothing was sent.')
    const rows = payments.flatMap(({ action, violations }, at) =>
      action ? { action, violations, reference: sheet.payments[at]?.reference } : [],
    )
    return { sheet, rows, reason: reason || undefined }
  } catch (error) {
    throw withRowNumber(error, sheet)
  }
}

function review(
  { sheet, rows, reason }: Quote,
  back: () => void,
  sent: (proposal?: Proposal) => void,
): unknown {
  const warnings = rows.flatMap(({ violations }) => violations)
  // What the file says is signed. The quote came over the socket, where an agent could have put in its own address.
  const payments = sheet.payments.map((payment, at) => ({
    ...payment,
    shownTo: rows[at]?.action.to,
    maxFee: feeCeiling(rows[at]?.action.fee),
    feeSymbol: rows[at]?.action.fee?.symbol,
  }))
  return form({
    submit: 'Send all',
    cancel: back,
    cancelLabel: 'Back',
    fields: html`<strong>${summaryOf(rows)}</strong> ${totalFacts(rows.map(({ action }) => action))} ${batchRows(rows)}
      ${notice('plain', 'It cannot be undone, and uses none of the budgets of your agents. Each fee may rise to twice what is shown.')}
      ${warnings.length > 0 && html`<label class="check"><input type="checkbox" required />I have checked each warning, and accept the risk</label>`}`,
    run: async () =>
      sent((await act({ type: 'spend-batch', payments, reason, ...consentTo(sheet, warnings) })).proposal),
  })
}

export const sendBatch = view<[close: () => void, given?: Quote]>((_scope, _close, given) => {
  let quote = given
  let proposal: Proposal | undefined
  let typedReason: string | undefined

  return (close) => {
    if (proposal) {
      return html`<div class="stack">${proposalDetail(proposal)}
        <div class="actions"><button class="primary" @click=${close}>Done</button></div></div>`
    }
    if (quote)
      return review(quote, given ? close : () => (quote = undefined), (result) => (proposal = result))
    const hint = 'A CSV file with the columns to, amount, symbol and chain, and if you like reference.'
    return form({
      submit: 'Review',
      abortable: true,
      cancel: close,
      fields: html`${labelled('Spreadsheet', html`<input type="file" name="file" accept=".csv,.tsv,.txt" required />`, hint)}
        ${field('Reason', 'reason', { optional: true, value: typedReason, placeholder: 'Payroll for May' })}`,
      async run({ reason }, element) {
        typedReason = reason
        const file = new FormData(element).get('file')
        quote = await quoteOf(readBatchSheet(file instanceof File ? await file.text() : ''), reason)
      },
    })
  }
})
