import { styleText } from 'node:util'
import type { Command } from 'commander'
import { visible } from '../../shared/wording/text.ts'
import { globalsOf } from './command.ts'

type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'inverse'
type Span = string | { text: string; style: Style }

/** One line of output. Its text is always made visible, so nobody's words can steer the terminal. */
export type Line = Span | Span[]

const styled = (style: Style) => (text: string) => ({ text, style })
export const bold = styled('bold')
export const dim = styled('dim')
export const red = styled('red')
export const green = styled('green')
export const yellow = styled('yellow')
export const inverse = styled('inverse')

export function render(line: Line, colours: boolean): string {
  if (typeof line === 'string') return visible(line)
  if (Array.isArray(line)) return line.map((span) => render(span, colours)).join('')
  return colours ? styleText(line.style, visible(line.text)) : visible(line.text)
}

function write(stream: NodeJS.WriteStream, lines: Line[]): void {
  const colours = stream.isTTY && stream.hasColors()
  stream.write(lines.map((line) => `${render(line, colours).trimEnd()}\n`).join(''))
}

/** A command's result. */
export const print = (lines: Line[]): void => write(process.stdout, lines)

/** What goes with a question or a failure. It stays out of a result that is piped. */
export const remark = (lines: Line[]): void => write(process.stderr, lines)

/** JSON on one line and in ASCII, which is safe to show too. */
export function jsonLine(data: unknown): string {
  const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return `${JSON.stringify(data).replace(/[^ -~]/g, escaped)}\n`
}

/** Prints `data` under --json, and otherwise the lines. */
export function report(command: Command, data: unknown, lines: Line[]): void {
  const { json, mark } = globalsOf(command)
  if (json)
    process.stdout.write(
      jsonLine(mark && !Array.isArray(data) ? Object.assign({ network: mark }, data) : data),
    )
  else print(lines)
}

export function indent(lines: Line[], prefix = '  '): Line[] {
  return lines.map((line) => [prefix, line].flat())
}

/** Rows in aligned columns, under a header if one is given. */
export function table(rows: Line[][], header?: string[]): Line[] {
  const all = header ? [header.map(dim), ...rows] : rows
  const widthOf = (cell: Line) => render(cell, false).length
  const widths: number[] = []
  for (const row of all)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell))
  const gap = (cell: Line, column: number) => ' '.repeat((widths[column] ?? 0) - widthOf(cell) + 2)
  return all.map((row) => row.flatMap((cell, column) => [cell, gap(cell, column)].flat()))
}

/** Labelled values, one a line. Those without a value are left out. */
export function fields(pairs: [label: string, value: Line | undefined][]): Line[] {
  return table(pairs.flatMap(([label, value]) => (value === undefined ? [] : [[dim(label), value]])))
}

/** A moment in local time, such as "2026-03-01 14:05:09". */
export function timeOf(at: number): string {
  const local = new Date(at - new Date(at).getTimezoneOffset() * 60_000)
  return local.toISOString().slice(0, 19).replace('T', ' ')
}

export function count(number: number, noun: string, plural = `${noun}s`): string {
  return `${number} ${number === 1 ? noun : plural}`
}
