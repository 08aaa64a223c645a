import { applyEdits } from 'jsonc-parser'

/** A stretch of a text. */
export interface Span {
  offset: number
  length: number
}

export interface Document {
  value: unknown
  /** Where the entry at this path is written, unless that is in several places. */
  spanOf(path: string[]): Span | undefined
}

/** Reads and edits one kind of config file, and leaves alone every byte that an edit is not about. */
export interface Syntax {
  /** Throws an error whose message goes on from the file's name. `listKey` must not be written twice. */
  read(text: string, listKey?: string): Document
  /** The whole text, with a new entry. */
  add(text: string, path: string[], entry: object): string
  /** The value of one entry, from its own source. */
  readEntry(source: string): unknown
  /** Sets keys in the source of one entry, or with `undefined` removes them. */
  setKeys(source: string, values: Record<string, unknown>): string
  /** Where each item of an entry's list begins. */
  itemOffsets(source: string, key: string): number[]
}

export const sourceOf = (text: string, { offset, length }: Span): string =>
  text.slice(offset, offset + length)

export const replacing = ({ offset, length }: Span, content: string) => ({ offset, length, content })

/** A string, number or boolean in every syntax. TOML also wants DEL escaped, which JSON.stringify leaves. */
export const literalOf = (value: unknown): string => JSON.stringify(value).replaceAll('\x7f', '\\u007f')

/** The line break and indentation before an offset, or one space where it does not begin its line. */
export function gapBefore(text: string, offset: number): string {
  const newline = text.lastIndexOf('\n', offset)
  const indentation = text.slice(newline + 1, offset)
  if (newline === -1 || indentation.trim() !== '') return ' '
  return `${text[newline - 1] === '\r' ? '\r\n' : '\n'}${indentation}`
}

/** Puts `items` in place of the first `count` items of an entry's list. */
export function setFirstItems(
  syntax: Syntax,
  source: string,
  key: string,
  count: number,
  items: string[],
): string {
  const offsets = syntax.itemOffsets(source, key)
  const [first, kept] = [offsets[0], offsets[count]]
  if (first === undefined || kept === undefined) return syntax.setKeys(source, { [key]: items })
  const content = items.map((item) => `${literalOf(item)},${gapBefore(source, first)}`).join('')
  return applyEdits(source, [{ offset: first, length: kept - first, content }])
}
