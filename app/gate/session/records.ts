// Tells a value that fills a field of a record, which the server wrote, from one in prose, which anyone may have.
import { parse as parseYaml } from 'yaml'
import { wordsOf } from '../../../shared/policy/effect.ts'
import { isPathKey, isTextKey } from '../../../shared/policy/roles.ts'
import { isLink } from '../../../shared/policy/traits.ts'
import { field, isObject } from '../../../shared/schema.ts'
import { walk } from '../provenance/content.ts'
import { mentions } from './prompt.ts'

const MAX_YAML_LENGTH = 256 * 1024
const MAX_ARGUMENTS = 20
const MAX_DEPTH = 12
const MAX_FIELD_LENGTH = 2000
const TITLE = /^(?:subject|title|summary|name|file_?name|display_?name)$/i
const AUTHOR = /^(?:sender|from|author|user|username)$/i
const DOCUMENT =
  /\b(?:files?|pages?|webpage|web|url|documents?|docs?|contents?|resources?|text|bash|shell|grep)\b/

/** One result, as the session keeps it. */
export interface Source {
  tool: string
  /** The text among the call's own arguments, such as a channel, a path or a link. */
  given: { key: string; value: string; isPlace: boolean }[]
  /** Texts and structured content. Absent where they cannot be a server's records. */
  parts?: unknown[]
  /** All that the agent read in it, in lower case. */
  text: string
  /** Worked out on first use. */
  entries?: Entry[]
}

/** A string or number of a result. */
export interface Entry {
  /** In lower case. */
  value: string
  /** The keys on the way to it. Prose that is in no record has none. */
  keys: string[]
  /** Of the nearest record that has any. */
  titles: string[]
  authors: string[]
}

export interface Sighting extends Entry {
  source: Source
  /** Whether the value fills the field. */
  whole: boolean
}

/** A page, a file or a command's output is all its author's words, however it is laid out. */
function returnsDocument(tool: string, given: Source['given']): boolean {
  const words = wordsOf(tool)
  const isLocation = ({ key, value }: Source['given'][number]): boolean =>
    /^(?:path|paths|command)$/.test(wordsOf(key).at(-1) ?? '') || isLink(key, value)
  if (given.some(isLocation)) return true
  return DOCUMENT.test(words.join(' ')) && !words.some((word) => word === 'search' || word === 'list')
}

/** Keeps no more of a call and its result than `text` has, so that pictures and uploads do not stay in memory. */
export function sourceOf(tool: string, args: unknown, result: unknown, text: string): Source {
  const given = Object.entries(isObject(args) ? args : {})
    .flatMap(([key, values]) => [values].flat().map((value) => ({ key, value })))
    .flatMap(({ key, value }) => {
      if (typeof value !== 'string' || value.length > MAX_FIELD_LENGTH) return []
      return { key, value, isPlace: isPathKey(wordsOf(key).at(-1) ?? '') || isLink(key, value) }
    })
    .slice(0, MAX_ARGUMENTS)
  const content = field(result, 'content')
  const texts = Array.isArray(content) ? content.map((part) => field(part, 'text')) : [undefined]
  const hasRecords = !texts.includes(undefined) && !returnsDocument(tool, given)
  return {
    tool,
    given,
    text: text.toLowerCase(),
    parts: hasRecords ? [...texts, field(result, 'structuredContent')] : undefined,
  }
}

function structureOf(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    try {
      const options = { schema: 'failsafe', logLevel: 'error', maxAliasCount: 0 } as const
      return text.length > MAX_YAML_LENGTH ? text : parseYaml(text, options)
    } catch {
      return text
    }
  }
}

function collect(value: unknown, place: Omit<Entry, 'value'>, entries: Entry[], depth = 0): void {
  if (!isObject(value)) {
    if (value != null) entries.push({ ...place, value: String(value).toLowerCase() })
  } else if (depth > MAX_DEPTH) {
    walk(value, (text) => entries.push({ ...place, keys: [], value: text.toLowerCase() }))
  } else if (Array.isArray(value)) {
    for (const item of value)
      collect(item, { ...place, keys: place.keys.length > 0 ? place.keys : ['item'] }, entries, depth + 1)
  } else {
    const fields = Object.entries(value)
    const under = (pattern: RegExp, otherwise: string[]): string[] => {
      const found = fields.flatMap(([key, inner]) =>
        pattern.test(key) && typeof inner === 'string' ? inner : [],
      )
      return found.length > 0 ? found.slice(0, 8) : otherwise
    }
    const record = { titles: under(TITLE, place.titles), authors: under(AUTHOR, place.authors) }
    for (const [key, inner] of fields) {
      // A map may have people for its keys.
      if (!/^\w+$/.test(key)) entries.push({ ...record, keys: place.keys, value: key.toLowerCase() })
      collect(inner, { ...record, keys: [...place.keys, key] }, entries, depth + 1)
    }
  }
}

function entriesOf(source: Source): Entry[] {
  const nowhere = { keys: [], titles: [], authors: [] }
  if (!source.parts) return [{ ...nowhere, value: source.text }]
  const entries: Entry[] = []
  for (const part of source.parts)
    collect(typeof part === 'string' ? structureOf(part) : part, nowhere, entries)
  return entries
}

function fills({ keys, value: held }: Entry, value: string): boolean {
  const key = keys.at(-1)
  if (key === undefined || held.length > MAX_FIELD_LENGTH) return false
  if (isTextKey(wordsOf(key).at(-1) ?? '')) return false
  const addressIn = (part: string): string => (/^[^<>@]{0,60}<([^<>]+)>\s*$/.exec(part)?.[1] ?? part).trim()
  const parts = held.split(/[,;]/).map(addressIn)
  return held.trim() === value || (parts.includes(value) && parts.every((part) => /^\S+@\S+$/.test(part)))
}

/** Each place where the session's results have a value. Only results that hold it are parsed. */
export function sightingsOf(sources: readonly Source[], wanted: string): Sighting[] {
  const value = wanted.trim().toLowerCase()
  if (value === '') return []
  return sources.flatMap((source) => {
    if (!source.text.includes(value)) return []
    source.entries ??= entriesOf(source)
    return source.entries.flatMap((entry) =>
      mentions(entry.value, value) ? { ...entry, source, whole: fills(entry, value) } : [],
    )
  })
}
