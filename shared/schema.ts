import * as v from 'valibot'
import { PurserError } from './errors.ts'
import { quote, visible } from './wording/text.ts'

/** Valibot's own message, such as "Invalid length: Expected <=200 but received 300", as a plain sentence. */
function plainly({ type, message, input, requirement, expected, received }: v.BaseIssue<unknown>): string {
  if (!/^Invalid [\w ]+: (Expected|Received) /.test(message)) return message
  const unit = typeof input === 'string' ? 'characters' : 'items'
  switch (type) {
    case 'max_length':
      return `It can have at most ${requirement} ${unit}, and has ${received}`
    case 'min_length':
      return received === '0'
        ? 'It cannot be empty'
        : `It needs at least ${requirement} ${unit}, and has ${received}`
    case 'non_empty':
      return 'It cannot be empty'
    case 'max_value':
      return `It can be at most ${requirement}, not ${received}`
    case 'min_value':
      return `It must be at least ${requirement}, not ${received}`
    case 'integer':
      return `It must be a whole number, not ${received}`
    case 'url':
      return `${received} is not a URL`
    default:
      return expected ? `Expected ${expected}, not ${received}` : `${received} is not allowed here`
  }
}

export function describeIssue(issue: v.BaseIssue<unknown>): string {
  const path = v.getDotPath(issue)
  const message = visible(plainly(issue).slice(0, 200))
  if (path === null) return message
  if (issue.expected === 'never') return `${quote(path)} is not a known key`
  if (issue.received === 'undefined') return `${quote(path)} is missing`
  return `${quote(path)}: ${message}`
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

/** A day as YYYY-MM-DD, since 01/02 is two different days. `Date` alone would take February 30 for one in March. */
export const Day = v.pipe(
  v.string('Expected a day as YYYY-MM-DD'),
  v.trim(),
  v.check(
    (day) => /^\d{4}-\d\d-\d\d$/.test(day) && new Date(day).toJSON()?.startsWith(day),
    'Expected a day as YYYY-MM-DD',
  ),
)
