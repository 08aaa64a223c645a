import type { Draft } from '../config/sealed.ts'
import { isObject } from '../schema.ts'
import { describeContact, describeLimit, describeRule, describeSink } from '../wording/policy.ts'
import { visible } from '../wording/text.ts'
import { DEFAULT_FEE_CAPS } from './caps.ts'
import { compilePolicy } from './compile.ts'
import {
  type AmountLimit,
  type Contact,
  type Limit,
  opensSpending,
  type Policy,
  READ,
  type Rule,
  SCHEMA,
  type Sink,
  TRUSTED,
  USD,
} from './document.ts'
import { opensMore, overriderOf } from './limit-order.ts'
import { recipientKey } from './recipient.ts'
import { defaultLimits } from './status.ts'

export interface Change {
  text: string
  /** "changed" where it cannot be told which, and "no effect" where a stricter limit holds anyway. */
  effect: Effect | 'no effect'
}
type Effect = 'looser' | 'tighter' | 'changed'

interface Kind<Item> {
  /** Items with one key are versions of one thing. */
  key(item: Item): string
  name(item: Item): string
  value(item: Item): string
  /** `kept` are the items that stay as they are. */
  adding(item: Item, kept: () => readonly Item[]): Effect
  /** By default the opposite of adding it. */
  removing?(item: Item, after: readonly Item[]): Effect
  changing?(before: Item, after: Item): Effect
  /** Whether another item leaves this one no effect. */
  isOverridden?(item: Item): boolean
}

const OPPOSITE = { looser: 'tighter', tighter: 'looser', changed: 'changed' } as const

function grouped<Item>(items: readonly Item[], kind: Kind<Item>): Map<string, Map<string, Item>> {
  const groups = new Map<string, Map<string, Item>>()
  for (const item of items) {
    const key = kind.key(item)
    groups.set(key, (groups.get(key) ?? new Map()).set(kind.value(item), item))
  }
  return groups
}

function compare<Item>(before: readonly Item[], after: readonly Item[], kind: Kind<Item>): Change[] {
  const [was, now] = [grouped(before, kind), grouped(after, kind)]
  const onlyIn = (a?: Map<string, Item>, b?: Map<string, Item>): Item[] =>
    [...(a ?? [])].flatMap(([value, item]) => (b?.has(value) ? [] : [item]))
  const line = (verb: string, item: Item, effect: Effect): Change => ({
    text: `${verb} ${kind.name(item)}: ${kind.value(item)}`,
    effect: kind.isOverridden?.(item) ? 'no effect' : effect,
  })
  const kept = (): Item[] => after.filter((item) => was.get(kind.key(item))?.has(kind.value(item)))
  return [...new Set([...now.keys(), ...was.keys()])].flatMap((key) => {
    const removed = onlyIn(was.get(key), now.get(key))
    const added = onlyIn(now.get(key), was.get(key))
    const [[old], [item]] = [removed, added]
    if (old && item && removed.length + added.length === 2) {
      const text = `Change ${kind.name(item)}: ${kind.value(old)} → ${kind.value(item)}`
      if (kind.isOverridden?.(old) && kind.isOverridden(item)) return { text, effect: 'no effect' }
      return { text, effect: kind.changing?.(old, item) ?? 'changed' }
    }
    return [
      ...removed.map((each) =>
        line('Remove', each, kind.removing?.(each, after) ?? OPPOSITE[kind.adding(each, kept)]),
      ),
      ...added.map((each) => line('Add', each, kind.adding(each, kept))),
    ]
  })
}

/** Whether a limit also permits: without one of its kind, nothing or only a default could be spent. */
const grants = (limit: Limit): limit is AmountLimit =>
  ['max_per_day', 'max_per_month', 'max_unvouched_per_day', 'max_fee_per_day'].includes(limit.type)

/** Whether `other` permits what `limit` does, apart from the asset, the chain and the agent. */
const grantsAlike = (other: Limit, limit: AmountLimit): other is AmountLimit =>
  grants(other) &&
  (other.type === limit.type || (opensSpending(other) && opensSpending(limit))) &&
  other.action === limit.action

const limits: Kind<Limit> = {
  key: (limit) => `${describeLimit(limit).name} ${'symbol' in limit ? limit.symbol : ''}`,
  name: (limit) => `the ${describeLimit(limit).name}`,
  value: (limit) => describeLimit(limit).value,
  adding(limit, kept) {
    // It opens an asset that has no daily limit of its own.
    if (limit.type === 'shared_budget') return 'looser'
    if (!grants(limit)) return 'tighter'
    const isWider = (other: Limit): boolean =>
      grantsAlike(other, limit) &&
      (other.symbol === limit.symbol || other.symbol === USD) &&
      (other.chain ?? limit.chain) === limit.chain &&
      (other.agent ?? limit.agent) === limit.agent
    if (limit.type === 'max_fee_per_day' && !limit.agent) return 'changed'
    return kept().some(isWider) ? 'tighter' : 'looser'
  },
  removing(limit, after) {
    if (!grants(limit)) return 'looser'
    const takesOver = (other: Limit): boolean =>
      grantsAlike(other, limit) &&
      (other.symbol === limit.symbol || [other.symbol, limit.symbol].includes(USD))
    if (limit.type === 'max_fee_per_day') return 'changed'
    if (after.some(takesOver)) return 'looser'
    // The general limits then hold for that kind of action.
    return limit.action ? 'changed' : 'tighter'
  },
  changing(before, after) {
    if (after.type === 'shared_budget' || opensMore(after, before)) return 'looser'
    return opensMore(before, after) ? 'tighter' : 'changed'
  },
}

const contacts = (list: string): Kind<Contact> => ({
  key: ({ address }) => recipientKey(address),
  name: () => (list === TRUSTED ? 'a trusted recipient' : `an entry of the list ${list}`),
  value: describeContact,
  adding: () => (list === TRUSTED ? 'looser' : 'changed'),
  changing(before, after) {
    const reachesBeyond = (a: Contact, b: Contact): boolean =>
      b.chains !== undefined && (a.chains?.some((chain) => !b.chains?.includes(chain)) ?? true)
    if (reachesBeyond(after, before)) return 'looser'
    return reachesBeyond(before, after) && before.name === after.name ? 'tighter' : 'changed'
  },
})

const sinks: Kind<Sink> = {
  key: ({ id }) => id,
  name: ({ id }) => `the sink ${id}`,
  value: describeSink,
  adding: ({ id }) => (id === READ ? 'looser' : 'changed'),
}

const STRICTNESS = ['allow', 'ask', 'block']

const rules: Kind<Rule> = {
  key: ({ id }) => id,
  name: ({ id }) => `the rule ${id}`,
  value: describeRule,
  adding: ({ action }) => (action === 'allow' ? 'looser' : 'tighter'),
  changing(before, after) {
    const step = STRICTNESS.indexOf(after.action) - STRICTNESS.indexOf(before.action)
    if (step < 0 || (after.unless_allowed && !before.unless_allowed)) return 'looser'
    return step > 0 && describeRule({ ...before, action: after.action }) === describeRule(after)
      ? 'tighter'
      : 'changed'
  },
}

function comparePolicies(before: Policy | undefined, after: Policy): Change[] {
  const inForce = (policy: Policy): Limit[] => [
    ...policy.limits,
    ...defaultLimits(compilePolicy({ ...policy, lists: {} }), [...DEFAULT_FEE_CAPS.keys()]),
  ]
  const old = before ?? { schema: SCHEMA, limits: [], lists: {}, sinks: [], rules: [] }
  // A limit that goes makes no difference only if a stricter one holds both before and after.
  const isOverridden = (limit: Limit): boolean =>
    (after.limits.includes(limit) ? [after] : [old, after]).every((each) => overriderOf(limit, each.limits))
  return [
    ...compare(inForce(old), inForce(after), { ...limits, isOverridden }),
    ...Object.keys({ ...after.lists, ...old.lists }).flatMap((list) =>
      compare(old.lists[list] ?? [], after.lists[list] ?? [], contacts(list)),
    ),
    ...compare(old.sinks, after.sinks, sinks),
    ...compare(old.rules, after.rules, rules),
  ]
}

/** The parts of a setting by name: an object's keys, or a list's items where each has a name of its own. */
function partsOf(value: unknown): Map<string, unknown> | undefined {
  if (!Array.isArray(value)) return isObject(value) ? new Map(Object.entries(value)) : undefined
  const parts = new Map(value.map((item) => [item?.name ?? item?.symbol, item]))
  return parts.size === value.length && [...parts.keys()].every((key) => typeof key === 'string')
    ? parts
    : undefined
}

function render(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(render).join('; ')}]`
  if (!isObject(value))
    return typeof value === 'string' && /^[\w.:/@-]+$/.test(value) ? value : JSON.stringify(value)
  return Object.entries(value)
    .map(
      ([key, inner]) =>
        `${key} ${isObject(inner) && !Array.isArray(inner) ? `(${render(inner)})` : render(inner)}`,
    )
    .join(', ')
}

/** Knows no key by name, so a setting that is added later cannot change unshown. */
function compareSettings(path: string[], before: unknown, after: unknown): Change[] {
  const [was, now] = [partsOf(before ?? (path.length < 2 ? {} : undefined)), partsOf(after)]
  const line = (text: string): Change[] => [{ text, effect: 'changed' }]
  const name = `the setting ${path.join('.')}`
  if (was && now) {
    const keys = [...new Set([...now.keys(), ...was.keys()])]
    const kept = (a: typeof was, b: typeof was): string =>
      [...a.keys()].filter((key) => b.has(key)).join(', ')
    const reordered = Array.isArray(after) && kept(was, now) !== kept(now, was)
    return [
      ...keys.flatMap((key) => compareSettings([...path, key], was.get(key), now.get(key))),
      ...(reordered ? line(`Reorder ${name}: ${kept(now, was)}`) : []),
    ]
  }
  if (JSON.stringify(before) === JSON.stringify(after)) return []
  if (before === undefined) return line(`Add ${name}: ${render(after)}`)
  if (after === undefined)
    return line(was && !Array.isArray(before) ? `Remove ${name}` : `Remove ${name}: ${render(before)}`)
  return line(`Change ${name}: ${render(before)} → ${render(after)}`)
}

/** What sealing `after` would change, for the owner to read first. Nothing if the two are the same. */
export function describeChanges(before: Draft | undefined, after: Draft): Change[] {
  const changes = [
    ...comparePolicies(before?.policy, after.policy),
    ...compareSettings([], before?.settings, after.settings),
  ]
  if (changes.length === 0 && before?.text !== after.text) {
    return [{ text: 'Only comments, order or layout change', effect: 'changed' }]
  }
  return changes.map(({ text, effect }) => ({ text: visible(text), effect }))
}
