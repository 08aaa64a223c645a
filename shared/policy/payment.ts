// The limits, as they apply to a payment that another server makes. Purser cannot see what such a server
// really sends, so past a limit it asks, and the owner's approval lets the payment through.
import { formatAmount, larger, parseAmount } from '../money/amount.ts'
import { canonicalSymbol, KNOWN_CHAINS } from '../money/assets.ts'
import { ask, type Violation } from '../money/proposal.ts'
import { digestOf } from '../store/digest.ts'
import { DAY, monthOf } from '../time.ts'
import { quote } from '../wording/text.ts'
import type { Leaf } from './arguments.ts'
import type { Act } from './call.ts'
import { nameOfCap } from './caps.ts'
import { type Cap, type CompiledPolicy, chainsOfContact, findContact } from './compile.ts'
import { binds, cooldownLeft, describeWindow, isOpen } from './conduct.ts'
import { opensSpending, USD } from './document.ts'
import { setOf, wordsOf } from './effect.ts'
import { recipientKey } from './recipient.ts'
import { countedBy } from './shared-budget.ts'
import { OTHER_CHAIN } from './spend.ts'
import { TASK_BUDGET, type TaskBudget } from './task.ts'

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
  recipients: string[]
  /** Each chain that the call names. */
  chains: string[]
}

export interface PastPayment extends Pick<Payment, 'amount' | 'currency' | 'effect'> {
  at: number
  /** One with no agent counts for all. */
  agent?: string
  /** The `digestOf` each recipient. */
  to?: string[]
}

export interface Payer {
  agent: string
  budget?: TaskBudget
  now: number
  /** When the owner last unlocked the wallet. */
  unlockedAt: number
  /** The payments that the gate let through, with each `effect` in the same form as the new one's. */
  past: readonly PastPayment[]
}

type Clock = Pick<Payer, 'now' | 'unlockedAt'>

/** The limits on a total, with the payments that each counts. A clock that is set back refills none. */
const TOTALS: Partial<Record<Cap['type'], { period: string; counts(at: number, clock: Clock): boolean }>> = {
  max_per_day: { period: 'in 24 hours', counts: (at, { now }) => at > now - DAY },
  max_per_recipient_per_day: {
    period: 'to that recipient in 24 hours',
    counts: (at, { now }) => at > now - DAY,
  },
  max_per_month: { period: 'this month', counts: (at, { now }) => monthOf(at) >= monthOf(now) },
  max_per_session: { period: 'since the last unlock', counts: (at, { unlockedAt }) => at >= unlockedAt },
}

/** Whether a past payment must be kept. A session may never end, so it counts only where it has a limit. */
export function stillCounts({ policy }: CompiledPolicy, { at }: PastPayment, clock: Clock): boolean {
  const isLimited = (type: string): boolean =>
    type !== 'max_per_session' || policy.limits.some((limit) => limit.type === type)
  return Object.entries(TOTALS).some(([type, { counts }]) => counts(at, clock) && isLimited(type))
}

function chainsAmong(leaves: Leaf[]): string[] {
  return leaves.flatMap(({ key, value }) => {
    if (!key.some((word) => /^(?:chain|chainid|network|blockchain)$/.test(word))) return []
    const id = Number(value.replace(/^eip155:/, ''))
    return (
      KNOWN_CHAINS.find(({ family, chainId }) => family === 'evm' && chainId === id)?.name ??
      value.trim().toLowerCase()
    )
  })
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
  const effect = JSON.stringify([whom, amount])
  return {
    amount,
    ...(unreadable && { unreadable }),
    currency,
    effect,
    recipients,
    chains: chainsAmong(leaves()),
  }
}

/** An amount in no stated currency could be in any, so it counts in all. Dollars count together. */
const countsIn = (symbol: string, currency?: string): boolean =>
  currency === undefined || currency === symbol || (DOLLARS.has(currency) && DOLLARS.has(symbol))

const isBound = (limit: { agent?: string }, { agent }: PastPayment): boolean =>
  agent === undefined || binds(limit, agent)

function capsFor(compiled: CompiledPolicy, agent: string): Cap[] {
  const applies = (cap: Cap): boolean =>
    (cap.type === 'ask_above' || cap.type === 'max_per_tx' || cap.type in TOTALS) &&
    !cap.action &&
    binds(cap, agent)
  return [...compiled.caps.values()].flat().filter(applies)
}

/** What counts against a cap already. A call does not say how its recipients share it, so each counts all of it. */
function usedOf(cap: Cap, { recipients }: Payment, past: PastPayment[], clock: Clock): bigint {
  const counted = past.filter((paid) => TOTALS[cap.type]?.counts(paid.at, clock) && isBound(cap, paid))
  const sum = (some: PastPayment[]): bigint =>
    some.reduce((total, paid) => total + parseAmount(paid.amount ?? '0'), 0n)
  if (cap.type !== 'max_per_recipient_per_day') return sum(counted)
  const sums = recipients.map(digestOf).map((one) => sum(counted.filter(({ to }) => to?.includes(one))))
  return sums.reduce(larger, 0n)
}

function checkAmount({ conduct }: CompiledPolicy, all: Cap[], payment: Payment, payer: Payer): Violation[] {
  const { amount, currency } = payment
  if (amount === undefined || all.length === 0) return []
  const measures = (cap: Cap, paid: Pick<Payment, 'currency'>): boolean =>
    countedBy(cap, conduct).some((symbol) => countsIn(symbol, paid.currency))
  const caps = all.filter((cap) => measures(cap, payment))
  const unpriced = all.some(({ symbol }) => symbol === USD && !countsIn(USD, currency))
  if (currency !== undefined && (unpriced || !caps.some(opensSpending)))
    return [ask('max_per_day', `The policy's limits cannot measure a payment in ${quote(currency)}.`)]
  const what = currency ? `${amount} ${currency}` : `${amount}, in a currency that the call does not name,`
  const violations = new Map<string, Violation>()
  for (const cap of caps) {
    const { type, symbol, max } = cap
    const past = payer.past.filter((paid) => measures(cap, paid))
    const used = usedOf(cap, payment, past, payer)
    if (parseAmount(amount) + used <= max) continue
    const period = TOTALS[type]?.period
    const before = period ? ` Other servers have paid ${formatAmount(used)} ${period}.` : ''
    violations.set(
      type,
      ask(type, `${what} is over the ${nameOfCap(cap)}: ${formatAmount(max)} ${symbol}.${before}`),
    )
  }
  return [...violations.values()]
}

function checkTime({ conduct }: CompiledPolicy, { agent, now, past }: Payer): Violation[] {
  return conduct.flatMap((limit) => {
    if ('agent' in limit && !binds(limit, agent)) return []
    if (limit.type === 'time_window' && !isOpen(limit, now))
      return ask(limit.type, `Spending is allowed only ${describeWindow(limit)}.`)
    if (limit.type !== 'cooldown_seconds') return []
    const isRecent = (paid: PastPayment): boolean =>
      isBound(limit, paid) && cooldownLeft(limit, { now, lastSpendAt: paid.at }) > 0
    return past.some(isRecent) ? ask(limit.type, `Payments must be ${limit.seconds} s apart.`) : []
  })
}

/** A call that names no chain may pay on any. */
function checkChains(compiled: CompiledPolicy, { recipients, chains }: Payment): Violation[] {
  for (const to of recipients) {
    const listed = chainsOfContact(compiled, to)
    const other = chains.find((chain) => !listed?.includes(chain))
    if (!listed || (chains.length > 0 && other === undefined)) continue
    const only = `${findContact(compiled, to)?.name ?? to} is listed only for ${listed.join(' and ')}`
    return [
      ask(OTHER_CHAIN, `${only}, and the call names ${other === undefined ? 'no chain' : quote(other)}.`),
    ]
  }
  return []
}

/** The wallet keeps a task's budget, and cannot count what another server pays. */
function checkTask({ budget }: Payer): Violation[] {
  if (!budget) return []
  return [
    ask(
      TASK_BUDGET,
      `Another server's payment is outside the agent's budget of ${budget.amount} ${budget.symbol}.`,
    ),
  ]
}

export function decidePayment(compiled: CompiledPolicy, payment: Payment, payer: Payer): Violation[] {
  const { agent, now, past } = payer
  const since = now - compiled.duplicateWindowSeconds * 1000
  const repeats = past.some(({ at, effect }) => at > since && effect === payment.effect)
  const caps = capsFor(compiled, agent)
  const unreadable = payment.unreadable && caps.length > 0
  return [
    ...(unreadable ? [ask('ask_above', 'What this payment comes to cannot be read from the call.')] : []),
    ...checkAmount(compiled, caps, payment, payer),
    ...checkTime(compiled, payer),
    ...checkChains(compiled, payment),
    ...checkTask(payer),
    ...(repeats ? [ask('duplicate_window', 'The same payment was let through a short while ago.')] : []),
  ]
}
