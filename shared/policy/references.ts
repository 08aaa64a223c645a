import { sha256 } from '@noble/hashes/sha2.js'
import { bech32, bech32m, createBase58check } from '@scure/base'
import * as v from 'valibot'
import type { Draft } from '../config/sealed.ts'
import { messageOf, PurserError } from '../errors.ts'
import { parseEvmAddress } from '../families/evm/address.ts'
import { SOLANA } from '../families/solana/chains.ts'
import { assetsOf, type Chain, KNOWN_CHAINS } from '../money/assets.ts'
import { WalletSink } from '../money/proposal.ts'
import { quote, visible } from '../wording/text.ts'
import { conditionsIn, nameKey } from './compile.ts'
import { hourIn } from './conduct.ts'
import {
  type AmountLimit,
  type Condition,
  type LimitOf,
  type Policy,
  READ,
  TRUSTED,
  takesAction,
  USD,
} from './document.ts'
import { EFFECTS } from './effect.ts'
import { recipientKey, recipientOf } from './recipient.ts'
import { ROLES } from './roles.ts'
import { whyNotShared } from './shared-budget.ts'
import type { Path } from './source.ts'
import { WALLET_ARGUMENTS, WALLET_SERVER } from './spend.ts'
import { isSlipOf, unknownWord } from './suggest.ts'
import { TRAITS } from './traits.ts'

export type Report = (path: Path, message: string) => void

/** What a policy may refer to outside itself. */
export interface Surroundings {
  chains: readonly Chain[]
  /** The sealed policy that a gate's own file adds to, whose lists and sinks that file may name. */
  base?: Policy
  /** The agents that the owner added. Absent before the first seal, when none can have been. */
  agents?: readonly string[]
  /** The version that this policy would replace. */
  sealed?: Pick<Draft, 'policy' | 'settings'>
}

function hasChecksum(text: string, kind: 'bech32' | 'base58'): boolean {
  if (kind === 'bech32') return Boolean(bech32.decodeUnsafe(text) || bech32m.decodeUnsafe(text))
  try {
    return createBase58check(sha256).decode(text).length === 21
  } catch {
    return false
  }
}

/** As a recipient, such an entry would match nobody. */
function hasAddressAmongText(text: string): boolean {
  const isAddress = (part: string): boolean =>
    !['other', 'bank'].includes(recipientOf(part).kind) || /^[^@/]+@[^@/]+\.\w+$/.test(part)
  const parts = text.split(/[\s"“”‘’<>(),;]+/)
  return parts.length > 1 && parts.some(isAddress)
}

/** An address as a list holds it. One that is plainly mistyped is refused, since money would go to it. */
export function canonicalAddress(input: string): string {
  const text = input.trim()
  const refuse = (why: string): PurserError =>
    new PurserError('invalid_address', `${quote(text)} ${why}.`, 'Copy it again from its source.')
  if (visible(text) !== text) throw refuse('has an invisible character')
  const { kind, key } = recipientOf(text)
  if (kind === 'evm' || /^0x[^@.]*$/i.test(text)) return parseEvmAddress(text)
  if (kind === 'bank') return key.toUpperCase()
  if (kind === 'other' && !/^bc1\w{20,}$/i.test(text)) return text
  if (kind === 'chain') {
    if (!/^T.{33}$/.test(text) || hasChecksum(text, 'base58')) return text
    throw refuse('has a wrong checksum for a Tron address, so it may be mistyped')
  }
  if (kind !== 'other' && hasChecksum(text, kind)) return key
  throw refuse('has a wrong checksum for a Bitcoin address, so it may be mistyped')
}

/** `key` is the contact's address, and `holder` the one that already has this name. */
export function whyBadName(name: string, key: string, holder = key): string | undefined {
  const because = (why: string): string => `The name ${quote(name)} ${why}.`
  // Emoji and some scripts are spelt with joiners.
  const unjoined = name.replace(/\u200c|\u200d|\ufe0f/g, '')
  if (visible(unjoined) !== unjoined) return because('has an invisible character')
  const { kind, key: spelt } = recipientOf(name)
  if (kind !== 'other' && kind !== 'bank' && spelt !== key) return because('is itself an address')
  return holder === key ? undefined : because('is already given to another address')
}

/** The lists against which a condition tests the recipient. Others may hold any text, such as commands. */
export function recipientListsIn({ rules }: Policy): Set<string> {
  const conditions = rules.flatMap(({ when }) => conditionsIn(when))
  return new Set([TRUSTED, ...conditions.flatMap(({ arg, in_list }) => (arg === 'to' && in_list) || [])])
}

/** Checks each contact and writes its address in canonical form. */
function settleLists(policy: Policy, chains: readonly Chain[], report: Report): void {
  const known = [...symbolsByChain(chains).keys()]
  const named = new Map<string, string>()
  const ofRecipients = recipientListsIn(policy)
  for (const [list, contacts] of Object.entries(policy.lists)) {
    // Any name may head a list, so a misspelt one would quietly vouch for nobody.
    if (list !== TRUSTED && /^trust\w*[ _-]?rec\w*$/i.test(list))
      report(['lists', list], unknownWord(list, 'list', [TRUSTED]))
    for (const [at, contact] of contacts.entries()) {
      try {
        contact.address = canonicalAddress(contact.address)
      } catch (error) {
        report(['lists', list, at, 'address'], messageOf(error))
      }
      const { name, address } = contact
      const unknown = contact.chains?.find((chain) => !known.includes(chain))
      if (unknown) report(['lists', list, at, 'chains'], unknownWord(unknown, 'chain', known))
      if (contact.chains && list !== TRUSTED)
        report(
          ['lists', list, at, 'chains'],
          `"chains" says where a recipient is vouched for, so only ${TRUSTED} takes it.`,
        )
      if (ofRecipients.has(list) && hasAddressAmongText(address)) {
        const message = `${quote(address)} has an address among other text. Give it alone, or as { name, address }.`
        report(['lists', list, at, 'address'], message)
      }
      if (name === undefined) continue
      const key = recipientKey(address)
      const why = whyBadName(name, key, named.get(nameKey(name)))
      if (why) report(['lists', list, at, 'name'], why)
      named.set(nameKey(name), key)
    }
  }
}

/** Built-in chains count even when they are turned off, so that turning one off breaks no policy. */
export function symbolsByChain(chains: readonly Chain[]): Map<string, string[]> {
  const symbols = new Map<string, string[]>()
  for (const chain of [...KNOWN_CHAINS, SOLANA, ...chains])
    symbols.set(
      chain.name,
      assetsOf(chain).map(({ symbol }) => symbol),
    )
  return symbols
}

function checkAsset(
  { symbol, chain }: Pick<AmountLimit, 'symbol' | 'chain'>,
  symbols: Map<string, string[]>,
  report: Report,
): void {
  const known = chain === undefined ? [...new Set([...symbols.values()].flat())] : symbols.get(chain)
  if (!known) report(['chain'], unknownWord(chain ?? '', 'chain', [...symbols.keys()]))
  else if (symbol !== USD && !known.includes(symbol)) {
    report(['symbol'], unknownWord(symbol, chain ? `symbol on ${chain}` : 'symbol', [...known, USD]))
  }
}

function checkWindow({ start_hour, end_hour, timezone }: LimitOf<'time_window'>, report: Report): void {
  if (start_hour === end_hour || start_hour - end_hour === 24) {
    report(['end_hour'], 'The window starts and ends at the same hour. For all day, write 0 and 24.')
  }
  try {
    hourIn(timezone, 0)
  } catch {
    report(['timezone'], `${quote(timezone)} is not a time zone. Use an IANA name, such as Europe/Lisbon.`)
  }
}

function checkLimits({ limits }: Policy, chains: readonly Chain[], report: Report): void {
  const symbols = symbolsByChain(chains)
  const windowed = new Set<string | undefined>()
  for (const [at, limit] of limits.entries()) {
    const here: Report = (path, message) => report(['limits', at, ...path], message)
    if ('symbol' in limit) checkAsset(limit, symbols, here)
    if ('action' in limit && !takesAction(limit.type))
      here(
        ['action'],
        `${limit.type} does not count what goes into a swap, bridge or deposit, so it takes no "action".`,
      )
    if (limit.type === 'shared_budget') {
      for (const symbol of limit.symbols)
        checkAsset({ symbol }, symbols, (_, message) => here(['symbols'], message))
      const why = whyNotShared(limit.symbols, limits.slice(0, at))
      if (why) here(['symbols'], why)
    }
    if (limit.type === 'require_reputation' && (limit.tier === undefined) === (limit.min === undefined)) {
      here([], 'require_reputation takes either "tier" or "min".')
    }
    if (limit.type !== 'time_window') continue
    checkWindow(limit, here)
    if (windowed.has(limit.agent))
      here([], 'There is already a time_window, and both would have to be open. Keep one.')
    windowed.add(limit.agent)
  }
}

/** What a condition may name. Other servers' calls have arguments and chains of their own, so only slips are refused. */
interface Vocabulary {
  lists: string[]
  args: readonly string[]
  chains: readonly string[]
}

function checkCondition(condition: Condition, path: Path, known: Vocabulary, report: Report): void {
  const { in_list, not, arg = '', equals = '' } = condition
  if (in_list !== undefined && !known.lists.includes(in_list))
    report([...path, 'in_list'], unknownWord(in_list, 'list', known.lists))
  if (arg.startsWith('$') && isSlipOf(arg, ROLES))
    report([...path, 'arg'], unknownWord(arg, 'argument', ROLES))
  const isMiscased =
    !known.args.includes(arg) && known.args.some((each) => each.toLowerCase() === arg.toLowerCase())
  if (isMiscased || (!arg.startsWith('/') && isSlipOf(arg, known.args)))
    report([...path, 'arg'], unknownWord(arg, 'argument', known.args))
  if ((arg === 'chain' || arg === 'toChain') && isSlipOf(equals, known.chains))
    report([...path, 'equals'], unknownWord(equals, 'chain', known.chains))
  if (not) checkCondition(not, [...path, 'not'], known, report)
  for (const key of ['all', 'any'] as const) {
    for (const [at, inner] of condition[key]?.entries() ?? [])
      checkCondition(inner, [...path, key, at], known, report)
  }
}

function checkRules(
  policy: Policy,
  chains: readonly Chain[],
  base: Policy | undefined,
  report: Report,
): void {
  const lists = [...new Set([TRUSTED, ...Object.keys({ ...base?.lists, ...policy.lists })])]
  const declared = [...(base?.sinks ?? []), ...policy.sinks].map(({ id }) => id).filter((id) => id !== READ)
  const sinks = [...new Set([...WalletSink.options, ...EFFECTS, ...TRAITS, ...declared])]
  const mapped = [...(base?.sinks ?? []), ...policy.sinks].flatMap(({ args = {} }) => Object.keys(args))
  const ofWallet = {
    lists,
    args: [...WALLET_ARGUMENTS.keys(), ...mapped],
    chains: [...symbolsByChain(chains).keys()],
  }
  const ids = new Set<string>()
  for (const [at, { id, match, when }] of policy.rules.entries()) {
    if (ids.has(id)) report(['rules', at, 'id'], `Two rules have the id ${quote(id)}.`)
    ids.add(id)
    for (const sink of match.sink ?? []) {
      if (!sinks.includes(sink)) report(['rules', at, 'match', 'sink'], unknownWord(sink, 'sink', sinks))
    }
    const isForWallet = match.server === WALLET_SERVER || match.sink?.some((sink) => v.is(WalletSink, sink))
    const known = isForWallet ? ofWallet : { lists, args: [], chains: [] }
    if (when) checkCondition(when, ['rules', at, 'when'], known, report)
  }
}

/** Checks what the schema cannot: that each name refers to something, and that each address is sound. */
export function settleReferences(policy: Policy, { chains, base }: Surroundings, report: Report): void {
  checkLimits(policy, chains, report)
  settleLists(policy, chains, report)
  checkRules(policy, chains, base, report)
}
