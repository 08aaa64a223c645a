// What whoever takes the machine could get, and what could be put out of their reach.
import type { Balances } from '../messages/wallet-api.ts'
import { formatAmount, ONE, parseAmount } from '../money/amount.ts'
import { totalsOf } from '../money/batch.ts'
import { dollarsOf, formatDollars } from '../money/dollars.ts'
import type { Money } from '../money/proposal.ts'
import type { PaymentRequest } from '../money/request.ts'
import { RESERVE_NAME, type Reserve } from './reserve.ts'

export const EXPOSURE = 'The most that could be lost today if this machine were taken'

/** Amounts are rounded to millionths, which every built-in token has. */
const GRAIN = ONE / 1_000_000n

export interface Exposure {
  usd: string
  /** What has no price, and so is not in `usd`. */
  unpriced: Money[]
  /** Set where a chain did not answer, or a Safe is open to more than its allowances. */
  incomplete: boolean
}

/** All that the wallet holds or has lent, and all that its key could draw in 24 hours. */
export function exposureOf({ balances, positions = [], errors }: Balances, reserves: Reserve[]): Exposure {
  const held = [...balances, ...positions].map(({ symbol, balance, usd }) => ({
    symbol,
    amount: balance,
    usd,
  }))
  const all = [...held, ...reserves.flatMap(({ allowances }) => allowances.map(({ today }) => today))]
  return {
    usd: formatAmount(all.reduce((sum, each) => sum + (dollarsOf(each) ?? 0n), 0n)),
    unpriced: totalsOf(all.filter((each) => dollarsOf(each) === undefined && each.amount !== '0')),
    incomplete: errors.length > 0 || reserves.some(({ unbounded }) => unbounded),
  }
}

const roundedUp = (amount: string): string =>
  formatAmount(((parseAmount(amount) + GRAIN - 1n) / GRAIN) * GRAIN)

export function describeExposure({ usd, unpriced, incomplete }: Exposure): string {
  const known = [
    formatDollars(usd),
    ...unpriced.map(({ amount, symbol }) => `${roundedUp(amount)} ${symbol}`),
  ].join(' and ')
  return incomplete ? `unknown, and at least ${known}` : known
}

export function describeAllowance(
  { symbol, balance, amount, left, refillsAt }: Reserve['allowances'][number],
  timeOf: (at: number) => string,
): string {
  const refill = refillsAt === undefined ? 'It does not refill' : `It refills at ${timeOf(refillsAt)}`
  return `${left} of ${amount} ${symbol} is left to draw. ${refill}. The Safe holds ${balance} ${symbol}.`
}

/** The payments that leave `keep` dollars of each token that can be drawn again. They name the Safe, and the isolate supplies its address. */
export function surplusOf(
  { balances }: Balances,
  reserves: Reserve[],
  keep: string,
): Omit<PaymentRequest, 'type'>[] {
  return balances.flatMap(({ chain, symbol, balance, usd }) => {
    const reserve = reserves.find((each) => each.chain === chain && !each.problem)
    const dollars = dollarsOf({ symbol, amount: balance, usd })
    const isDrawn = reserve?.allowances.some((each) => each.symbol === symbol && each.isDrawn)
    if (!reserve || !isDrawn || !dollars) return []
    const surplus = ((parseAmount(balance) * (dollars - parseAmount(keep))) / dollars / GRAIN) * GRAIN
    return surplus > 0n ? { chain, symbol, amount: formatAmount(surplus), to: RESERVE_NAME } : []
  })
}
