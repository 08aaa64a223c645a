// Edits to TOML that leave every other byte alone. An entry may be a table, an inline table or dotted keys.
import { type AST, getStaticTOMLValue, ParseError, parseTOML, traverseNodes } from 'toml-eslint-parser'
import { field, isObject } from '../../shared/schema.ts'
import { literalOf, type Span, type Syntax } from './syntax.ts'

/** A table's header, or a key with its value. */
interface Piece {
  path: string[]
  start: number
  end: number
  pair?: AST.TOMLKeyValue
  /** The length of the path of the table that holds it. */
  depth: number
}

function programOf(text: string): AST.TOMLProgram {
  try {
    // A space in place of the byte order mark keeps the offsets true.
    return parseTOML(text.replace(/^\uFEFF/, ' '), { tomlVersion: '1.1' })
  } catch (error) {
    if (!(error instanceof ParseError)) throw error
    throw new Error(`is not valid TOML: ${error.message.toLowerCase()} on line ${error.lineNumber}`)
  }
}

/** The library would write what is under a key "__proto__" into every object of this process. */
function contentOf(program: AST.TOMLProgram): unknown {
  traverseNodes(program, {
    enterNode(node) {
      if (node.type === 'TOMLKey' && getStaticTOMLValue(node).includes('__proto__'))
        throw new Error(`has the key "__proto__" on line ${node.loc.start.line}`)
    },
    leaveNode() {},
  })
  return getStaticTOMLValue(program)
}

function pairsOf(pair: AST.TOMLKeyValue, table: string[]): Piece[] {
  const path = [...table, ...getStaticTOMLValue(pair.key)]
  const inner = pair.value.type === 'TOMLInlineTable' ? pair.value.body : []
  const [start, end] = pair.range
  return [{ path, start, end, pair, depth: table.length }, ...inner.flatMap((each) => pairsOf(each, path))]
}

function piecesOf(text: string): Piece[] {
  return programOf(text).body[0].body.flatMap((node) => {
    if (node.type === 'TOMLKeyValue') return pairsOf(node, [])
    const path = node.resolvedKey.map(String)
    const header = { path, start: node.range[0], end: text.indexOf(']', node.key.range[1]) + 1, depth: 0 }
    return [header, ...node.body.flatMap((pair) => pairsOf(pair, path))]
  })
}

const isUnder = (path: string[]) => (piece: Piece) => path.every((key, at) => piece.path[at] === key)
const isInline = ({ pair }: Piece): boolean => pair?.parent.type === 'TOMLInlineTable'
const lineEndOf = (text: string, from: number): number => from + text.slice(from).search(/\r?\n|$/)
const newlineOf = (text: string): string => (text.includes('\r\n') ? '\r\n' : '\n')
const spliced = (text: string, start: number, end: number, content = ''): string =>
  `${text.slice(0, start)}${content}${text.slice(end)}`

const keyText = (path: string[]): string =>
  path.map((key) => (/^[\w-]+$/.test(key) ? key : literalOf(key))).join('.')

function valueText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(valueText).join(', ')}]`
  if (!isObject(value)) return literalOf(value)
  return `{ ${Object.entries(value)
    .map(([key, inner]) => `${keyText([key])} = ${valueText(inner)}`)
    .join(', ')} }`
}

function spanOf(text: string, path: string[]): Span | undefined {
  const pieces = piecesOf(text)
  const from = pieces.slice(pieces.findIndex(isUnder(path)))
  const stop = from.findIndex((piece) => !isUnder(path)(piece))
  const [run, rest] = stop === -1 ? [from, []] : [from.slice(0, stop), from.slice(stop)]
  const [first] = run
  // Codex may put the approvals of a server's tools anywhere, and no edit touches them.
  if (!first || rest.filter(isUnder(path)).some((piece) => piece.path[path.length] !== 'tools'))
    return undefined
  const end = Math.max(...run.map((piece) => piece.end))
  return { offset: first.start, length: (isInline(first) ? end : lineEndOf(text, end)) - first.start }
}

/** The path of the entry in its own source, which may begin above or at its name. */
function entryPathOf([first]: Piece[]): string[] {
  return first?.path.slice(0, first.path[0] === 'mcp_servers' ? 2 : 1) ?? []
}

function removing(source: string, piece: Piece): string {
  const { start, end } = piece
  const before = source.slice(0, start)
  if (isInline(piece)) {
    const comma = /^\s*,[ \t]*/.exec(source.slice(end))
    return comma
      ? spliced(source, start, end + comma[0].length)
      : spliced(source, before.search(/,?\s*$/), end)
  }
  // The line goes too, unless it has a comment.
  const hasComment = source.slice(end, lineEndOf(source, end)).trim() !== ''
  return spliced(source, hasComment ? start : before.search(/(\r?\n)?[ \t]*$/), end)
}

function setting(source: string, key: string, value: unknown): string {
  const pieces = piecesOf(source)
  const entry = entryPathOf(pieces)
  const own = pieces.filter(isUnder([...entry, key]))
  const whole = own.find(({ pair, path }) => pair && path.length === entry.length + 1)
  if (whole?.pair && value !== undefined) return spliced(source, ...whole.pair.value.range, valueText(value))
  // From the end, since without its header a table's keys would join the table above.
  const part = whole ?? own.at(-1)
  if (part) return setting(removing(source, part), key, value)
  const last = pieces.findLast(
    ({ pair, path, depth }) => pair && path.length > entry.length && depth <= entry.length,
  )
  if (value === undefined || !last) return source
  const pair = `${keyText([...entry.slice(last.depth), key])} = ${valueText(value)}`
  if (isInline(last)) return spliced(source, last.end, last.end, `, ${pair}`)
  const at = lineEndOf(source, last.end)
  return spliced(source, at, at, `${newlineOf(source)}${pair}`)
}

export const TOML: Syntax = {
  read: (text) => ({ value: contentOf(programOf(text)), spanOf: (path) => spanOf(text, path) }),
  add(text, path, entry) {
    const pairs = Object.entries(entry).map(([key, value]) => `${keyText([key])} = ${valueText(value)}`)
    const before = text.trim() === '' ? [] : text.endsWith('\n') ? [''] : ['', '']
    return text + [...before, `[${keyText(path)}]`, ...pairs, ''].join(newlineOf(text))
  },
  readEntry: (source) => entryPathOf(piecesOf(source)).reduce<unknown>(field, TOML.read(source).value),
  setKeys(source, values) {
    // New keys come first, since each is written after one that is there.
    const changes = Object.entries(values).sort(
      ([, a], [, b]) => Number(a === undefined) - Number(b === undefined),
    )
    return changes.reduce((edited, [key, value]) => setting(edited, key, value), source)
  },
  itemOffsets(source, key) {
    const pieces = piecesOf(source)
    const list = pieces.find(isUnder([...entryPathOf(pieces), key]))?.pair?.value
    return list?.type === 'TOMLArray' ? list.elements.map(({ range }) => range[0]) : []
  },
}
