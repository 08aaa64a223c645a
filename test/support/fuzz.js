// What the fuzz tests share, on Node and on Bare.
import './patience.js'
import fc from 'fast-check'
import { PurserError } from '../../shared/errors.ts'
import { SEED } from './seed.js'

export const madeOf = (pieces, options) => fc.string({ unit: fc.constantFrom(...pieces), ...options })

function refusal(error) {
  if (!(error instanceof PurserError) || !error.message || !error.hint) throw error
}

/** The result, or undefined for a clear refusal. Any other error fails the test. */
export function attempt(parse) {
  try {
    const result = parse()
    return result instanceof Promise ? result.catch(refusal) : result
  } catch (error) {
    return refusal(error)
  }
}

/**
 * Asserts a property, whose last argument is its check. The check fails by throwing or with false, and returns
 * true for an input that was taken. Some must be, or the inputs would test nothing but the first refusal.
 */
export async function holds(t, numRuns, ...arbitrariesAndCheck) {
  const check = arbitrariesAndCheck.pop()
  let taken = 0
  const property = fc.asyncProperty(...arbitrariesAndCheck, async (...inputs) => {
    const verdict = await check(...inputs)
    if (verdict === true) taken++
    return verdict !== false
  })
  const details = await fc.check(property, { seed: SEED, numRuns })
  if (details.failed) t.fail(`${fc.defaultReportMessage(details)}\n${details.errorInstance?.stack}`)
  else t.ok(taken > numRuns / 50, `${taken} of ${numRuns} inputs were taken`)
}

export const anyText = fc.string({ unit: 'binary', maxLength: 20 })

/** The text with up to three stretches replaced, mostly by `pieces`. */
export function edited(text, pieces = [...'019aAfx.,-+e:/?&=@"\' \n']) {
  const put = fc.oneof({ weight: 5, arbitrary: fc.constantFrom('', ...pieces) }, anyText)
  // fc.nat prefers small numbers, which would leave the end of a long text alone.
  const edit = fc.tuple(fc.noBias(fc.nat(text.length)), fc.nat(4), put)
  return fc
    .array(edit, { maxLength: 3 })
    .map((edits) => edits.reduce((now, [at, cut, put]) => now.slice(0, at) + put + now.slice(at + cut), text))
}

export const junk = fc.oneof(
  fc.constantFrom(undefined, null, true, '', '0x', '__proto__', 'constructor', [], {}, [[]], { toString: 1 }),
  fc.constantFrom(0, -1, 1.5, 2 ** 53, 1e308, -1e308, `0x${'f'.repeat(64)}`, '9'.repeat(100)),
  fc.jsonValue({ maxDepth: 2 }),
)

const isBranch = (value) => typeof value === 'object' && value !== null

function placesIn(value, path = []) {
  const inner = isBranch(value) ? Object.entries(value) : []
  return [{ path, value }, ...inner.flatMap(([key, each]) => placesIn(each, [...path, key]))]
}

function replacing(value, [key, ...rest], put) {
  if (key === undefined) return put
  if (!isBranch(value) || !Object.hasOwn(value, key)) return value
  return Object.assign(Array.isArray(value) ? [...value] : { ...value }, {
    [key]: replacing(value[key], rest, put),
  })
}

/** A valid JSON value with up to two of its parts changed, so that most of it gets past the first check. */
export function damaged(valid) {
  const changes = placesIn(valid).map(({ path, value }) =>
    fc.tuple(fc.constant(path), typeof value === 'string' ? fc.oneof(edited(value), junk) : junk),
  )
  return fc
    .array(fc.oneof(...changes), { maxLength: 2 })
    .map((all) => all.reduce((now, [path, put]) => replacing(now, path, put), valid))
    .map((value) => JSON.parse(JSON.stringify(value ?? null)))
}
