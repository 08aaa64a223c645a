import * as v from 'valibot'
import { integer, text } from '../../shared/schema.ts'
import { described, MAX_WAIT_SECONDS } from './tool.ts'

// The arguments that several tools share.

export const chain = described(
  text(40),
  'The chain, such as "ethereum", "polygon", "arbitrum", "base" or "plasma".',
)
export const symbol = described(text(40), 'The asset, such as "USDT", "USDC" or "ETH".')
export const amount = described(text(100), 'A decimal string in whole units: "1.5" is one and a half.')
export const to = described(text(2000), "An address, a bitcoin: URI, or a name from the owner's lists.")
export const reason = described(text(2000), 'Why, in a sentence. The owner reads it.')
export const reference = v.optional(described(text(200), 'For the books, such as an invoice number.'))

const OUT_OF_RANGE = 'Give a number from 0 to 1, such as 0.85 and not 85'
export const confidence = described(
  v.pipe(v.number(OUT_OF_RANGE), v.minValue(0, OUT_OF_RANGE), v.maxValue(1, OUT_OF_RANGE)),
  'How sure you are that the owner wants this, from 0 to 1.',
)

export const idempotencyKey = v.optional(
  described(
    text(200),
    'Names this one payment for good, such as an invoice number. A repeat returns the first result.',
  ),
)

export const waitSeconds = (what: string) =>
  v.optional(
    described(
      v.pipe(v.number(), v.minValue(0)),
      `Wait up to this long (at most ${MAX_WAIT_SECONDS}) ${what}.`,
    ),
  )

export const waitMs = (seconds = 0): number => Math.min(seconds, MAX_WAIT_SECONDS) * 1000

export const limit = (fallback: number) =>
  v.optional(described(integer(1, 1000), 'How many at most.'), fallback)
