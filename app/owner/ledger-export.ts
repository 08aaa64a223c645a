import type { LedgerEntry } from '../../shared/messages/ledger.ts'
import type { Page } from '../../shared/messages/wallet-api.ts'
import { visible } from '../../shared/wording/text.ts'

const PAGE_SIZE = 1000

/** Reads entries, newest first. */
export type ReadLedger = (page: Page) => Promise<{ entries: LedgerEntry[] }>

/** The ledger as it stood at the call, oldest first, a page at a time. */
export async function* ledgerPages(read: ReadLedger): AsyncGenerator<LedgerEntry[]> {
  const [newest] = (await read({ limit: 1 })).entries
  const length = newest?.number ?? 0
  for (let done = 0; done < length; done += PAGE_SIZE) {
    const limit = Math.min(PAGE_SIZE, length - done)
    yield (await read({ limit, before: done + limit + 1 })).entries.reverse()
  }
}

const COLUMNS: Record<string, (entry: LedgerEntry) => string | undefined> = {
  number: ({ number }) => String(number),
  time: ({ at }) => new Date(at).toISOString(),
  log: ({ log }) => log,
  type: ({ type }) => type,
  id: ({ id }) => id,
  summary: ({ summary }) => summary,
  agent: ({ proposal }) => proposal?.agent,
  status: ({ proposal }) => proposal?.status,
  chain: ({ proposal }) => proposal?.action.chain,
  symbol: ({ proposal }) => proposal?.action.symbol,
  amount: ({ proposal }) => proposal?.action.amount,
  to: ({ proposal }) => proposal?.action.to,
  to_name: ({ proposal }) => proposal?.action.toName,
  fee: ({ proposal }) => proposal?.feePaid?.amount,
  fee_symbol: ({ proposal }) => proposal?.feePaid?.symbol,
  tx_hash: ({ proposal }) => proposal?.txHash,
  rules: ({ proposal }) => proposal?.violations.map(({ rule }) => rule).join(' '),
  reason: ({ proposal }) => proposal?.reason,
}

// A spreadsheet runs a cell that starts with one of these (OWASP, "CSV Injection"). Where the locale
// separates cells with semicolons, one also starts after each semicolon.
const FORMULA = /(^|;)(?=[\s"]*[=+\-@＝＋－＠])/g

/** One line of RFC 4180 CSV whose cells stay text in a spreadsheet and in a terminal. */
export function csvLine(cells: (string | undefined)[]): string {
  const safe = cells.map((cell = '') => visible(cell).replace(FORMULA, "$1'"))
  return `${safe.map((cell) => (/[",;]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(',')}\r\n`
}

export const CSV_HEADER = csvLine(Object.keys(COLUMNS))

export const csvRow = (entry: LedgerEntry): string =>
  csvLine(Object.values(COLUMNS).map((cell) => cell(entry)))
