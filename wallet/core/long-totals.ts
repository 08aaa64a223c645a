// What agents have spent in the month and in their whole life: a stored sum for each month and agent, plus
// what is unsettled.
import * as v from 'valibot'
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { Money } from '../../shared/money/proposal.ts'
import type { TotalQuery } from '../../shared/policy/facts.ts'
import { createTotals, type TotalItem, type Totals } from '../../shared/policy/totals.ts'
import type { Store } from '../../shared/store/store.ts'
import { monthOf } from '../../shared/time.ts'
import { chargeOf, itemsOf } from './budget.ts'
import type { Clock } from './clock.ts'
import type { ProposalRecord } from './record.ts'

const Sum = v.object({
  ...Money.entries,
  chain: v.string(),
  action: v.optional(v.string()),
  apart: v.optional(v.boolean()),
})
type Sum = v.InferOutput<typeof Sum>

/** What one agent's payments in one month add up to. `month` is the key's, unless a wrong block gave that. */
const Page = v.object({
  month: v.number(),
  /** The month that blocks had borne out at its latest payment. The machine's clock may have been ahead of it. */
  proven: v.optional(v.number()),
  agent: v.string(),
  life: v.number(),
  sums: v.record(v.string(), Sum),
})
type Page = v.InferOutput<typeof Page>

const UNSETTLED = Number.POSITIVE_INFINITY

export interface LongTotals {
  total(query: TotalQuery): bigint
  /** Makes the totals match the record, and notes on it where it counts. `since` is the time of its end. */
  set(record: ProposalRecord, since?: number): void
  /** From now on the agent's life counts from nothing. Its months go on. */
  beginLife(agent: string): void
}

export async function openLongTotals(store: Store, clock: Clock): Promise<LongTotals> {
  const pages = new Map(await store.scan({ prefix: 'spent/' }, Page))
  const lives = new Map(await store.get('lives', v.array(v.tuple([v.string(), v.number()]))))
  const byMonth = new Map<number, Totals>()
  /** What was moved out of a month. The move may have been the mistake, so it counts again if that month comes. */
  const moved = new Map<string, { dated: number; month: number; totals: Totals }>()
  const byLife = createTotals()
  const unsettled = new Map<string, TotalItem>()

  function count(item: TotalItem, month: number, life: number, sign: 1 | -1): void {
    const totals = byMonth.get(month) ?? createTotals()
    byMonth.set(month, totals)
    totals.add(item, sign)
    byLife.add({ ...item, agent: `${item.agent} ${life}` }, sign)
  }

  function countPage(key: string, { month, agent, life, sums }: Page, sign: 1 | -1): void {
    const dated = Number.parseInt(key, 10)
    const move = `${dated} ${month}`
    if (dated !== month && !moved.has(move)) moved.set(move, { dated, month, totals: createTotals() })
    for (const { amount, usd = '0', ...sum } of Object.values(sums)) {
      const item: TotalItem = {
        kind: 'spend',
        agent,
        ...sum,
        amount: parseAmount(amount),
        usd: parseAmount(usd),
      }
      count(item, month, life, sign)
      moved.get(move)?.totals.add(item, sign)
    }
  }

  function savePage(key: string, page: Page): void {
    const before = pages.get(key)
    if (before) countPage(key, before, -1)
    countPage(key, page, 1)
    pages.set(key, page)
    store.put(`spent/${key}`, page)
  }

  function enter(item: TotalItem, month: number, life: number, sign: bigint): void {
    const { agent, chain, symbol, action, apart } = item
    const [key, line] = [`${month}/${life}/${agent}`, `${chain} ${symbol} ${action} ${apart}`]
    const page: Page = pages.get(key) ?? { month, agent, life, sums: {} }
    const plus = (sum = '0', more = 0n): string => formatAmount(parseAmount(sum) + sign * more)
    const { amount, usd }: Partial<Sum> = page.sums[line] ?? {}
    const sum = { chain, symbol, action, apart, amount: plus(amount, item.amount), usd: plus(usd, item.usd) }
    const dates = sign > 0 ? { month, proven: provenMonth() } : {}
    savePage(key, { ...page, ...dates, sums: { ...page.sums, [line]: sum } })
  }

  /** A wrong block can date a payment years ahead. Once the clock and a block agree, it moves to their month. */
  function correctDates(): void {
    const month = monthOf(clock.now())
    if (monthOf(clock.lastBlock()) !== month) return
    const isMisdated = (other: number): boolean => other > month + 1 && other !== UNSETTLED
    const misdated = [...byMonth.keys()].filter(isMisdated)
    if (misdated.length === 0) return
    for (const [key, page] of pages) if (isMisdated(page.month)) savePage(key, { ...page, month })
    for (const other of misdated) byMonth.delete(other)
  }

  /** Until a block is seen, blocks bear the clock out only as far as they did at an earlier payment. */
  function provenMonth(): number {
    if (clock.proven() > 0) return monthOf(clock.proven())
    const now = monthOf(clock.now())
    let latest = 0
    for (const { month, proven = month } of pages.values())
      if (proven <= now) latest = Math.max(latest, proven)
    return latest
  }

  for (const [key, page] of pages) countPage(key, page, 1)

  return {
    total(query) {
      const { period, agent = '' } = query
      if (period === 'life') return byLife.total({ ...query, agent: `${agent} ${lives.get(agent) ?? 0}` })
      correctDates()
      // Later months count too, so that a clock that is set back refills nothing.
      const from = provenMonth()
      const reached = Math.max(from, monthOf(clock.leadingBlock()))
      let sum = 0n
      for (const [month, totals] of byMonth) if (month >= from) sum += totals.total(query)
      for (const { dated, month, totals } of moved.values())
        if (month < from && from <= dated && dated <= reached) sum += totals.total(query)
      return sum
    },
    set(record, since) {
      const { id, status, agent } = record.proposal
      const asIfSent = chargeOf({ proposal: { ...record.proposal, status: 'submitted' } })
      const [item] = itemsOf({ ...asIfSent, to: undefined, fee: undefined })
      if (!item || status === 'pending_approval') return
      const { life = lives.get(agent) ?? 0, month } = record
      const held = unsettled.get(id)
      if (held) count(held, UNSETTLED, life, -1)
      if (month !== undefined) enter(item, month, life, -1n)
      unsettled.delete(id)
      record.month = undefined
      if (status !== 'submitted' && status !== 'confirmed') return
      record.life = life
      if (since === undefined) {
        unsettled.set(id, item)
        count(item, UNSETTLED, life, 1)
      } else {
        record.month = monthOf(since)
        enter(item, record.month, life, 1n)
      }
    },
    beginLife(agent) {
      store.put('lives', [...lives.set(agent, (lives.get(agent) ?? 0) + 1)])
    },
  }
}
