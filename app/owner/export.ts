import { compilePolicy } from '../../shared/policy/compile.ts'
import type { DaemonCalls } from '../daemon/client.ts'
import { BOOKS_HEADER, booksLine, type Period, readStatement } from './books/books.ts'
import { koinlyLines } from './books/koinly.ts'
import { CSV_HEADER, csvRow, ledgerPages } from './ledger-export.ts'

export interface Export extends Period {
  /** The books, in place of the whole ledger. */
  money?: boolean
  /** The books as Koinly imports them. */
  koinly?: boolean
  /** Writes one record as JSON. Without it the export is CSV. */
  jsonLine?: (record: unknown) => string
}

/** The ledger or the books as text, oldest first. */
export async function* exported(
  { call, wallet }: DaemonCalls,
  { money, koinly, jsonLine, ...period }: Export,
): AsyncGenerator<string> {
  const pages = ledgerPages((page) => call('purser/ledger', page))
  if (!money && !koinly) {
    if (!jsonLine) yield CSV_HEADER
    for await (const entries of pages) yield entries.map(jsonLine ?? csvRow).join('')
    return
  }
  const [{ sealed }, { balances }] = await Promise.all([wallet('sealed', {}), wallet('knownBalances', {})])
  const statement = await readStatement(pages, balances, period, sealed && compilePolicy(sealed.policy))
  if (koinly) return yield* koinlyLines(statement)
  if (!jsonLine) yield BOOKS_HEADER
  for (const rows of [statement.opening, statement.rows, statement.closing])
    for (const row of rows) yield (jsonLine ?? booksLine)(row)
}
