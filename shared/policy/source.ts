import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  visit,
  type YAMLError,
} from 'yaml'
import { MAX_POLICY_CHARACTERS } from '../config/sealed.ts'
import { quote, visible } from '../wording/text.ts'

const MAX_DEPTH = 40
const MAX_NODES = 300_000
const TOO_LARGE = `A policy nests at most ${MAX_DEPTH} deep and holds at most ${MAX_NODES} values.`
const QUOTE_STAR = 'Put a pattern that starts with * in quotes.'

export type Path = readonly (string | number)[]

export interface Problem {
  message: string
  /** From 1. */
  line: number
  column: number
}

/** The YAML of a policy, read so that every scalar is the text that was typed. */
export interface Source {
  document: Document
  /** Plain data, or nothing if there are problems. */
  value?: unknown
  problems: Problem[]
  /** A problem at a path, or at the nearest node on the way to it. */
  problemAt(path: Path, message: string, onKey?: boolean): Problem
}

function offsetOf(document: Document, path: Path, onKey: boolean): number {
  let node: unknown = document.contents
  let offset = document.contents?.range?.[0] ?? 0
  for (const [at, step] of path.entries()) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined
    node = isSeq(node) ? node.items[Number(step)] : pair?.value
    const shown = onKey && at === path.length - 1 ? (pair?.key ?? node) : (node ?? pair?.key)
    if (isNode(shown) && shown.range) offset = shown.range[0]
  }
  return offset
}

/** Not `toJS`, which has no limit on depth, is slow on many aliases and cannot say where a problem is. */
function plainData(document: Document, refuse: (node: unknown, message: string) => void): unknown {
  const anchors = new Map<string, Node>()
  const targets = new Map<Node, Node | undefined>()
  visit(document, {
    Node(_, node, ancestors) {
      if (isAlias(node)) targets.set(node, anchors.get(node.source))
      else if (node.anchor) anchors.set(node.anchor, node)
      return ancestors.length > 2 * MAX_DEPTH + 2 ? visit.SKIP : undefined
    },
  })

  let budget = MAX_NODES
  function read(node: unknown, depth: number): unknown {
    if (budget < 0) return undefined
    if (--budget < 0 || depth > MAX_DEPTH) {
      budget = -1
      return refuse(node, TOO_LARGE)
    }
    if (isAlias(node)) {
      const target = targets.get(node)
      if (target) return read(target, depth + 1)
      return refuse(node, `${quote(`*${node.source}`)} names no anchor. ${QUOTE_STAR}`)
    }
    if (isSeq(node)) return node.items.map((item) => read(item, depth + 1))
    if (!isMap(node)) return isScalar(node) ? String(node.value ?? '') : ''
    const entries = new Map<string, unknown>()
    for (const { key, value } of node.items) {
      const name = isScalar(key) ? String(key.value ?? '') : ''
      if (name === '' || name in Object.prototype || name === 'prototype')
        refuse(key ?? node, `${quote(name)} cannot be a key.`)
      else if (entries.has(name)) refuse(key, `The key ${quote(name)} appears twice.`)
      else entries.set(name, read(value, depth + 1))
    }
    return Object.fromEntries(entries)
  }
  return read(document.contents, 0)
}

function explainSyntax({ code, message, pos }: YAMLError, text: string): { offset: number; message: string } {
  const [offset] = pos
  if (code === 'RESOURCE_EXHAUSTION') return { offset, message: TOO_LARGE }
  if (code === 'BAD_ALIAS') return { offset, message: QUOTE_STAR }
  if (text.startsWith('```', offset)) return { offset, message: 'Take away the ``` lines of Markdown.' }
  if (code === 'MULTIPLE_DOCS') return { offset, message: 'A second document starts here. Remove the "---".' }
  // The reader notices these two mistakes only at the next thing written, so look back for the cause.
  const before = text.slice(Math.max(0, offset - 10_000), offset)
  const written = before.replace(/(^|\s)#.*/g, (comment) => ' '.repeat(comment.length)).trimEnd()
  const previous = offset - before.length + written.length - 1
  if (written.endsWith('[]') && /^\s*-/.test(text.slice(offset, offset + 100))) {
    return { offset: previous, message: 'Take away the [] to give this list items.' }
  }
  const unclosed = /^Flow (map|sequence).* end with a (.)/.exec(message)?.[2]
  if (unclosed) return { offset: Math.max(0, previous), message: `A closing ${unclosed} is missing.` }
  return { offset, message: `${visible(message.slice(0, 200))}.` }
}

function unreadable(text: string): string | undefined {
  if (text.length > MAX_POLICY_CHARACTERS) return `A policy has at most ${MAX_POLICY_CHARACTERS} characters.`
  // Counting separators refuses in milliseconds what would take seconds to read.
  if (text.split(/[,:[{]|- /, MAX_NODES).length === MAX_NODES) return TOO_LARGE
  return /[\0\uFFFD]/.test(text) ? 'The file is not UTF-8 text. Save it as UTF-8.' : undefined
}

export function readSource(text: string): Source {
  const refusal = unreadable(text)
  const lineCounter = new LineCounter()
  // Text copied from a web page has no-break spaces, which YAML would take for letters.
  const plain = refusal
    ? ''
    : text
        .replace(/^\uFEFF/, '')
        .replace(/\r\n?/g, '\n')
        .replaceAll('\u00a0', ' ')
  const document = parseDocument(plain, {
    schema: 'failsafe',
    resolveKnownTags: false,
    uniqueKeys: false,
    prettyErrors: false,
    lineCounter,
  })
  const at = (offset: number, message: string): Problem => {
    const { line, col } = lineCounter.linePos(offset)
    return { message, line: Math.max(line, 1), column: Math.max(col, 1) }
  }
  const problemAt: Source['problemAt'] = (path, message, onKey = false) =>
    at(offsetOf(document, path, onKey), message)
  // What follows a syntax error is misread, so later ones would only mislead.
  const error = document.errors[0] ?? document.warnings[0]
  const syntax = error && explainSyntax(error, plain)
  const problems = syntax ? [at(syntax.offset, syntax.message)] : []
  if (refusal) problems.push(at(0, refusal))
  if (problems.length > 0) return { document, problems, problemAt }
  const value = plainData(document, (node, message) => {
    problems.push(at(isNode(node) ? (node.range?.[0] ?? 0) : 0, message))
  })
  return { document, value, problems, problemAt }
}
