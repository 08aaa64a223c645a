import * as v from 'valibot'
import { messageOf } from '../errors.ts'
import { Cargo, Chooser, FileKind, Fit, Label, NearKind } from '../messages/origin.ts'
import { formatAmount, ONE, parseAmount } from '../money/amount.ts'
import { canonicalSymbol } from '../money/assets.ts'
import { Decision } from '../money/proposal.ts'

export const SCHEMA = 'purser/policy@1'
/** Vouching for a recipient means putting it on this list. */
export const TRUSTED = 'trusted-recipients'
/** The id of a declared sink that marks tools as reads. */
export const READ = 'read'
/** The symbol of limits that span all assets at their dollar value. */
export const USD = 'USD'

const MAX_CONTACTS = 50_000
const MAX_ITEMS = 1000
const MAX_CONDITION_DEPTH = 12

// The YAML reader hands over every scalar as text, so each schema below takes text as well as its own output.
export const words = (maxLength: number) =>
  v.pipe(
    v.string('Expected text'),
    v.trim(),
    v.nonEmpty('Expected a value'),
    v.maxLength(maxLength, `Expected at most ${maxLength} characters`),
  )
const Word = words(200)
const Sentence = words(1000)
export const LowerWord = v.pipe(Word, v.toLowerCase())
export const Flag = v.pipe(
  v.union([v.boolean(), v.pipe(v.string(), v.regex(/^(true|false)$/i, 'Expected true or false'))]),
  v.transform((value) => String(value).toLowerCase() === 'true'),
)
export const Amount = v.pipe(
  v.string('Expected an amount'),
  v.rawTransform(({ dataset, addIssue, NEVER }) => {
    try {
      return formatAmount(parseAmount(dataset.value))
    } catch (error) {
      addIssue({ message: messageOf(error) })
      return NEVER
    }
  }),
)

export function numberUpTo(max: number, kind: 'whole number' | 'number') {
  const message = `Expected a ${kind} from 0 to ${max}`
  return v.pipe(
    v.union([v.number(), v.pipe(v.string(), v.trim(), v.regex(/^(\d+\.?\d*|\.\d+)$/, message))], message),
    v.transform(Number),
    v.check((value) => value >= 0 && value <= max && (kind === 'number' || Number.isInteger(value)), message),
  )
}

export const listOf = <Item extends v.GenericSchema>(item: Item, max = MAX_ITEMS) =>
  v.pipe(v.array(item, 'Expected a list'), v.maxLength(max, `Expected at most ${max} items`))
const someOf = <Item extends v.GenericSchema>(item: Item) =>
  v.pipe(listOf(item), v.minLength(1, 'Expected at least one item'))
const oneOrMore = <Item extends v.GenericSchema>(item: Item) =>
  v.pipe(
    v.unknown(),
    v.transform((value) => (Array.isArray(value) ? value : [value])),
    someOf(item),
  )

export const AMOUNT_LIMITS = [
  'max_per_tx',
  'max_per_day',
  'max_per_month',
  'max_per_session',
  'max_per_recipient_per_day',
  'ask_above',
  'max_unvouched_per_day',
  'max_fee_per_day',
] as const

/** The kinds of action that can have limits of their own. */
export const LIMITED_ACTIONS = ['swap', 'bridge', 'yield'] as const

/** The other types count nothing of what goes into these actions. */
export const takesAction = (type: string): boolean =>
  !['max_per_recipient_per_day', 'max_unvouched_per_day', 'max_fee_per_day'].includes(type)

/** The least reputation, of 100, in each tier. */
export const TIERS = { caution: 30, reliable: 70, premium: 90 } as const

const agent = v.optional(LowerWord)
const Seconds = numberUpTo(86_400, 'number')
const Hour = numberUpTo(24, 'whole number')

export const AmountLimit = v.strictObject({
  type: v.picklist(AMOUNT_LIMITS),
  symbol: v.pipe(Word, v.transform(canonicalSymbol)),
  amount: Amount,
  chain: v.optional(LowerWord),
  action: v.optional(v.pipe(LowerWord, v.picklist(LIMITED_ACTIONS))),
  agent,
})
export type AmountLimit = v.InferOutput<typeof AmountLimit>

/** An asset can be spent only where it has a limit of one of these types. */
export const opensSpending = <Some extends { type: string }>(limit: Some): limit is Some & AmountLimit =>
  limit.type === 'max_per_day' || limit.type === 'max_per_month'

export const Limit = v.variant('type', [
  AmountLimit,
  v.strictObject({
    type: v.literal('max_slippage'),
    percent: v.pipe(
      Amount,
      v.check((percent) => parseAmount(percent) < 100n * ONE, 'Expected a percentage below 100'),
    ),
  }),
  v.strictObject({
    type: v.literal('shared_budget'),
    symbols: v.pipe(
      v.unknown(),
      v.transform((value) => (typeof value === 'string' ? value.split(',') : value)),
      listOf(v.pipe(Word, v.transform(canonicalSymbol)), 16),
      v.minLength(2, 'Expected at least two symbols, such as [ USDT, USDC ]'),
    ),
  }),
  v.strictObject({ type: v.literal('duplicate_window'), seconds: Seconds }),
  v.strictObject({
    type: v.literal('ask_expiry'),
    hours: v.pipe(numberUpTo(720, 'number'), v.gtValue(0, 'Expected more than 0 hours')),
  }),
  v.strictObject({ type: v.literal('cooldown_seconds'), seconds: Seconds, agent }),
  v.strictObject({ type: v.literal('require_confidence'), min: numberUpTo(1, 'number'), agent }),
  v.strictObject({
    type: v.literal('time_window'),
    start_hour: Hour,
    end_hour: Hour,
    timezone: v.optional(Word, 'UTC'),
    agent,
  }),
  v.strictObject({
    type: v.literal('require_reputation'),
    tier: v.optional(v.picklist(['caution', 'reliable', 'premium'])),
    min: v.optional(numberUpTo(100, 'number')),
    allow_new: v.optional(Flag),
    agent,
  }),
])
export type Limit = v.InferOutput<typeof Limit>
export type LimitOf<Type extends Limit['type']> = Extract<Limit, { type: Type }>

export const Contact = v.strictObject({
  name: v.optional(Word),
  address: words(2000),
  /** Where it is vouched for. Without this, on every chain. */
  chains: v.optional(oneOrMore(LowerWord)),
})
export type Contact = v.InferOutput<typeof Contact>

const ListEntry = v.pipe(
  v.unknown(),
  v.transform((entry) => (typeof entry === 'string' ? { address: entry } : entry)),
  Contact,
)

const mapOf = <Value extends v.GenericSchema>(value: Value) =>
  v.pipe(
    v.unknown(),
    v.check((input) => !Array.isArray(input), 'Expected names with values, not a list'),
    v.record(Word, value, 'Expected names with values'),
    v.maxEntries(MAX_ITEMS),
  )

export const Sink = v.strictObject({
  id: Word,
  server: v.optional(Word),
  tool: Word,
  /** Names for a call's arguments, each with its JSON pointer. */
  args: v.optional(mapOf(v.pipe(Word, v.startsWith('/', 'Expected a JSON pointer, such as /recipient')))),
})
export type Sink = v.InferOutput<typeof Sink>

export const argumentTests = {
  provenance: v.optional(v.strictObject({ label: oneOrMore(Label) })),
  near: v.optional(oneOrMore(NearKind)),
  in_list: v.optional(Word),
  equals: v.optional(v.string('Expected text')),
  glob: v.optional(Sentence),
  first_seen: v.optional(Flag),
  amount_gt: v.optional(Amount),
  present: v.optional(Flag),
  chosen_by: v.optional(oneOrMore(Chooser)),
  carries: v.optional(oneOrMore(Cargo)),
  file: v.optional(oneOrMore(FileKind)),
  host: v.optional(Word),
  under: v.optional(Sentence),
}
const Tests = v.strictObject({
  arg: v.optional(Word),
  ...argumentTests,
  session_tainted: v.optional(Flag),
  prompt: v.optional(oneOrMore(Fit)),
})

/** Holds when every one of its keys holds. */
export interface Condition extends v.InferOutput<typeof Tests> {
  all?: Condition[]
  any?: Condition[]
  not?: Condition
}

function conditionOf(depth: number): v.GenericSchema<unknown, Condition> {
  if (depth === 0) return v.never(`Conditions nest at most ${MAX_CONDITION_DEPTH} deep`)
  const inner = conditionOf(depth - 1)
  const several = v.optional(someOf(inner))
  return v.pipe(
    v.strictObject({ ...Tests.entries, all: several, any: several, not: v.optional(inner) }),
    v.check((condition) => Object.keys(condition).length > 0, 'Expected a test'),
    v.check(
      (condition) => 'arg' in condition === Object.keys(argumentTests).some((test) => test in condition),
      `"arg" and a test on it go together. The tests are ${Object.keys(argumentTests).join(', ')}`,
    ),
  )
}

export const Match = v.strictObject({
  sink: v.optional(oneOrMore(Word)),
  server: v.optional(Word),
  tool: v.optional(Word),
})

export const Rule = v.strictObject({
  id: Word,
  description: v.optional(Sentence),
  match: v.pipe(
    Match,
    v.check((match) => Object.keys(match).length > 0, 'Expected a sink, a server or a tool'),
  ),
  when: v.optional(conditionOf(MAX_CONDITION_DEPTH)),
  action: Decision,
  /** Whether it gives way to an `allow` rule. No other rule does. */
  unless_allowed: v.optional(Flag),
  reason: v.optional(Sentence),
})
export type Rule = v.InferOutput<typeof Rule>

/** A parsed policy as plain JSON: what the owner signs, the isolate stores and the gate reads. */
export const Policy = v.strictObject({
  schema: v.optional(v.literal(SCHEMA, `This version of Purser reads ${SCHEMA}`), SCHEMA),
  limits: v.optional(listOf(Limit), []),
  lists: v.optional(mapOf(listOf(ListEntry, MAX_CONTACTS)), {}),
  sinks: v.optional(listOf(Sink), []),
  rules: v.optional(listOf(Rule), []),
})
export type Policy = v.InferOutput<typeof Policy>

/** A limit as `policy_status` reports it. */
export const LimitStatus = v.looseObject({
  type: v.string(),
  symbol: v.optional(v.string()),
  chain: v.optional(v.string()),
  action: v.optional(v.string()),
  agent: v.optional(v.string()),
  amount: v.optional(v.string()),
  spent: v.optional(v.string()),
  remaining: v.optional(v.string()),
  /** The other assets that count against it. */
  sharedWith: v.optional(v.array(v.string())),
})
export type LimitStatus = v.InferOutput<typeof LimitStatus>
