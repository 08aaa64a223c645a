import type { Evidence, Near } from '../messages/origin.ts'
import { formatAmount, parseAmount } from '../money/amount.ts'
import { countedDollars } from '../money/dollars.ts'
import { type Action, ask, block, type Money, type Violation } from '../money/proposal.ts'
import { capsOn, checkCaps, DEFAULT_FEE_CAPS } from './caps.ts'
import {
  type Cap,
  type CompiledPolicy,
  chainsOfContact,
  findContact,
  isVouched,
  lookalikesOf,
} from './compile.ts'
import { checkConduct } from './conduct.ts'
import { opensSpending, TRUSTED } from './document.ts'
import type { Facts, Spend } from './facts.ts'
import { createLookalikes } from './lookalike.ts'
import { applyRules, byPolicy, type Subject, stricter } from './rules.ts'

/** The name by which a rule's `server` matches the wallet's own actions. */
export const WALLET_SERVER = 'purser'
/** It cannot be read as an amount, so a test on it goes whichever way is stricter. */
const UNPRICED = 'unpriced'

function dollarsIn(action: Action): string {
  const dollars = action.amount === '0' ? 0n : countedDollars(action)
  return dollars === undefined ? UNPRICED : formatAmount(dollars)
}

/** What a rule can test on every action of the wallet's, beside that action's details. */
export const WALLET_ARGUMENTS = new Map<string, (spend: Spend) => string | undefined>([
  ['to', ({ action }) => action.to],
  ['amount', ({ action }) => action.amount],
  ['symbol', ({ action }) => action.symbol],
  ['chain', ({ action }) => action.chain],
  ['usd', ({ action }) => dollarsIn(action)],
  ['type', ({ action }) => action.type],
  ['agent', ({ agent }) => agent],
  ['toSymbol', ({ action }) => action.receive?.symbol],
  ['toChain', ({ action }) => action.receive?.chain],
])
/** The name under which a lookalike's violation gives one of the wallet's own addresses. */
export const OWN_NAME = 'this wallet'
export const LOOKALIKE = 'lookalike_recipient'
export const OTHER_CHAIN = 'contact_on_other_chain'

function missingLimit(type: Cap['type'], what: string, symbol: string): Violation {
  return block(
    type,
    `${what} The owner can add { type: ${type}, symbol: ${symbol}, amount: … } to the policy.`,
  )
}

export function decideFee(
  compiled: CompiledPolicy,
  { fee, chain, agent }: { fee: Money; chain: string; agent: string },
  facts: Pick<Facts, 'total'>,
): Violation[] {
  if (parseAmount(fee.amount) === 0n) return []
  const caps = capsOn(compiled, fee.symbol, chain, agent).filter(({ type }) => type === 'max_fee_per_day')
  const fallback = DEFAULT_FEE_CAPS.get(fee.symbol)
  if (fallback && caps.every((cap) => cap.agent !== undefined)) caps.push(fallback)
  if (caps.length > 0) return checkCaps(caps, fee, facts)
  return [missingLimit('max_fee_per_day', `Fees in ${fee.symbol} have no daily limit.`, fee.symbol)]
}

function checkAmount(caps: Cap[], action: Action, facts: Facts): Violation[] {
  const { symbol, chain, sink, to } = action
  const hasRecipient = to !== undefined && sink !== 'swap' && sink !== 'bridge' && sink !== 'yield'
  const applies = ({ type }: Cap): boolean =>
    type === 'max_per_recipient_per_day'
      ? hasRecipient
      : type !== 'max_fee_per_day' && type !== 'max_unvouched_per_day'
  const violations = checkCaps(caps.filter(applies), action, facts, to)
  if (caps.some(opensSpending)) return violations
  const what = `${symbol} has no daily limit on ${chain}, so it cannot be spent.`
  return [missingLimit('max_per_day', what, symbol), ...violations]
}

export function lookalikeOf(to: string, near: Near): Violation {
  const genuine = near.name ? `${near.name} (${near.value})` : near.value
  const message = `${to} looks like ${genuine} but is a different address, as in address poisoning.`
  return { ...block(LOOKALIKE, message), near }
}

let own = { addresses: '', lookalikes: createLookalikes() }

function ownLookalikes(ownAddresses: readonly string[], to: string): Near[] {
  const addresses = ownAddresses.join()
  if (own.addresses !== addresses) {
    own = {
      addresses,
      lookalikes: createLookalikes(ownAddresses.map((address) => ({ address, name: OWN_NAME }))),
    }
  }
  return own.lookalikes.find(to)
}

function checkRecipient(compiled: CompiledPolicy, caps: Cap[], action: Action, facts: Facts): Violation[] {
  const { to, trade, chain } = action
  if (to === undefined || isVouched(compiled, to, chain)) return []
  if (isVouched(compiled, to)) {
    const only = `${findContact(compiled, to)?.name ?? to} is listed only for ${chainsOfContact(compiled, to)?.join(' and ')}`
    return [
      ask('unvouched_recipient', `The owner has not vouched for ${to} on ${chain}.`),
      ask(OTHER_CHAIN, `${only}. What is sent on ${chain} may never reach them.`),
    ]
  }
  const near = lookalikesOf(compiled, to, ownLookalikes(facts.ownAddresses, to)).find(
    ({ kind }) => kind !== 'same-host',
  )
  if (near) return [lookalikeOf(to, near)]
  const allowances = trade ? caps.filter(({ type }) => type === 'max_unvouched_per_day') : []
  if (allowances.length > 0) return checkCaps(allowances, action, facts)
  return [ask('unvouched_recipient', `${to} is not on the owner's list of ${TRUSTED}.`)]
}

function argumentOf(spend: Spend, arg: string): string | undefined {
  const read = WALLET_ARGUMENTS.get(arg)
  if (read) return read(spend)
  const { details } = spend.action
  return details && Object.hasOwn(details, arg) ? details[arg] : undefined
}

function subjectOf(spend: Spend, facts: Facts): Subject {
  const { type, sink, to, details } = spend.action
  const named = (name: string) => {
    const value = argumentOf(spend, name)
    return value === undefined ? [] : [{ name, value }]
  }
  return {
    server: WALLET_SERVER,
    tool: `propose_${type}`,
    sinks: sink ? [sink] : [],
    valuesOf: (arg) => (arg === '*' ? ['to', ...Object.keys(details ?? {})].flatMap(named) : named(arg)),
    firstSeen: (value) => value !== to || facts.firstSeen,
  }
}

function withLackOfPrice({ rules }: CompiledPolicy, action: Action, violation: Violation): Violation {
  const testsDollars = rules.some(({ id, args }) => id === violation.rule && args.includes('usd'))
  if (!testsDollars || dollarsIn(action) !== UNPRICED) return violation
  const why = `There is no fresh price for ${action.symbol}, so it counts as any sum in dollars.`
  return { ...violation, message: `${violation.message} ${why}` }
}

/** Every reason to ask about or block an agent's action. None means that it is allowed. */
export function decideSpend(
  compiled: CompiledPolicy,
  spend: Spend,
  facts: Facts,
  evidence?: Evidence,
): Violation[] {
  const { action, agent } = spend
  const { symbol, chain, fee } = action
  const caps = capsOn(compiled, symbol, chain, agent, action.type)
  const subject = subjectOf(spend, facts)
  const unaided = applyRules(compiled, subject)
  return [
    ...(action.spends
      ? [...checkAmount(caps, action, facts), ...checkRecipient(compiled, caps, action, facts)]
      : []),
    ...(fee ? decideFee(compiled, { fee, chain, agent }, facts) : []),
    ...checkConduct(compiled, spend, facts),
    // The daemon's reports may be forged, so they can add violations and never remove one.
    ...(evidence ? stricter(unaided, applyRules(compiled, subject, evidence)) : unaided).map((violation) =>
      withLackOfPrice(compiled, action, violation),
    ),
  ].map(byPolicy)
}
