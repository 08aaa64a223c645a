import * as v from 'valibot'
import { integer, text } from '../../shared/schema.ts'
import { described, MAX_WAIT_SECONDS } from './tool.ts'

// The arguments that several tools share.

export const chain = described(text(40), 'Such as base.')
export const symbol = described(text(40), 'Such as USDC.')
export const amount = described(text(100), 'In whole units: 1.5.')
export const to = described(text(2000), "An address, URI, invoice or contact's name.")
export const reason = described(text(2000), 'Why, for the owner.')
export const reference = v.optional(described(text(200), 'For the books, such as an invoice number.'))

const OUT_OF_RANGE = 'Give a number from 0 to 1, such as 0.85 and not 85'
export const confidence = described(
  v.pipe(v.number(OUT_OF_RANGE), v.minValue(0, OUT_OF_RANGE), v.maxValue(1, OUT_OF_RANGE)),
  'How sure you are, 0 to 1.',
)

export const idempotencyKey = v.optional(described(text(200), 'A repeat with this key pays nothing.'))

export const waitSeconds = (what: string) =>
  v.optional(described(v.pipe(v.number(), v.minValue(0)), `Wait ${what}, up to ${MAX_WAIT_SECONDS}.`))

export const waitMs = (seconds = 0): number => Math.min(seconds, MAX_WAIT_SECONDS) * 1000

export const limit = (fallback: number) => v.optional(integer(1, 1000), fallback)
