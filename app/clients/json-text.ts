// Edits to JSON with comments that leave every other byte alone. jsonc-parser's own `modify`
// reformats the lines around an edit, and drops the comments before a property that it removes.
import {
  applyEdits,
  createScanner,
  type Edit,
  getNodeValue,
  modify,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser'
import { gapBefore, replacing, type Syntax } from './syntax.ts'

type Parser = (text: string) => Node | undefined

export function treeOf(text: string, errors: ParseError[] = []): Node | undefined {
  // A space in place of the byte order mark keeps the offsets true.
  return parseTree(text.replace(/^\uFEFF/, ' '), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true,
  })
}

/** An object's values by key. As in JSON.parse, the last of two equal keys counts. */
function membersOf(node: Node | undefined): Map<string, Node> {
  const properties = node?.type === 'object' ? (node.children ?? []) : []
  return new Map(
    properties.flatMap(({ children: [key, value] = [] }) => (value ? [[key?.value, value]] : [])),
  )
}

const endOf = (node: Node): number => node.offset + node.length

function inline(value: unknown): string {
  return JSON.stringify(value, null, 1).replace(/,\n */g, ', ').replace(/\n */g, '')
}

function removingCommaAfter(text: string, node: Node | undefined): Edit[] {
  if (!node) return []
  const scanner = createScanner(text, true)
  scanner.setPosition(endOf(node))
  scanner.scan()
  const offset = scanner.getTokenOffset()
  return text[offset] === ',' ? [{ offset, length: 1, content: '' }] : []
}

function removing(text: string, siblings: Node[], node: Node): Edit[] {
  const own = removingCommaAfter(text, node)
  const comma = own.length > 0 ? own : removingCommaAfter(text, siblings[siblings.indexOf(node) - 1])
  // The line goes too, unless what follows would then join a comment on the line above.
  const gap = /^,?\r?\n/.test(text.slice(endOf(node))) ? gapBefore(text, node.offset) : ''
  const offset = node.offset - (gap === ' ' ? 0 : gap.length)
  return [{ offset, length: endOf(node) - offset, content: '' }, ...comma]
}

function setting(text: string, object: Node, key: string, value: unknown): Edit[] {
  const siblings = object.children ?? []
  const present = membersOf(object).get(key)
  if (value === undefined) return present?.parent ? removing(text, siblings, present.parent) : []
  if (present) return [replacing(present, inline(value))]
  const property = `${JSON.stringify(key)}: ${inline(value)}`
  const last = siblings.at(-1)
  if (!last) return [{ offset: object.offset + 1, length: 0, content: property }]
  return [{ offset: endOf(last), length: 0, content: `,${gapBefore(text, last.offset)}${property}` }]
}

/** Sets keys of the object that is the whole of `text`, or with `undefined` removes them. */
export function setKeys(text: string, values: Record<string, unknown>, parse: Parser = treeOf): string {
  return Object.entries(values).reduce((edited, [key, value]) => {
    const object = parse(edited)
    return object ? applyEdits(edited, setting(edited, object, key, value)) : edited
  }, text)
}

/** All but `add`, for any kind of JSON that `parse` reads. */
export function jsonSyntax(parse: Parser): Omit<Syntax, 'add'> {
  return {
    read(text, listKey) {
      const root = parse(text)
      if (root && root.type !== 'object') throw new Error('does not hold a JSON object')
      const lists = root?.children?.filter(({ children }) => children?.[0]?.value === listKey) ?? []
      if (lists.length > 1) throw new Error(`has "${listKey}" twice`)
      return {
        value: root && getNodeValue(root),
        spanOf: (path) => path.reduce((node, key) => membersOf(node).get(key), root),
      }
    },
    readEntry(source) {
      const node = parse(source)
      return node && getNodeValue(node)
    },
    setKeys: (source, values) => setKeys(source, values, parse),
    itemOffsets: (source, key) =>
      membersOf(parse(source))
        .get(key)
        ?.children?.map(({ offset }) => offset) ?? [],
  }
}

function validTreeOf(text: string): Node | undefined {
  const errors: ParseError[] = []
  const root = treeOf(text, errors)
  const [error] = errors
  if (!error) return root
  const line = text.slice(0, error.offset).split('\n').length
  const words = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&')
  throw new Error(`is not valid JSON: ${words.toLowerCase()} on line ${line}`)
}

/** Sets the value at a path, indented as the rest of the file is. The index -1 appends, and `undefined` removes. */
export function setPath(text: string, path: (string | number)[], value: unknown): string {
  const [, indentation = '  '] = /^([ \t]+)"/m.exec(text) ?? []
  const formattingOptions = {
    insertSpaces: !indentation.includes('\t'),
    tabSize: indentation.replace('\t', '    ').length,
  }
  const [, mark = '', body = ''] = /^(\uFEFF?)(.*)$/s.exec(text) ?? []
  return `${mark}${applyEdits(body, modify(body, path, value, { formattingOptions }))}${body === '' ? '\n' : ''}`
}

export const JSONC: Syntax = { ...jsonSyntax(validTreeOf), add: setPath }
