import { USD } from './document.ts'
import type { TotalQuery } from './facts.ts'

export interface TotalItem {
  kind: TotalQuery['kind']
  symbol: string
  chain: string
  agent: string
  amount: bigint
  usd?: bigint
  to?: string
  unvouched?: boolean
  /** The type of the action, and whether it was judged apart from the general limits. */
  action?: string
  apart?: boolean
}

export interface Totals {
  /** Counts an item, or with -1 takes back one that was counted. */
  add(item: TotalItem, sign: 1 | -1): void
  total(query: Omit<TotalQuery, 'period'>): bigint
}

type Part = Pick<TotalItem, 'chain' | 'agent' | 'action' | 'apart'> & { sum: bigint }

/** Running sums. Their cost grows with the number of chains and agents, and not with the number of items. */
export function createTotals(): Totals {
  const groups = new Map<string, Map<string, Part>>()
  const groupKey = (kind: string, symbol: string, to = '', unvouched = false): string =>
    `${kind} ${symbol} ${unvouched} ${to}`

  function addTo(key: string, item: TotalItem, amount: bigint): void {
    const group = groups.get(key) ?? new Map()
    const { chain, action, apart } = item
    const agent = item.agent.toLowerCase()
    const place = `${chain} ${agent} ${action} ${apart}`
    const sum = (group.get(place)?.sum ?? 0n) + amount
    if (sum === 0n) group.delete(place)
    else group.set(place, { chain, agent, action, apart, sum })
    if (group.size === 0) groups.delete(key)
    else groups.set(key, group)
  }

  function addAs(symbol: string, item: TotalItem, amount: bigint): void {
    for (const to of item.to === undefined ? [undefined] : [undefined, item.to]) {
      addTo(groupKey(item.kind, symbol, to), item, amount)
      if (item.unvouched) addTo(groupKey(item.kind, symbol, to, true), item, amount)
    }
  }

  return {
    add(item, sign) {
      if (item.symbol !== USD) addAs(item.symbol, item, BigInt(sign) * item.amount)
      if (item.usd !== undefined) addAs(USD, item, BigInt(sign) * item.usd)
    },
    total({ kind, symbol, chain, agent, to, unvouched, action, general }) {
      const name = agent?.toLowerCase()
      let total = 0n
      for (const each of groups.get(groupKey(kind, symbol, to, unvouched))?.values() ?? []) {
        if ((action ?? each.action) !== each.action || (general && each.apart)) continue
        if ((chain ?? each.chain) === each.chain && (name ?? each.agent) === each.agent) total += each.sum
      }
      return total
    },
  }
}
