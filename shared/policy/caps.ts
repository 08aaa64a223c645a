import { formatAmount, larger, parseAmount } from '../money/amount.ts'
import { block, type Money, type Violation } from '../money/proposal.ts'
import { type Cap, type CompiledPolicy, capOf } from './compile.ts'
import { binds } from './conduct.ts'
import { type AmountLimit, opensSpending, USD } from './document.ts'
import type { Facts, TotalQuery } from './facts.ts'
import { countedBy, sharingWith } from './shared-budget.ts'

/** Each covers dozens of payments at a busy day's prices. */
export const DEFAULT_FEE_CAPS: ReadonlyMap<string, Cap> = new Map(
  Object.entries({ ETH: '0.02', POL: '20', XPL: '5', USDT: '5', USDC: '5', BTC: '0.0005', SOL: '0.05' }).map(
    ([symbol, amount]) => [symbol, capOf({ type: 'max_fee_per_day', symbol, amount })],
  ),
)

/** For a gas coin that Purser does not know. */
const FALLBACK_FEE_CEILING = '0.02'

/** The most that one of the owner's signatures may cost where the owner named no fee. */
export const defaultFeeCeiling = (symbol: string): string =>
  DEFAULT_FEE_CAPS.get(symbol)?.amount ?? FALLBACK_FEE_CEILING

export const ACTION_NOUNS = { swap: 'swaps', bridge: 'bridging', yield: 'lending' }

const PERIODS: Record<string, TotalQuery['period']> = { max_per_session: 'session', max_per_month: 'month' }

const NOUNS: Record<Cap['type'], string> = {
  max_per_tx: 'limit per transaction',
  max_per_day: 'daily limit',
  max_per_month: 'monthly limit',
  max_per_session: 'session limit',
  max_per_recipient_per_day: 'daily limit per recipient',
  ask_above: 'approval threshold',
  max_unvouched_per_day: 'daily allowance for unvouched recipients',
  max_fee_per_day: 'daily fee limit',
}

export function nameOfCap({ type, action, chain, agent }: AmountLimit): string {
  return `${NOUNS[type]}${action ? ` for ${ACTION_NOUNS[action]}` : ''}${chain ? ` on ${chain}` : ''}${agent ? ` for the agent ${agent}` : ''}`
}

/** `symbols` is set where several assets count against the cap. */
export type SharedCap = Cap & { symbols?: string[] }

/** The caps on an asset, and those that it shares with others. */
function capsOfAsset({ caps, conduct }: CompiledPolicy, symbol: string): SharedCap[] {
  const others = sharingWith(symbol, conduct)
  if (others.length === 0) return caps.get(symbol) ?? []
  return [symbol, ...others]
    .flatMap((each) => caps.get(each) ?? [])
    .map((cap) => ({ ...cap, symbols: countedBy(cap, conduct) }))
    .filter(({ symbols }) => symbols.includes(symbol))
}

type Scoped = { type: string; action?: string; agent?: string }

/** Whether, of the limits on one action, a daily or monthly one is for its kind alone. */
export const isJudgedApart = (limits: readonly Scoped[]): boolean =>
  limits.some((limit) => limit.action !== undefined && opensSpending(limit))

/** Of the limits on an asset, those that bind a kind of action. One that is judged apart is free of the general ones. */
export function limitsFor<Some extends Scoped>(type: string | undefined, limits: Some[]): Some[] {
  const fitting = limits.filter(({ action }) => action === undefined || action === type)
  return isJudgedApart(fitting) ? fitting.filter(({ action, agent }) => action ?? agent) : fitting
}

/** The caps on an asset and on dollars that bind this agent on this chain, in an action of this type. */
export function capsOn(
  compiled: CompiledPolicy,
  symbol: string,
  chain: string,
  agent: string,
  type?: string,
): SharedCap[] {
  const applies = (cap: Cap): boolean => (cap.chain === undefined || cap.chain === chain) && binds(cap, agent)
  const dollars = symbol === USD ? undefined : compiled.caps.get(USD)
  return limitsFor(type, [...capsOfAsset(compiled, symbol), ...(dollars ?? [])].filter(applies))
}

/** What already counts against a cap, or nothing for a cap on single transactions. */
export function usedOf(cap: SharedCap, facts: Pick<Facts, 'total'>, to?: string): bigint | undefined {
  const { type, symbols = [cap.symbol], chain, action, agent } = cap
  if (type === 'max_per_tx' || type === 'ask_above') return undefined
  const totals = symbols.map((symbol) =>
    facts.total({
      kind: type === 'max_fee_per_day' ? 'fee' : 'spend',
      period: PERIODS[type] ?? 'day',
      symbol,
      chain,
      agent,
      action,
      general: action === undefined && agent === undefined,
      to: type === 'max_per_recipient_per_day' ? to : undefined,
      unvouched: type === 'max_unvouched_per_day' ? true : undefined,
    }),
  )
  return totals.reduce((sum, total) => sum + total)
}

/** Judges `money` against each cap. */
export function checkCaps(
  caps: SharedCap[],
  money: Money,
  facts: Pick<Facts, 'total'>,
  to?: string,
): Violation[] {
  const violations: Violation[] = []
  const amount = parseAmount(money.amount)
  const usd = money.usd === undefined ? undefined : parseAmount(money.usd)
  for (const cap of caps) {
    const { type, symbol, max } = cap
    const wanted = symbol === USD ? usd : amount
    if (wanted === undefined) {
      const message = `The ${nameOfCap(cap)} is in dollars, and there is no fresh price for ${money.symbol}.`
      violations.push(block(type, message))
      continue
    }
    const used = usedOf(cap, facts, to)
    if (wanted + (used ?? 0n) <= max) continue
    const what = `${type === 'max_fee_per_day' ? 'A fee of up to ' : ''}${formatAmount(wanted)} ${symbol === USD ? USD : money.symbol}`
    const left = used === undefined ? '' : `, of which ${formatAmount(larger(0n, max - used))} is left`
    const unit = cap.symbols && money.symbol !== symbol ? `${cap.symbols.join(' and ')} together` : symbol
    violations.push({
      rule: type,
      message: `${what} is over the ${nameOfCap(cap)}: ${cap.amount} ${unit}${left}.`,
      decision: type === 'ask_above' || type === 'max_unvouched_per_day' ? 'ask' : 'block',
    })
  }
  return violations
}
