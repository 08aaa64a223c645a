// JSON.parse rounds a number of 16 digits or more, such as an id or an amount in wei. A frame that passes as it came
// keeps its line. One that must be taken apart has such numbers as marked strings until it is written again.
import { randomUUID } from 'node:crypto'
import type { Frame, Message } from '../../../shared/messages/link.ts'
import { field, isObject } from '../../../shared/schema.ts'

const NUMBER = String.raw`-?\d[\d.]*(?:[eE][+-]?\d+)?`
const TOKEN = new RegExp(String.raw`\\.|"|${NUMBER}`, 'g')
const MARK = `${randomUUID()}:`
const MARKED = new RegExp(`"${MARK}(${NUMBER})"`, 'g')

export const mayHaveLongNumber = (line = ''): boolean => /[:,[]\s*-?[\d.]{16}/.test(line)

/** Makes a string of each number that a double would round, with `prefix` before its digits. */
function quoted(line: string, prefix: string): string {
  let inString = false
  return line.replace(TOKEN, (found) => {
    if (found === '"') inString = !inString
    return inString || found.length < 16 || String(Number(found)) === found ? found : `"${prefix}${found}"`
  })
}

const readWith = (prefix: string, { message, line = '' }: Frame): Message =>
  mayHaveLongNumber(line) ? JSON.parse(quoted(line, prefix)) : message

/** A message to judge, with each number that a double would round as a string of its digits. */
export const spelledOut = (frame: Frame): Message => readWith('', frame)

function hasRoundedInteger(value: unknown): boolean {
  if (!isObject(value)) return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER
  if (Array.isArray(value)) return value.some(hasRoundedInteger)
  for (const key in value) if (hasRoundedInteger(Reflect.get(value, key))) return true
  return false
}

/** An answer to trace. Only an integer can be an account or an id, so most answers need no second look at their text. */
export const traceable = (frame: Frame): Message =>
  hasRoundedInteger(frame.message) ? spelledOut(frame) : frame.message

/** A message whose parts keep their digits in whatever is made of them, so long as that goes through `written`. */
export const exact = (frame: Frame): Message => readWith(MARK, frame)

export function written(fields: Message): Frame {
  const message = { jsonrpc: '2.0', ...fields }
  const marked = JSON.stringify(message)
  if (!marked.includes(MARK)) return { message, line: marked }
  const line = marked.replace(MARKED, '$1')
  return { message: JSON.parse(line), line }
}

function withValue(holder: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value
  return Object.assign({}, holder, { [key]: withValue(field(holder, key), rest, value) })
}

/** A frame with one value replaced, which may come from `exact`. */
export function edited(frame: Frame, [key, ...rest]: [string, ...string[]], value: unknown): Frame {
  const message = exact(frame)
  return written({ ...message, [key]: withValue(field(message, key), rest, value) })
}
