import * as v from 'valibot'
import { PurserError } from './errors.ts'
import { quote, visible } from './wording/text.ts'

export function describeIssue(issue: v.BaseIssue<unknown>): string {
  const path = v.getDotPath(issue)
  if (path === null) return visible(issue.message.slice(0, 200))
  if (issue.expected === 'never') return `${quote(path)} is not a known key`
  if (issue.received === 'undefined') return `${quote(path)} is missing`
  return `${quote(path)}: ${visible(issue.message.slice(0, 200))}`
}

/** Parses input at a boundary, or throws an error that names the first bad field. */
export function parse<Schema extends v.GenericSchema>(
  schema: Schema,
  input: unknown,
  code = 'invalid_request',
  hint = 'Correct it and try again.',
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, input, { abortEarly: true })
  if (result.success) return result.output
  throw new PurserError(code, describeIssue(result.issues[0]), hint)
}

export const text = (maxLength: number) => v.pipe(v.string(), v.maxLength(maxLength))
export const integer = (min: number, max = Number.MAX_SAFE_INTEGER) =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max))
export const hex = (bytes: number) =>
  v.pipe(v.string(), v.regex(new RegExp(`^[0-9a-f]{${bytes * 2}}$`), `Expected ${bytes} bytes in hex`))

export const Nothing = v.object({})

export const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null

/** The value under a key of something that may or may not be an object. */
export function field(value: unknown, key: string): unknown {
  return isObject(value) ? Reflect.get(value, key) : undefined
}
