import { parse, type ValueNode } from '@humanwhocodes/momoa'
import type { Node } from 'jsonc-parser'
import { messageOf } from '../../shared/errors.ts'
import { jsonSyntax, setKeys, treeOf } from './json-text.ts'
import type { Syntax } from './syntax.ts'

type Located = Pick<ValueNode, 'loc'>

const spanOf = ({ loc: { start, end } }: Located) => ({
  offset: start.offset,
  length: end.offset - start.offset,
})

/** The same tree as jsonc-parser makes, so that the same edits work on it. */
function nodeOf(value: ValueNode, parent?: Node): Node {
  const children: Node[] = []
  const span = { ...spanOf(value), parent }
  if (value.type === 'Array') {
    children.push(...value.elements.map((element) => nodeOf(element.value)))
    return { type: 'array', ...span, children }
  }
  if (value.type !== 'Object')
    return { type: 'string', ...span, value: 'value' in value ? value.value : null }
  for (const member of value.members) {
    const name = member.name.type === 'String' ? member.name.value : member.name.name
    const pair: Node[] = [{ type: 'string', ...spanOf(member.name), value: name }]
    const property: Node = { type: 'property', ...spanOf(member), children: pair }
    pair.push(nodeOf(member.value, property))
    children.push(property)
  }
  return { type: 'object', ...span, children }
}

function json5Tree(text: string): Node | undefined {
  if (!treeOf(text)) return undefined
  try {
    return nodeOf(parse(text.replace(/^\uFEFF/, ' '), { mode: 'json5' }).body)
  } catch (cause) {
    throw new Error(`is not valid JSON5: ${messageOf(cause).replace(/\.? \((\d+):\d+\)$/, ' on line $1')}`)
  }
}

export const JSON5: Syntax = {
  ...jsonSyntax(json5Tree),
  add(text, path, entry) {
    const whole = json5Tree(text) ? text : `${text}${text === '' ? '' : '\n'}{}\n`
    const { spanOf: find } = JSON5.read(whole)
    const depth = path.findIndex((_, at) => !find(path.slice(0, at + 1)))
    const { offset = 0, length = 0 } = find(path.slice(0, depth)) ?? {}
    const value = path.slice(depth).reduceRight((inner, key) => ({ [key]: inner }), entry)
    const holder = setKeys(whole.slice(offset, offset + length), { ...value }, json5Tree)
    return `${whole.slice(0, offset)}${holder}${whole.slice(offset + length)}`
  },
}
