// The front matter of a strategy: all that the autopilot acts on. No key of it holds an address.
import * as v from 'valibot'
import { canonicalSymbol } from '../money/assets.ts'
import { Amount, Flag, LowerWord, listOf, numberUpTo, words } from '../policy/document.ts'
import { Day } from '../schema.ts'
import { DAY } from '../time.ts'
import { MAX_ATTACHMENTS } from './activation.ts'

const SCHEMA = 'purser/strategy@1'
const DAY_SECONDS = DAY / 1000
/** USAT is no part of "stables", since it has no price feed. */
const NICKNAMES = new Map([
  ['STABLES', 'USDT'],
  ['GOLD', 'XAUT'],
])

export const symbolOf = (typed: string): string =>
  NICKNAMES.get(canonicalSymbol(typed)) ?? canonicalSymbol(typed)

const AssetName = v.pipe(words(40), v.transform(symbolOf))
const Percent = v.pipe(
  v.string('Expected a percentage'),
  v.transform((typed): string | number => typed.replace(/%$/, '')),
  numberUpTo(100, 'number'),
)
const wholeNumber = (min: number, max: number) =>
  v.pipe(numberUpTo(max, 'whole number'), v.minValue(min, `Expected at least ${min}`))
const Price = v.pipe(Amount, v.notValue('0', 'Expected a price above 0'))

/** A bare date lasts to its end in UTC. Date.parse alone would take February 30 for a day in March. */
function momentOf(typed: string): number {
  const [, day, time] =
    /^(\d{4}-\d\d-\d\d)(T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/.exec(typed) ?? []
  if (day === undefined || !new Date(day).toJSON()?.startsWith(day)) return Number.NaN
  return time ? Date.parse(typed) : Date.parse(day) + DAY
}

const Moment = v.pipe(
  words(40),
  v.transform(momentOf),
  v.check((at) => at > 0, 'Expected a date such as 2030-12-31, or a time such as 2030-12-31T18:00Z'),
)

const chain = v.optional(LowerWord, 'ethereum')
const symbol = v.optional(AssetName, 'USDT')
const wait_seconds = v.optional(wholeNumber(0, DAY_SECONDS), '60')

export const Allocation = v.strictObject({
  chain,
  targets: v.record(v.string(), Percent, 'Expected assets with percentages'),
  drift: v.optional(v.pipe(Percent, v.minValue(0.5, 'Expected at least 0.5%')), '5'),
  max_cost: v.optional(v.pipe(Percent, v.maxValue(50, 'Expected at most 50%')), '3'),
})
export type Allocation = v.InferOutput<typeof Allocation>

export const Lending = v.strictObject({
  chain,
  symbol,
  protocol: v.optional(v.pipe(LowerWord, v.picklist(['aave'])), 'aave'),
  min_apy: Percent,
  keep: v.optional(Amount, '0'),
})
export type Lending = v.InferOutput<typeof Lending>

export const Purchase = v.strictObject({
  search: v.optional(words(200)),
  tag: v.optional(v.pipe(words(32), v.toLowerCase())),
  chain,
  symbol,
  max_price: Price,
  min_reputation: v.optional(Percent, '70'),
  max_deals: v.optional(wholeNumber(1, 100), '1'),
})
export type Purchase = v.InferOutput<typeof Purchase>

export const Sale = v.strictObject({
  title: words(120),
  description: v.optional(words(2000)),
  tags: v.optional(listOf(v.pipe(words(32), v.toLowerCase()), 9), []),
  category: v.optional(v.pipe(LowerWord, v.picklist(['seller', 'auction'])), 'seller'),
  file: v.pipe(
    words(200),
    v.regex(/^[^./\\:][^/\\:]*$/, 'Expected the name of a file in strategies/, with no path'),
  ),
  chain,
  symbol,
  min_price: Price,
  max_price: v.optional(Price),
  prepaid: v.optional(Flag, 'true'),
  min_reputation: v.optional(Percent, '0'),
  open_seconds: v.optional(wholeNumber(5, 30 * DAY_SECONDS), String(DAY_SECONDS)),
  wait_seconds,
  copies: v.optional(wholeNumber(1, 100), '1'),
})
export type Sale = v.InferOutput<typeof Sale>

export const Acceptance = v.strictObject({
  min_reputation: v.optional(Percent, '70'),
  wait_seconds,
})
export type Acceptance = v.InferOutput<typeof Acceptance>

export const Schedule = v.strictObject({
  name: v.optional(words(64)),
  pay: v.optional(words(64)),
  buy: v.optional(AssetName),
  amount: v.pipe(Amount, v.notValue('0', 'Expected an amount above 0')),
  symbol,
  chain,
  every: v.pipe(LowerWord, v.picklist(['day', 'week', 'month'])),
  on: v.optional(LowerWord),
  at: v.optional(
    v.pipe(
      words(40),
      v.regex(/^([01]?\d|2[0-3]):[0-5]\d$/, 'Expected a time of day such as 09:00 or 17:30'),
      v.transform((time) => time.padStart(5, '0')),
    ),
    '09:00',
  ),
  timezone: words(64),
  start: v.optional(Day),
})
export type Schedule = v.InferOutput<typeof Schedule>

/** For people only. */
const about = v.optional(v.unknown())

export const Rules = v.strictObject({
  schema: v.optional(v.literal(SCHEMA, `Expected ${SCHEMA}. A later one needs a later Purser`)),
  title: about,
  description: about,
  author: about,
  version: about,
  tags: about,
  expires: v.optional(Moment),
  check_seconds: v.optional(wholeNumber(1, DAY_SECONDS), '30'),
  allocation: v.optional(Allocation),
  lend: v.optional(listOf(Lending, 20), []),
  buy: v.optional(listOf(Purchase, 20), []),
  sell: v.optional(listOf(Sale, MAX_ATTACHMENTS), []),
  accept: v.optional(Acceptance),
  schedule: v.optional(listOf(Schedule, 100), []),
})
export type Rules = v.InferOutput<typeof Rules>
