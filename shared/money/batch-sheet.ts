// A batch as a spreadsheet.
import { messageOf, PurserError } from '../errors.ts'
import { readSheet, sheetError } from '../spreadsheet.ts'
import { quote } from '../wording/text.ts'
import { formatAmount, parsePositiveAmount } from './amount.ts'
import { MAX_BATCH_PAYMENTS } from './batch.ts'

const COLUMNS = {
  to: ['to', 'address', 'wallet', 'recipient', 'payee', 'contact', 'name'],
  amount: ['amount'],
  symbol: ['symbol', 'asset', 'token', 'currency'],
  chain: ['chain', 'network'],
  reference: ['reference', 'ref', 'invoice', 'memo'],
}

export interface BatchSheet {
  payments: { to: string; amount: string; symbol: string; chain: string; reference?: string }[]
  /** The row of each payment. */
  rows: number[]
}

/** Such as 1,500 or 1.500: thousands in one country, and decimals in the next. */
const couldBeThousands = (text: string, mark: string): boolean =>
  new RegExp(`^[1-9]\\d{0,2}\\${mark}\\d{3}$`).test(text)

const hasDecimalComma = (text: string): boolean => /^(\d+|\d{1,3}([.\s'’]\d{3})+),\d+$/.test(text)

/** `isContinental` says that the sheet comes from where a dot marks thousands. */
function amountOf(text: string, isContinental: boolean): string {
  if (couldBeThousands(text, ',') || (isContinental && couldBeThousands(text, '.'))) {
    const [whole, decimal] = [text.replace(/[.,]/, ''), `${text.replace(',', '.')}0`]
    throw new Error(
      `The amount ${quote(text)} could have a decimal or a thousands mark. Write ${whole} or ${decimal}.`,
    )
  }
  if (hasDecimalComma(text)) return text.replace(/[.\s'’]/g, '').replace(',', '.')
  return /^\d{1,3}([,\s'’]\d{3})+(\.\d+)?$/.test(text) ? text.replace(/[,\s'’]/g, '') : text
}

/** `defaults` fill cells that are empty. Every row is read before anything is paid. */
export function readBatchSheet(text: string, defaults: { symbol?: string; chain?: string } = {}): BatchSheet {
  const { rows, delimiter } = readSheet(text, COLUMNS, ['to', 'amount'])
  if (rows.length === 0) throw sheetError('The file has a header and no payments.')
  if (rows.length > MAX_BATCH_PAYMENTS)
    throw sheetError(
      `The file has ${rows.length} payments, and a batch holds ${MAX_BATCH_PAYMENTS}.`,
      'Split the file.',
    )
  const isContinental = delimiter === ';' || rows.some(({ cells }) => hasDecimalComma(cells.amount))

  const payments = rows.map(({ number, cells }) => {
    const { to, symbol, chain, reference } = cells
    const named = { to, symbol: symbol || defaults.symbol || '', chain: chain || defaults.chain || '' }
    try {
      const [empty] = Object.entries(named).find(([, value]) => !value) ?? []
      if (empty) throw new Error(`Its "${empty}" is empty.`)
      const amount = formatAmount(parsePositiveAmount(amountOf(cells.amount, isContinental)))
      return { ...named, amount, reference: reference || undefined }
    } catch (error) {
      throw sheetError(`Row ${number}: ${messageOf(error)}`, 'Correct the file. Nothing was paid.')
    }
  })
  return { payments, rows: rows.map(({ number }) => number) }
}

/** The wallet counts payments, and the owner looks at rows. */
export function withRowNumber(error: unknown, { rows }: BatchSheet): unknown {
  if (!(error instanceof PurserError)) return error
  const message = error.message.replace(/^Payment (\d+)/, (_, number) => `Row ${rows[number - 1]}`)
  return new PurserError(error.code, message, error.hint, error)
}
