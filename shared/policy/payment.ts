// The limits, as they apply to a payment that another server makes. Purser cannot see what such a server
// really sends, so past a limit it asks, and the owner's approval lets the payment through.
import { formatAmount, parseAmount } from '../money/amount.ts'
import { canonicalSymbol } from '../money/assets.ts'
import { ask, type Violation } from '../money/proposal.ts'
import { DAY } from '../time.ts'
import { quote } from '../wording/text.ts'
import type { Leaf } from './arguments.ts'
import type { Act } from './call.ts'
import type { Cap, CompiledPolicy } from './compile.ts'
import { binds } from './conduct.ts'
import { USD } from './document.ts'
import { setOf, wordsOf } from './effect.ts'
import { recipientKey } from './recipient.ts'

const CURRENCY_KEYS = setOf('currency symbol asset token coin denom mint ticker unit')
const COINS = setOf('eth btc sol sats usdt usdc usd eur gbp')
const DOLLARS = setOf('USD USDT USDC USAT $')
const WRITTEN = /^\s*([$€£¥]?)\s*(\d{1,30}(?:\.\d{0,18})?|\.\d{1,18})\s*([a-z]{2,10}0?)?\s*$/i

export interface Payment {
  /** Absent if the call gives none, or one that cannot be read. */
  amount?: string
  unreadable?: true
  /** Absent if the call does not say. */
  currency?: string
  /** The same for two payments of one amount to the same recipients. */
  effect: string
}

export interface PastPayment extends Payment {
  at: number
}

const namesCurrency = ({ key }: Leaf): boolean =>
  key.some((word) => CURRENCY_KEYS.has(word)) && !key.some((word) => word === 'amount' || word === 'price')

export function paymentOf({ server, tool, sinks, valuesOf, leaves }: Act): Payment {
  // A small "amount" beside a list of larger ones may be a decoy.
  const nested = leaves().filter(({ key }) => key.includes('amount'))
  const amounts = [...new Set([...valuesOf('amount'), ...nested])].filter((leaf) => !namesCurrency(leaf))
  const written = amounts.map(({ value }) => WRITTEN.exec(value))
  const stated = [
    ...leaves().flatMap((leaf) => (namesCurrency(leaf) ? leaf.value.slice(0, 50) : [])),
    ...written.flatMap((match) => match?.[3] || match?.[1] || []),
    ...[...wordsOf(tool), ...amounts.flatMap(({ key }) => key)].filter((word) => COINS.has(word)),
    ...(sinks.includes('btc-transfer') ? ['BTC'] : []),
  ]
  const currency = [...new Set(stated.map(canonicalSymbol))].join(' or ').slice(0, 200) || undefined
  const sum = written.reduce((total, match) => total + parseAmount(match?.[2] ?? '0'), 0n)
  // A quantity says nothing of the price.
  const unreadable = written.includes(null) || amounts.some(({ key }) => key.includes('quantity'))
  const amount = amounts.length === 0 || unreadable ? undefined : formatAmount(sum)
  const recipients = valuesOf('to').map(({ value }) => recipientKey(value))
  const whom =
    recipients.length > 0 ? recipients.sort() : [server, tool, ...leaves().map(({ value }) => value)]
  return { amount, ...(unreadable && { unreadable }), currency, effect: JSON.stringify([whom, amount]) }
}

/** An amount in no stated currency could be in any, so it counts in all. Dollars count together. */
const countsIn = (symbol: string, currency?: string): boolean =>
  currency === undefined || currency === symbol || (DOLLARS.has(currency) && DOLLARS.has(symbol))

function capsFor(compiled: CompiledPolicy, agent: string): Cap[] {
  const applies = (cap: Cap): boolean =>
    /^(ask_above|max_per_tx|max_per_day)$/.test(cap.type) && !cap.action && binds(cap, agent)
  return [...compiled.caps.values()].flat().filter(applies)
}

function checkAmount(all: Cap[], { amount, currency }: Payment, today: readonly PastPayment[]): Violation[] {
  if (amount === undefined || all.length === 0) return []
  const caps = all.filter(({ symbol }) => countsIn(symbol, currency))
  const unpriced = all.some(({ symbol }) => symbol === USD && !countsIn(USD, currency))
  if (currency !== undefined && (unpriced || !caps.some(({ type }) => type === 'max_per_day')))
    return [ask('max_per_day', `The policy's daily limits cannot measure a payment in ${quote(currency)}.`)]
  const what = currency ? `${amount} ${currency}` : `${amount}, in a currency that the call does not name,`
  const violations = new Map<string, Violation>()
  for (const { type, symbol, max } of caps) {
    const counted = type === 'max_per_day' ? today.filter((past) => countsIn(symbol, past.currency)) : []
    const used = counted.reduce((total, past) => total + parseAmount(past.amount ?? '0'), 0n)
    if (parseAmount(amount) + used <= max) continue
    const limit = `${formatAmount(max)} ${symbol}`
    const message =
      type === 'max_per_day'
        ? `${what} is over the daily limit of ${limit}. Other servers have paid ${formatAmount(used)} in 24 hours.`
        : `${what} is over the ${type === 'ask_above' ? 'approval threshold' : 'limit per transaction'}: ${limit}.`
    violations.set(type, ask(type, message))
  }
  return [...violations.values()]
}

/** `past` has the payments that the gate let through, with each `effect` in the same form as this one's. */
export function decidePayment(
  compiled: CompiledPolicy,
  payment: Payment,
  { agent, now, past }: { agent: string; now: number; past: readonly PastPayment[] },
): Violation[] {
  const since = now - compiled.duplicateWindowSeconds * 1000
  const repeats = past.some(({ at, effect }) => at > since && effect === payment.effect)
  const today = past.filter(({ at }) => at > now - DAY)
  const caps = capsFor(compiled, agent)
  const unreadable = payment.unreadable && caps.length > 0
  return [
    ...(unreadable ? [ask('ask_above', 'What this payment comes to cannot be read from the call.')] : []),
    ...checkAmount(caps, payment, today),
    ...(repeats ? [ask('duplicate_window', 'The same payment was let through a short while ago.')] : []),
  ]
}
