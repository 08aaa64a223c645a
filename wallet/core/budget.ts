import * as v from 'valibot'
import { parseAmount } from '../../shared/money/amount.ts'
import { countedDollars } from '../../shared/money/dollars.ts'
import { Money, OWNER, type Proposal } from '../../shared/money/proposal.ts'
import type { TotalQuery } from '../../shared/policy/facts.ts'
import { createTotals, type TotalItem } from '../../shared/policy/totals.ts'
import { DAY } from '../../shared/time.ts'
import type { Clock } from './clock.ts'
import type { ProposalRecord } from './record.ts'

/** What one proposal counts for. */
export const Charge = v.object({
  chain: v.string(),
  agent: v.string(),
  to: v.optional(v.string()),
  unvouched: v.optional(v.boolean()),
  action: v.optional(v.string()),
  apart: v.optional(v.boolean()),
  spend: v.optional(Money),
  fee: v.optional(Money),
  /** The time from which it ages. An unsettled charge has none, and never ages. */
  since: v.optional(v.number()),
})
export type Charge = v.InferOutput<typeof Charge>

interface Charged extends Pick<ProposalRecord, 'unvouched' | 'feeAtStake'> {
  proposal: Pick<Proposal, 'status' | 'agent' | 'action' | 'feePaid'>
}

/** The amount is held until it is proved that it cannot move, and the largest fee until the real one is known. */
export function chargeOf({ proposal, unvouched, feeAtStake }: Charged, since?: number): Charge {
  const { status, agent, action, feePaid } = proposal
  const { type, apart, chain, to, symbol, amount, usd } = action
  const moves = action.spends && (status === 'submitted' || status === 'confirmed')
  const spend = moves ? { symbol, amount, usd } : undefined
  const fee = status === 'submitted' ? action.fee : (feeAtStake ?? feePaid)
  return { chain, agent, to, unvouched, action: type, apart, spend, fee, since }
}

/** What a charge adds to the agents' totals. The owner's own spends add nothing. */
export function itemsOf({ spend, fee, chain, agent, to, unvouched, action, apart }: Charge): TotalItem[] {
  const valued = (money: Money) => ({
    chain,
    agent,
    symbol: money.symbol,
    amount: parseAmount(money.amount),
    usd: countedDollars(money),
  })
  const items: TotalItem[] = []
  if (spend) items.push({ kind: 'spend', to, unvouched, action, apart, ...valued(spend) })
  if (fee) items.push({ kind: 'fee', ...valued(fee) })
  return agent === OWNER ? [] : items
}

export interface Budget {
  /** For the day or the session. */
  total(query: TotalQuery): bigint
  /** Sets or replaces a proposal's charge. `earlier` marks one from before this unlock. */
  set(id: string, charge: Charge, earlier?: boolean): void
  /** Takes away the charge of a proposal that ended with nothing signed. */
  release(id: string): void
  /** Drops from the day the charges that are 24 hours old, and returns their ids. */
  age(): string[]
}

export function createBudget(clock: Clock): Budget {
  const totals = { day: createTotals(), session: createTotals() }
  type Held = { charge: Charge; inSession: boolean; knownAt: number }
  const unsettled = new Map<string, Held>()
  // In order of settling, so that aging looks only at the front.
  const settled = new Map<string, Held>()

  function count(period: keyof typeof totals, charge: Charge, sign: 1 | -1): void {
    for (const item of itemsOf(charge)) totals[period].add(item, sign)
  }

  function countHeld({ charge, inSession }: Held, sign: 1 | -1): void {
    count('day', charge, sign)
    if (inSession) count('session', charge, sign)
  }

  /** The steady clock ages a charge that a wrong node has dated years ahead, or that no block follows. */
  const isOld = ({ charge: { since = 0 }, knownAt }: Held): boolean =>
    Math.max(clock.proven() - since, clock.elapsed() - knownAt) >= DAY

  function release(id: string): Held | undefined {
    const before = unsettled.get(id) ?? settled.get(id)
    if (before) countHeld(before, -1)
    unsettled.delete(id)
    settled.delete(id)
    return before
  }

  return {
    total: (query) => (query.period === 'session' ? totals.session : totals.day).total(query),
    release,
    set(id, charge, earlier = false) {
      const before = release(id)
      const held = {
        charge,
        inSession: before && itemsOf(before.charge).length > 0 ? before.inSession : !earlier,
        knownAt: clock.elapsed(),
      }
      countHeld(held, 1)
      const place = charge.since === undefined ? unsettled : settled
      place.set(id, held)
    },
    age() {
      const aged: string[] = []
      for (const [id, held] of settled) {
        if (!isOld(held)) break
        count('day', held.charge, -1)
        settled.delete(id)
        aged.push(id)
      }
      return aged
    },
  }
}
