// Reads a table as people and spreadsheets save it.
import Papa from 'papaparse'
import { PurserError } from './errors.ts'
import { quote } from './wording/text.ts'

const DELIMITERS = [',', ';', '\t', '|']
/** Title rows may stand above the header. */
const HEADER_WITHIN_ROWS = 50
export const MAX_SHEET_CHARACTERS = 8 * 1024 * 1024

export interface SheetRow<Column extends string> {
  /** Its number as a spreadsheet shows it, from 1. */
  number: number
  /** Trimmed. A column that the sheet lacks is empty. */
  cells: Record<Column, string>
}

export interface Sheet<Column extends string> {
  rows: SheetRow<Column>[]
  delimiter: string
}

export const sheetError = (message: string, hint = 'Correct the file. Nothing was done.'): PurserError =>
  new PurserError('invalid_sheet', message, hint)

const headingOf = (cell: string): string =>
  cell
    .toLowerCase()
    .replace(/[\s_-]+/g, ' ')
    .trim()

/** Whether two neighbours look like one number that an unquoted comma has split, as in 1,500. */
const hasSplitNumber = (cells: string[]): boolean =>
  cells.some((cell, at) => /^\d+$/.test(cell) && /^\d+(\.\d+)?$/.test(cells[at + 1] ?? ''))

/**
 * `columns` gives the headings that each column may have, in lower case. Where a sheet has several of them,
 * the first with a value counts. Other columns and empty rows are passed over.
 */
export function readSheet<Column extends string>(
  text: string,
  columns: Record<Column, readonly string[]>,
  required: readonly NoInfer<Column>[],
): Sheet<Column> {
  if (text.length > MAX_SHEET_CHARACTERS) throw sheetError('The file is over 8 MB.')
  const isHeader = (row: string[]): boolean =>
    required.every((column) => row.some((cell) => columns[column].includes(headingOf(cell))))
  // One file can mix the line endings of several editors.
  const lines = text.replace(/\r\n?/g, '\n')
  const delimiter = DELIMITERS.find((each) =>
    Papa.parse<string[]>(lines, { delimiter: each, preview: HEADER_WITHIN_ROWS }).data.some(isHeader),
  )
  if (delimiter === undefined) {
    const wanted = required.map((column) => `"${columns[column][0]}"`).join(' and ')
    throw sheetError(
      `The file has no header row with ${wanted}.`,
      'Name the columns, and save it as CSV in UTF-8.',
    )
  }

  const { data, errors } = Papa.parse<string[]>(lines, { delimiter, transform: (cell) => cell.trim() })
  if (errors[0]) throw sheetError(`Row ${(errors[0].row ?? 0) + 1} has a quotation mark that is not closed.`)
  const headerAt = data.findIndex(isHeader)
  const headings = (data[headerAt] ?? []).map(headingOf)
  const places = Object.entries<readonly string[]>(columns).map(([column, names]) => {
    const twice = names.find((name) => headings.indexOf(name) !== headings.lastIndexOf(name))
    if (twice) throw sheetError(`Two columns are headed ${quote(twice)}.`)
    return [column, names.map((name) => headings.indexOf(name))] as const
  })
  const width = headings.findLastIndex(Boolean) + 1

  const rows = data.flatMap((row, at) => {
    if (at <= headerAt || !row.some(Boolean) || isHeader(row)) return []
    const isSplit = delimiter === ',' && row.length !== headings.length && hasSplitNumber(row)
    if (isSplit || row.slice(width).some(Boolean)) {
      const hint = `Put quotation marks round a value that holds ${quote(delimiter)}, and write 1500 for 1,500.`
      throw sheetError(`Row ${at + 1} has ${row.length} cells, and the header has ${width}.`, hint)
    }
    const cells = places.map(([column, all]) => [column, all.map((place) => row[place]).find(Boolean) ?? ''])
    return { number: at + 1, cells: Object.fromEntries(cells) }
  })
  return { rows, delimiter }
}
