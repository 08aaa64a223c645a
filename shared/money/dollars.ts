import { formatAmount, ONE, parseAmount } from './amount.ts'
import type { Money } from './proposal.ts'

const MILLIONTH = ONE / 1_000_000n

/** Up to the next millionth of a dollar, so that no spend is too small to count. */
const roundedUp = (numerator: bigint, denominator: bigint): string =>
  formatAmount(((numerator + denominator * MILLIONTH - 1n) / (denominator * MILLIONTH)) * MILLIONTH)

/** The dollar value of an amount at a price. Without a price it has none. */
export function dollarsAt(amount: string, price?: bigint): string | undefined {
  return price === undefined ? undefined : roundedUp(parseAmount(amount) * price, ONE)
}

/** Values `money` at the price that `like` was valued at, as a fee that was paid at that of its quote. */
export function valuedLike<M extends Money>(money: M, like?: Money): M {
  if (like?.usd === undefined || like.symbol !== money.symbol || parseAmount(like.amount) === 0n) return money
  return {
    ...money,
    usd: roundedUp(parseAmount(money.amount) * parseAmount(like.usd), parseAmount(like.amount)),
  }
}

/** For people: "$1,234.50", or "<$0.01". */
export function formatDollars(usd: string): string {
  const value = Number(usd)
  if (value > 0 && value < 0.01) return '<$0.01'
  return value.toLocaleString('en-US', { style: 'currency', currency: 'USD' })
}

/** A dollar token counts at its face value, and any other at its last known price. */
export function dollarsOf({ amount, symbol, usd }: Money): bigint | undefined {
  const dollars = /^US(DT|DC|AT)$/.test(symbol) ? amount : usd
  return dollars === undefined ? undefined : parseAmount(dollars)
}

/** What a spend adds to a total in dollars: its value at its price, or without one a dollar token's face value. */
export const countedDollars = (money: Money): bigint | undefined =>
  money.usd === undefined ? dollarsOf(money) : parseAmount(money.usd)
