import type { Near } from '../messages/origin.ts'
import { formatAmount, parseAmount, smaller } from '../money/amount.ts'
import { HOUR } from '../time.ts'
import {
  type AmountLimit,
  type Condition,
  type Contact,
  type Limit,
  type LimitOf,
  type Policy,
  type Rule,
  TRUSTED,
} from './document.ts'
import { createLookalikes, type Lookalikes } from './lookalike.ts'
import { recipientKey } from './recipient.ts'

const DEFAULT_SLIPPAGE_PERCENT = '0.5'
export const DEFAULT_DUPLICATE_WINDOW_SECONDS = 600
const DEFAULT_ASK_HOURS = 24

/** A limit on an amount, ready to compare. */
export interface Cap extends AmountLimit {
  max: bigint
}

export interface CompiledRule extends Rule {
  /** The arguments that its condition tests. */
  args: string[]
}

/** A policy with the indexes that keep a decision's cost apart from the number of contacts. */
export interface CompiledPolicy {
  policy: Policy
  /** By symbol. */
  caps: Map<string, Cap[]>
  /** The limits that are not on an amount. */
  conduct: Exclude<Limit, AmountLimit>[]
  rules: CompiledRule[]
  lists: Map<string, Set<string>>
  byAddress: Map<string, Contact>
  byName: Map<string, Contact>
  /** By address, the chains of the trusted recipients that are vouched for only on some. */
  vouchedOn: Map<string, string[]>
  /** Built on first use: payments to listed recipients never need it. */
  lookalikes?: Lookalikes
  /** The same policy with a gate's own file added. */
  tightened?: CompiledPolicy
  /** How long an ask waits for the owner. */
  askHours: number
  duplicateWindowSeconds: number
  maxSlippagePercent: string
}

export const capOf = (limit: AmountLimit): Cap => ({ ...limit, max: parseAmount(limit.amount) })

export function limitsOf<Type extends Limit['type']>(limits: readonly Limit[], type: Type): LimitOf<Type>[] {
  return limits.filter((limit): limit is LimitOf<Type> => limit.type === type)
}

export const nameKey = (name: string): string => name.trim().normalize().replace(/\s+/g, ' ').toLowerCase()

/** A condition and all that are nested in it. */
export function conditionsIn(condition?: Condition): Condition[] {
  if (!condition) return []
  const { all = [], any = [], not } = condition
  return [condition, ...[...all, ...any, not].flatMap(conditionsIn)]
}

const argsOf = (when?: Condition): string[] => conditionsIn(when).flatMap(({ arg }) => arg ?? [])

export const compileRule = (rule: Rule): CompiledRule => ({ ...rule, args: [...new Set(argsOf(rule.when))] })

function indexContacts(policy: Policy): Pick<CompiledPolicy, 'lists' | 'byAddress' | 'byName'> {
  const lists = new Map<string, Set<string>>()
  const byAddress = new Map<string, Contact>()
  const byName = new Map<string, Contact>()
  for (const [list, contacts] of Object.entries(policy.lists)) {
    const keys = new Set<string>()
    lists.set(list, keys)
    for (const contact of contacts) {
      const key = recipientKey(contact.address)
      keys.add(key)
      if (!byAddress.get(key)?.name) byAddress.set(key, contact)
      if (contact.name) byName.set(nameKey(contact.name), contact)
    }
  }
  return { lists, byAddress, byName }
}

/** A recipient who is listed twice is vouched for wherever either entry says. */
function indexChains(contacts: readonly Contact[] = []): CompiledPolicy['vouchedOn'] {
  const vouchedOn = new Map<string, string[]>()
  for (const { address, chains } of contacts) {
    if (!chains) continue
    const key = recipientKey(address)
    vouchedOn.set(key, [...(vouchedOn.get(key) ?? []), ...chains])
  }
  if (vouchedOn.size > 0)
    for (const { address, chains } of contacts) if (!chains) vouchedOn.delete(recipientKey(address))
  return vouchedOn
}

export function compilePolicy(policy: Policy): CompiledPolicy {
  const caps = new Map<string, Cap[]>()
  const conduct: CompiledPolicy['conduct'] = []
  for (const limit of policy.limits) {
    if ('symbol' in limit) caps.set(limit.symbol, [...(caps.get(limit.symbol) ?? []), capOf(limit)])
    else conduct.push(limit)
  }
  const windows = limitsOf(conduct, 'duplicate_window').map(({ seconds }) => seconds)
  const expiries = limitsOf(conduct, 'ask_expiry').map(({ hours }) => hours)
  const slippages = limitsOf(conduct, 'max_slippage').map(({ percent }) => parseAmount(percent))
  return {
    policy,
    caps,
    conduct,
    rules: policy.rules.map(compileRule),
    ...indexContacts(policy),
    vouchedOn: indexChains(policy.lists[TRUSTED]),
    askHours: expiries.length > 0 ? Math.min(...expiries) : DEFAULT_ASK_HOURS,
    duplicateWindowSeconds: windows.length > 0 ? Math.max(...windows) : DEFAULT_DUPLICATE_WINDOW_SECONDS,
    maxSlippagePercent:
      slippages.length > 0 ? formatAmount(slippages.reduce(smaller)) : DEFAULT_SLIPPAGE_PERCENT,
  }
}

/**
 * Adds the sinks, rules and lists of a gate's own policy file. A call is then judged both with and
 * without them, so nothing in that file can let through what the sealed policy would stop.
 */
export function tighten(compiled: CompiledPolicy, extra: Policy): CompiledPolicy {
  const { policy } = compiled
  const lists = new Map(Object.entries(policy.lists))
  for (const [name, contacts] of Object.entries(extra.lists)) {
    lists.set(name, [...(lists.get(name) ?? []), ...contacts])
  }
  const tightened = compilePolicy({
    ...policy,
    lists: Object.fromEntries(lists),
    sinks: [...policy.sinks, ...extra.sinks],
    rules: [...policy.rules, ...extra.rules],
  })
  return { ...compiled, tightened }
}

/** Looks on every list. An address wins over a name that is spelt like it. */
export function findContact(compiled: CompiledPolicy, nameOrAddress: string): Contact | undefined {
  return compiled.byAddress.get(recipientKey(nameOrAddress)) ?? compiled.byName.get(nameKey(nameOrAddress))
}

export function isListed(compiled: CompiledPolicy, list: string, address: string): boolean {
  return compiled.lists.get(list)?.has(recipientKey(address)) ?? false
}

/** Undefined for a recipient who is not limited to some chains. */
export const chainsOfContact = (compiled: CompiledPolicy, address: string): string[] | undefined =>
  compiled.vouchedOn.get(recipientKey(address))

/** Without a chain: whether it is vouched for on any. */
export const isVouched = (compiled: CompiledPolicy, address: string, chain?: string): boolean =>
  isListed(compiled, TRUSTED, address) &&
  (chain === undefined || (chainsOfContact(compiled, address)?.includes(chain) ?? true))

/** When an ask that is made at this time lapses. */
export const askExpiry = ({ askHours }: CompiledPolicy, at: number): number =>
  at + Math.round(askHours * HOUR)

/** The listed addresses that a value resembles, then the `others`. A listed address resembles nothing. */
export function lookalikesOf(compiled: CompiledPolicy, value: string, others: readonly Near[] = []): Near[] {
  if (compiled.byAddress.has(recipientKey(value))) return []
  compiled.lookalikes ??= createLookalikes(compiled.byAddress.values())
  return [...compiled.lookalikes.find(value), ...others]
}
