// What the planner knows of one chain. Amounts are exact; dollars, which only steer, are floats.

import type * as v from 'valibot'
import type { Balances } from '../../../shared/messages/wallet-api.ts'
import { parseAmount, roundDown, smaller } from '../../../shared/money/amount.ts'
import { type Asset, type Chain, findAsset } from '../../../shared/money/assets.ts'
import { limitsFor } from '../../../shared/policy/caps.ts'
import { type LimitStatus, USD } from '../../../shared/policy/document.ts'

/** Below this no move is worth a transaction. */
export const LEAST_DOLLARS = 1
/** A dollar limit is judged at a newer price than the planner has. */
const PRICE_MARGIN = 0.995
const CAPS: Record<string, string> = {
  max_per_tx: 'limit per transaction',
  max_per_day: 'daily limit',
  max_per_month: 'monthly limit',
  max_per_session: 'session limit',
}

export interface Ground {
  chain: Chain
  read: v.InferOutput<typeof Balances>
  limits: LimitStatus[]
}

export interface Holding {
  asset: Asset
  liquid: bigint
  lent: bigint
  /** Of both. */
  usd: number
  apy?: number
}

/** Undefined where the balance or the price is missing. */
export function holdingOf({ chain, read }: Ground, symbol: string): Holding | undefined {
  const [balance, position, rate] = [
    read.balances.find((each) => each.symbol === symbol),
    read.positions?.find((each) => each.symbol === symbol),
    read.rates?.find((each) => each.symbol === symbol),
  ]
  if (balance?.usd === undefined || (position && position.usd === undefined)) return undefined
  return {
    asset: findAsset(chain, symbol),
    liquid: parseAmount(balance.balance),
    lent: parseAmount(position?.balance ?? '0'),
    usd: Number(balance.usd) + Number(position?.usd ?? 0),
    apy: rate && Number(rate.apy),
  }
}

/** Six decimals are enough for an owner to read. */
export const tidy = (amount: bigint, { symbol, decimals }: Asset): bigint =>
  roundDown(amount, { symbol, decimals: Math.min(decimals, 6) })

export function amountWorth({ asset, liquid, lent, usd }: Holding, dollars: number): bigint {
  const millionths = (value: number): bigint => BigInt(Math.round(value * 1e6))
  return usd > 0 ? tidy(((liquid + lent) * millionths(dollars)) / millionths(usd), asset) : 0n
}

export const worthOf = ({ liquid, lent, usd }: Holding, amount: bigint): number =>
  amount === 0n ? 0 : (usd * Number(amount)) / Number(liquid + lent)

export interface Fitted {
  amount: bigint
  /** What the limits over time leave, whatever the limit per transaction. */
  eventually: bigint
  /** The limit that made `amount` less than was wanted. */
  cut?: string
}

/** Cuts an amount down to what the limits leave. `ask_above` is not among them: it is never dodged. */
export function fit(
  { chain, limits }: Ground,
  holding: Holding,
  wanted: bigint,
  kind: 'swap' | 'yield',
): Fitted {
  const fitted: Fitted = { amount: wanted, eventually: wanted }
  const onAsset = limits.filter(
    ({ symbol, sharedWith = [], chain: only = chain.name }) =>
      only === chain.name && (symbol === USD || [symbol, ...sharedWith].includes(holding.asset.symbol)),
  )
  for (const { type, symbol, amount, remaining } of limitsFor(kind, onAsset)) {
    const left = remaining ?? amount
    if (!CAPS[type] || left === undefined) continue
    const room =
      symbol === USD
        ? amountWorth(holding, Number(left) * PRICE_MARGIN)
        : tidy(parseAmount(left), holding.asset)
    if (remaining !== undefined) fitted.eventually = smaller(fitted.eventually, room)
    if (room >= fitted.amount) continue
    fitted.amount = room
    fitted.cut = `The ${CAPS[type]} (${type}) is ${amount} ${symbol}${remaining ? `, of which ${remaining} is left` : ''}.`
  }
  return fitted
}
