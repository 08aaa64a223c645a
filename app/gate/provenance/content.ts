import { isUtf8 } from 'node:buffer'
import { isSecretField, type Span, secretsIn } from './secret.ts'

// MCP's own wrapping, whose names would only crowd an excerpt.
const UNNAMED = new Set(['content', 'contents', 'text', 'structuredContent', 'resource', 'blob', 'isError'])
const PART_TYPES = new Set<unknown>(['text', 'image', 'audio', 'resource', 'resource_link'])

interface Field {
  name: string
  value: unknown
  secret: boolean
}

function fieldsOf(parent: Field, object: object): Field[] {
  if (Array.isArray(object)) return object.map((value) => ({ ...parent, value }))
  const type = 'type' in object ? object.type : undefined
  const label = 'name' in object ? object.name : 'key' in object ? object.key : undefined
  const fields: Field[] = []
  for (const [name, value] of Object.entries(object)) {
    if (name === 'type' && PART_TYPES.has(type)) continue
    if (name === 'data' && (type === 'image' || type === 'audio')) continue
    if (name === 'blob' && typeof value === 'string') {
      const bytes = Buffer.from(value, 'base64')
      if (isUtf8(bytes)) fields.push({ name, value: bytes.toString(), secret: parent.secret })
      continue
    }
    const secret = isSecretField(name === 'value' && typeof label === 'string' ? label : name, value)
    fields.push({ name, value, secret: parent.secret || secret })
  }
  return fields
}

/** Visits each name and each string or number of a JSON value in order, at any depth. */
export function walk(
  root: unknown,
  onLeaf: (text: string, secret: boolean) => void,
  onName?: (name: string) => void,
) {
  const pending: Field[] = [{ name: '', value: root, secret: false }]
  for (let field = pending.pop(); field; field = pending.pop()) {
    const { name, value, secret } = field
    if (name !== '') onName?.(name)
    if (typeof value === 'string' || typeof value === 'number') onLeaf(String(value), secret)
    else if (typeof value === 'object' && value !== null) {
      for (const child of fieldsOf({ name: '', value, secret }, value).reverse()) pending.push(child)
    }
  }
}

export interface ReadText {
  text: string
  secrets: Span[]
}

/** What a model would read in a JSON value, as lines of `name: value`. Pictures and sound are left out. */
export function textOf(content: unknown): ReadText {
  const fields: Span[] = []
  let text = ''
  let lastLong = ''
  walk(
    content,
    (leaf, secret) => {
      // A server often repeats its text as structured content.
      if (leaf === lastLong) return
      if (leaf.length > 200) lastLong = leaf
      if (secret) fields.push({ start: text.length, end: text.length + leaf.length })
      text += `${leaf}\n`
    },
    (name) => {
      if (!UNNAMED.has(name)) text += `${name}: `
    },
  )
  return { text, secrets: secretsIn(text, '', fields) }
}
