// Which of two limits lets more through.
import { parseAmount } from '../money/amount.ts'
import { leastReputation } from './conduct.ts'
import { type Limit, opensSpending } from './document.ts'

/** Larger where a limit lets more through. */
function roomOf(limit: Limit): bigint | number | undefined {
  if ('amount' in limit) return parseAmount(limit.amount)
  if ('percent' in limit) return parseAmount(limit.percent)
  if ('hours' in limit) return limit.hours
  if ('seconds' in limit) return -limit.seconds
  if (limit.type === 'require_confidence') return -limit.min
  return limit.type === 'require_reputation' ? -leastReputation(limit) : undefined
}

export function opensMore(a: Limit, b: Limit): boolean {
  if (a.type === 'time_window' && b.type === 'time_window') {
    const covers = ({ start_hour, end_hour }: typeof a, hour: number): boolean =>
      (hour - start_hour + 24) % 24 < ((end_hour - start_hour + 24) % 24 || 24)
    const hours = Array.from({ length: 24 }, (_, hour) => hour)
    return a.timezone !== b.timezone || hours.some((hour) => covers(a, hour) && !covers(b, hour))
  }
  if (a.type === 'require_reputation' && b.type === a.type && a.allow_new && !b.allow_new) return true
  return (roomOf(a) ?? 0) > (roomOf(b) ?? 0)
}

const scopeOf = (limit: Limit): { symbol?: string; chain?: string; agent?: string; action?: string } => ({
  action: 'action' in limit ? limit.action : undefined,
  symbol: 'symbol' in limit ? limit.symbol : undefined,
  chain: 'chain' in limit ? limit.chain : undefined,
  agent: 'agent' in limit ? limit.agent : undefined,
})

/** Another limit that applies wherever this one does and lets no more through, which leaves it no effect. */
export function overriderOf(limit: Limit, others: readonly Limit[]): Limit | undefined {
  const { symbol, chain, agent, action } = scopeOf(limit)
  // Actions with limits of their own are outside the wallet's general limits, and not outside an agent's.
  const reachesFurther = !action && others.some((other) => opensSpending(other) && other.action !== undefined)
  return others.find((other) => {
    const wide = scopeOf(other)
    if (other.type !== limit.type || wide.symbol !== symbol || opensMore(other, limit)) return false
    if (wide.action !== action || (reachesFurther && wide.agent !== agent)) return false
    if ((wide.chain ?? chain) !== chain || (wide.agent ?? agent) !== agent) return false
    return wide.chain !== chain || wide.agent !== agent || opensMore(limit, other)
  })
}
