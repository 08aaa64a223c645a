// Finds the parts of a well-formed policy that can never take effect, and so would only seem to protect.
import { messageOf } from '../errors.ts'
import { AUTOPILOT } from '../messages/agents.ts'
import { canonicalSymbol } from '../money/assets.ts'
import { DEFAULT_AGENT, OWNER, WalletSink } from '../money/proposal.ts'
import { describeLimit } from '../wording/policy.ts'
import { quote } from '../wording/text.ts'
import { conditionsIn, nameKey } from './compile.ts'
import type { Condition, Contact, Limit, Policy, Rule } from './document.ts'
import { overriderOf } from './limit-order.ts'
import { recipientKey, recipientOf } from './recipient.ts'
import {
  canonicalAddress,
  type Report,
  recipientListsIn,
  type Surroundings,
  symbolsByChain,
} from './references.ts'
import type { Path } from './source.ts'
import { WALLET_SERVER } from './spend.ts'
import { isSlipOf, nearestTo, unknownWord } from './suggest.ts'

/** The endings of ENS, SNS, Unstoppable Domains and their like. */
const NAME_SERVICE = /^[^\s@/:]+\.(eth|sol|bnb|arb|ton|trx|btc|sats|crypto|nft|wallet|x|lens|cb\.id)$/i
/** Other servers' tools fall into the wallet's two sinks for transfers, and into these only if declared so. */
const WALLET_ONLY_SINKS = ['swap', 'bridge', 'yield']
const ACTION_TYPES = ['payment', 'swap', 'bridge', 'yield']

interface Names {
  agents?: string[]
  chains: string[]
  symbols: string[]
  contacts: Map<string, Contact>
}

function whyNoAgent(agent: string, { agents }: Names): string | undefined {
  const name = agent.trim().toLowerCase()
  if (name === OWNER) return `${quote(agent)} is not an agent. The policy does not bind the owner.`
  if (!agents || agents.includes(name)) return undefined
  return `${unknownWord(agent, 'agent', agents)} A new one is added with \`purser agent add\`.`
}

const notLookedUp = (name: string): string =>
  `${quote(name)} is a name that Purser does not look up. Give its address, as in { name: ${name}, address: … }.`

/** Other servers' tools can have recipients of any kind, so where a rule is for them only a slip is reported. */
function whyNobody(wanted: string, isForWallet: boolean, { contacts }: Names): string | undefined {
  if (contacts.has(nameKey(wanted))) return undefined
  if (recipientOf(wanted).kind !== 'other' || /^0x|@/i.test(wanted)) {
    try {
      canonicalAddress(wanted)
      return undefined
    } catch (error) {
      return isForWallet ? messageOf(error) : undefined
    }
  }
  const names = [...contacts.values()].flatMap(({ name }) => name ?? [])
  if (!isForWallet && !isSlipOf(wanted, names)) return undefined
  if (NAME_SERVICE.test(wanted)) return notLookedUp(wanted)
  if (nearestTo(wanted, names)) return unknownWord(wanted, 'contact', names)
  return `${quote(wanted)} is neither an address nor the name of a contact.`
}

type Scope = 'wallet only' | 'wallet and others' | 'others'

function scopeOf({ match: { server, sink = [] } }: Rule, declared: string[]): Scope {
  const own = sink.filter((id) => WalletSink.options.some((each) => each === id))
  if (server === WALLET_SERVER) return 'wallet only'
  if (server !== undefined || own.length === 0 || own.length < sink.length) return 'others'
  return own.every((id) => WALLET_ONLY_SINKS.includes(id) && !declared.includes(id))
    ? 'wallet only'
    : 'wallet and others'
}

/** A slip in a chain's name is an error in every rule for the wallet, and is reported with the references. */
const isKnownOrSlip = (chain: string, chains: string[]): boolean =>
  chains.includes(chain.trim().toLowerCase()) || isSlipOf(chain, chains)

function whyNeverEqual(arg: string, wanted: string, scope: Scope, names: Names): string | undefined {
  if (arg === 'to') return whyNobody(wanted, scope !== 'others', names)
  if (scope === 'others') return undefined
  if (arg === 'agent') return whyNoAgent(wanted, names)
  if (arg === 'type')
    return isSlipOf(wanted, ACTION_TYPES) ? unknownWord(wanted, 'type', ACTION_TYPES) : undefined
  const { chains, symbols } = names
  if ((arg === 'chain' || arg === 'toChain') && scope === 'wallet only')
    return isKnownOrSlip(wanted, chains) ? undefined : unknownWord(wanted, 'chain', chains)
  if ((arg !== 'symbol' && arg !== 'toSymbol') || symbols.includes(canonicalSymbol(wanted))) return undefined
  // Symbols are short, and many real ones are a letter apart, so for other servers only swapped letters count.
  const letters = (symbol: string): string => [...symbol.toUpperCase()].sort().join('')
  const isWrong = scope === 'wallet only' || symbols.some((symbol) => letters(symbol) === letters(wanted))
  return isWrong ? unknownWord(wanted, 'symbol', symbols) : undefined
}

function checkCondition(condition: Condition, path: Path, scope: Scope, names: Names, report: Report): void {
  const { arg, equals, not } = condition
  const why = arg !== undefined && equals !== undefined && whyNeverEqual(arg, equals, scope, names)
  if (why) report([...path, 'equals'], why)
  if (not) checkCondition(not, [...path, 'not'], scope, names, report)
  for (const key of ['all', 'any'] as const) {
    for (const [at, inner] of condition[key]?.entries() ?? [])
      checkCondition(inner, [...path, key, at], scope, names, report)
  }
}

function checkRecipients(policy: Policy, { contacts }: Names, report: Report): void {
  for (const list of recipientListsIn(policy)) {
    for (const [at, { address }] of policy.lists[list]?.entries() ?? []) {
      if (recipientOf(address).kind !== 'other') continue
      const path = ['lists', list, at, 'address']
      const named = contacts.get(nameKey(address))
      if (named && recipientKey(named.address) !== recipientKey(address))
        report(
          path,
          `${quote(address)} is a contact's name, and a list holds addresses. Write ${named.address}.`,
        )
      else if (NAME_SERVICE.test(address)) report(path, notLookedUp(address))
    }
  }
}

/** An owner who adds a higher limit beside the sealed one means to raise it, which that does not do. */
function checkRaised(limits: Limit[], sealed: Limit[], report: Report): void {
  const textOf = (limit: Limit): string => JSON.stringify(describeLimit(limit))
  const inForce = new Set(sealed.map(textOf))
  const kept = limits.filter((limit) => inForce.has(textOf(limit)))
  for (const [at, limit] of limits.entries()) {
    const { name, value } = describeLimit(limit)
    const alike = inForce.has(textOf(limit)) ? [] : kept.filter((each) => describeLimit(each).name === name)
    const stricter = overriderOf(limit, alike)
    if (!stricter) continue
    const cause = `the one of ${describeLimit(stricter).value} holds too`
    report(
      ['limits', at],
      `A second ${name} of ${value} has no effect, since ${cause}. Change that one instead.`,
    )
  }
}

export const namesAgents = ({ limits, rules }: Policy): boolean =>
  limits.some((limit) => 'agent' in limit) ||
  rules.some(({ when }) => conditionsIn(when).some(({ arg }) => arg === 'agent'))

export function findIneffective(policy: Policy, around: Surroundings, report: Report): void {
  const { chains, base, agents, sealed } = around
  const symbols = symbolsByChain(chains)
  const contacts = [base, policy].flatMap((each) => Object.values(each?.lists ?? {}).flat())
  const names: Names = {
    agents: agents && [...agents, DEFAULT_AGENT, AUTOPILOT],
    chains: [...symbols.keys()],
    symbols: [...new Set([...symbols.values()].flat())],
    contacts: new Map(contacts.flatMap((each) => (each.name ? [[nameKey(each.name), each]] : []))),
  }
  for (const [at, limit] of policy.limits.entries()) {
    const why = 'agent' in limit && limit.agent !== undefined && whyNoAgent(limit.agent, names)
    if (why) report(['limits', at, 'agent'], why)
  }
  if (sealed) checkRaised(policy.limits, sealed.policy.limits, report)
  checkRecipients(policy, names, report)
  const declared = [...(base?.sinks ?? []), ...policy.sinks].map(({ id }) => id)
  for (const [at, rule] of policy.rules.entries()) {
    if (rule.when) checkCondition(rule.when, ['rules', at, 'when'], scopeOf(rule, declared), names, report)
  }
}
