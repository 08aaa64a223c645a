// The planner for one chain's funds. It is pure: the same balances and limits give the same steps.
import { formatAmount, larger, parseAmount, smaller } from '../../../shared/money/amount.ts'
import type { SwapRequest, YieldRequest } from '../../../shared/money/defi-request.ts'
import { formatDollars } from '../../../shared/money/dollars.ts'
import type { Standing, Step } from '../../../shared/strategy/api.ts'
import type { Allocation, Lending } from '../../../shared/strategy/rules.ts'
import {
  amountWorth,
  fit,
  type Ground,
  type Holding,
  holdingOf,
  LEAST_DOLLARS,
  tidy,
  worthOf,
} from './holdings.ts'

/** This much of the gas coin is never sold, or no later swap could be paid for. */
const GAS_RESERVE_DOLLARS = 20
/** A deposit must earn its fee back within a quarter of a year. */
const PAYBACK_YEARS = 0.25
/** A deposit lowers the rate, so funds come back only well below the rate at which they went in. */
const EXIT_RATE = 0.8
/** A share that is exactly at the threshold is off, whichever way floats round. */
const HALF_A_CENT = 0.005

/** A rule, with the strategy that it comes from. */
export type Owned<Rule> = Rule & { strategy: string; activatedAt: number }

export interface Move extends Step {
  request?: SwapRequest | YieldRequest
  /** The most that it may cost, in dollars. */
  worth?: number
  /** When its strategy was activated. What the autopilot did before then does not bind it. */
  since?: number
  /** Whether funds are needed now, however lately they were lent. */
  needed?: boolean
  /** The limit that cut it down. */
  cut?: string
}

export interface Orders {
  allocation?: Owned<Allocation>
  lend: Owned<Lending>[]
  /** By symbol, what a payment lately lacked the funds for. */
  needs: ReadonlyMap<string, bigint>
}

interface Share {
  symbol: string
  target: number
  holding: Holding
  /** Dollars above the target, as the steps so far would leave it. */
  excess: number
}

const say = (amount: bigint, { asset }: Holding): string => `${formatAmount(amount)} ${asset.symbol}`
const percent = (value: number): string => `${Number(value.toFixed(1))}%`

export const note = (
  strategy: string,
  status: 'held' | 'idle',
  summary: string,
  why: string,
): Step & Move => ({
  strategy,
  status,
  summary,
  why,
})

function lendingMove(
  { strategy, activatedAt, chain }: Owned<{ chain: string }>,
  holding: Holding,
  action: YieldRequest['action'],
  amount: bigint,
  more: Pick<Move, 'why' | 'worth' | 'needed' | 'cut'>,
): Move {
  const all = action === 'withdraw' && amount >= holding.lent
  const { symbol } = holding.asset
  const what = all ? `all ${symbol}` : say(amount, holding)
  return {
    strategy,
    since: activatedAt,
    status: 'ready',
    summary:
      action === 'deposit' ? `Lend ${what} in Aave on ${chain}` : `Withdraw ${what} from Aave on ${chain}`,
    request: {
      type: 'yield',
      protocol: 'aave',
      action,
      chain,
      symbol,
      amount: all ? 'all' : formatAmount(amount),
    },
    ...more,
  }
}

function keptOf({ lend, needs }: Orders, symbol: string): bigint {
  return larger(
    parseAmount(lend.find((rule) => rule.symbol === symbol)?.keep ?? '0'),
    needs.get(symbol) ?? 0n,
  )
}

/** The next move towards selling `wanted` of one asset for another. */
function tradeMove(
  ground: Ground,
  orders: Orders,
  rule: Owned<Allocation>,
  { holding, to, wanted, why }: { holding: Holding; to: string; wanted: bigint; why: string },
): Move {
  const { strategy, chain, activatedAt } = rule
  const { symbol } = holding.asset
  const summary = (amount: bigint): string => `Swap ${say(amount, holding)} for ${to} on ${chain}`
  const worth = (amount: bigint): number => (worthOf(holding, amount) * rule.max_cost) / 100
  const { amount, eventually, cut } = fit(ground, holding, wanted, 'swap')
  if (worthOf(holding, amount) < LEAST_DOLLARS)
    return note(strategy, 'held', summary(wanted), cut ?? 'It is too small to be worth a swap.')
  if (amount > holding.liquid) {
    const missing = tidy(eventually + keptOf(orders, symbol), holding.asset) - holding.liquid
    const more = { why: `It is needed for a swap. ${why}`, worth: worth(eventually), needed: true }
    return lendingMove(rule, holding, 'withdraw', missing, more)
  }
  return {
    strategy,
    since: activatedAt,
    status: 'ready',
    summary: summary(amount),
    why: cut ? `${why} That takes ${say(wanted, holding)}. ${cut}` : why,
    cut,
    worth: worth(amount),
    request: { type: 'swap', chain, symbol, toSymbol: to, amount: formatAmount(amount) },
  }
}

/**
 * Matches the largest excess with the largest shortfall until every share is within the threshold. Each
 * swap settles one asset, so there are fewer swaps than assets. `selling` gathers what they take.
 */
function rebalance(
  ground: Ground,
  orders: Orders,
  rule: Owned<Allocation>,
  selling: Map<string, bigint>,
): { standing?: Standing; moves: Move[] } {
  const { strategy, chain, drift } = rule
  const title = `Rebalance on ${chain}`
  const shares: Share[] = []
  for (const [symbol, target] of Object.entries(rule.targets)) {
    const holding = holdingOf(ground, symbol)
    if (!holding) return { moves: [note(strategy, 'held', title, `There is no fresh price for ${symbol}.`)] }
    shares.push({ symbol, target, holding, excess: 0 })
  }
  const total = shares.reduce((sum, { holding }) => sum + holding.usd, 0)
  if (total === 0) return { moves: [note(strategy, 'idle', title, 'The wallet holds none of these assets.')] }
  for (const share of shares) share.excess = share.holding.usd - (total * share.target) / 100
  const actualOf = ({ holding }: Share): number => (holding.usd / total) * 100
  const stands = (share: Share): string =>
    `${share.symbol} is at ${percent(actualOf(share))} for a target of ${share.target}%`

  const moves: Move[] = []
  const open = [...shares]
  const isOff = ({ excess }: Share): boolean => Math.abs(excess) + HALF_A_CENT > (total * drift) / 100
  while (open.some(isOff)) {
    open.sort((a, b) => b.excess - a.excess)
    const [from, to] = [open[0], open.at(-1)]
    if (!from || !to || from.excess <= 0 || to.excess >= 0) break
    const { symbol, holding } = from
    const reserve = symbol === ground.chain.coin.symbol ? GAS_RESERVE_DOLLARS : 0
    const spare = holding.usd - reserve - worthOf(holding, selling.get(symbol) ?? 0n)
    const dollars = Math.min(from.excess, -to.excess, spare)
    if (dollars < LEAST_DOLLARS && dollars === spare && reserve > 0) {
      const why = `${stands(from)}, and the last ${formatDollars(String(reserve))} of it is kept for gas.`
      moves.push(note(strategy, 'held', `Sell ${symbol} on ${chain}`, why))
      open.shift()
      continue
    }
    const wanted = amountWorth(holding, dollars)
    const why = `${stands(from)}, and ${stands(to)}.`
    moves.push(tradeMove(ground, orders, rule, { holding, to: to.symbol, wanted, why }))
    selling.set(symbol, (selling.get(symbol) ?? 0n) + wanted)
    from.excess -= dollars
    to.excess += dollars
    if (dollars === spare) open.shift()
  }
  if (moves.length === 0)
    moves.push(note(strategy, 'idle', title, `Every share is within ${drift} points of its target.`))
  const shown = shares.map((share) => ({
    symbol: share.symbol,
    target: share.target,
    actual: actualOf(share),
    usd: share.holding.usd,
  }))
  return { standing: { strategy, chain, drift, shares: shown }, moves }
}

function lend(ground: Ground, orders: Orders, rule: Owned<Lending>, selling: bigint): Move {
  const { strategy, chain, symbol, min_apy } = rule
  const title = `Lend ${symbol} on ${chain}`
  const holding = holdingOf(ground, symbol)
  if (!holding) return note(strategy, 'held', title, `There is no fresh price for ${symbol}.`)
  const { apy, liquid, lent } = holding
  if (apy === undefined) return note(strategy, 'held', title, `Aave does not take ${symbol} on ${chain}.`)
  const pays = `Aave pays ${apy}%, and the least is ${min_apy}%.`
  const kept = keptOf(orders, symbol)
  const withdrawal = (amount: bigint, why: string, needed: boolean): Move =>
    lendingMove(rule, holding, 'withdraw', amount, {
      why,
      needed,
      worth: worthOf(holding, smaller(amount, lent)),
    })

  if (worthOf(holding, lent) >= LEAST_DOLLARS) {
    if (apy < min_apy * EXIT_RATE) return withdrawal(lent, pays, false)
    // Half, so that not every payment costs a withdrawal.
    if (liquid < kept / 2n || liquid < (orders.needs.get(symbol) ?? 0n)) {
      const why = `${say(liquid, holding)} is at hand, and ${say(kept, holding)} should be.`
      return withdrawal(kept - liquid, why, true)
    }
  }
  if (apy < min_apy) return note(strategy, 'idle', title, pays)
  const idle = tidy(larger(0n, liquid - kept - selling), holding.asset)
  if (worthOf(holding, idle) < LEAST_DOLLARS) return note(strategy, 'idle', title, 'No funds are idle.')
  const { amount, cut } = fit(ground, holding, idle, 'yield')
  if (cut && worthOf(holding, amount) < LEAST_DOLLARS) return note(strategy, 'held', title, cut)
  const worth = ((worthOf(holding, amount) * apy) / 100) * PAYBACK_YEARS
  const why = `${say(idle, holding)} is idle. ${pays}${cut ? ` ${cut}` : ''}`
  return lendingMove(rule, holding, 'deposit', amount, { why, worth, cut })
}

/** Rebalancing comes first, and what it will sell is not idle. Without a price for it, nothing is known to be. */
export function planFunds(ground: Ground, orders: Orders): { standing?: Standing; moves: Move[] } {
  const selling = new Map<string, bigint>()
  const { allocation } = orders
  const { standing, moves = [] } = allocation ? rebalance(ground, orders, allocation, selling) : {}
  const lending = orders.lend.map((rule) => {
    const move = lend(ground, orders, rule, selling.get(rule.symbol) ?? 0n)
    const unsure = allocation && !standing && rule.symbol in allocation.targets
    return unsure && move.request && !move.needed
      ? note(rule.strategy, 'held', move.summary, 'It may be needed for rebalancing, which lacks a price.')
      : move
  })
  return { standing, moves: [...moves, ...lending] }
}
