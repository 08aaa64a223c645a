import * as v from 'valibot'
import { integer, text } from '../../shared/schema.ts'
import { described, MAX_WAIT_SECONDS } from './tool.ts'

// The arguments that several tools share.

export const chain = described(text(40), 'Such as ethereum, base or plasma.')
export const symbol = described(text(40), 'Such as USDT, USDC or ETH.')
export const amount = described(text(100), 'In whole units, such as "1.5".')
export const to = described(text(2000), "An address, a bitcoin: URI, or a name from the owner's lists.")
export const reason = described(text(2000), 'Why, for the owner to read.')
export const reference = v.optional(described(text(200), 'For the books, such as an invoice number.'))

const OUT_OF_RANGE = 'Give a number from 0 to 1, such as 0.85 and not 85'
export const confidence = described(
  v.pipe(v.number(OUT_OF_RANGE), v.minValue(0, OUT_OF_RANGE), v.maxValue(1, OUT_OF_RANGE)),
  'How sure you are that the owner wants it.',
)

export const idempotencyKey = v.optional(
  described(text(200), 'Names it for good, so that a repeat pays nothing.'),
)

export const waitSeconds = (what: string) =>
  v.optional(described(v.pipe(v.number(), v.minValue(0)), `Wait ${what}, up to ${MAX_WAIT_SECONDS}.`))

export const waitMs = (seconds = 0): number => Math.min(seconds, MAX_WAIT_SECONDS) * 1000

export const limit = (fallback: number) => v.optional(integer(1, 1000), fallback)
