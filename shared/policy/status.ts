import { formatAmount, larger } from '../money/amount.ts'
import { DEFAULT_FEE_CAPS, usedOf } from './caps.ts'
import { type Cap, type CompiledPolicy, capOf } from './compile.ts'
import { binds, cooldownLeft, DEFAULT_REPUTATION, isOpen, leastReputation } from './conduct.ts'
import { type Limit, type LimitStatus, USD } from './document.ts'
import type { Facts } from './facts.ts'
import { countedBy } from './shared-budget.ts'

type StatusFacts = Pick<Facts, 'now' | 'total' | 'lastSpendAt' | 'agentLastSpendAt'>

function capStatus(cap: Cap, all: readonly Limit[], facts: StatusFacts): LimitStatus {
  const symbols = countedBy(cap, all)
  const { max, ...limit } = { ...cap, ...(symbols.length > 1 && { sharedWith: symbols.slice(1) }) }
  const used = cap.type === 'max_per_recipient_per_day' ? undefined : usedOf({ ...cap, symbols }, facts)
  if (used === undefined) return limit
  return { ...limit, spent: formatAmount(used), remaining: formatAmount(larger(0n, max - used)) }
}

function statusOf(limit: Limit, all: readonly Limit[], facts: StatusFacts): LimitStatus {
  switch (limit.type) {
    case 'cooldown_seconds':
      return { ...limit, remainingSeconds: cooldownLeft(limit, facts) }
    case 'time_window':
      return { ...limit, open: isOpen(limit, facts.now) }
    case 'require_reputation':
      return { ...limit, min: leastReputation(limit) }
    default:
      return 'symbol' in limit ? capStatus(capOf(limit), all, facts) : limit
  }
}

/** The limits that are in force because the policy sets none of their kind for the whole wallet. */
export function defaultLimits(compiled: CompiledPolicy, gasCoins: readonly string[]): Limit[] {
  const general = compiled.policy.limits.filter((limit) => !('agent' in limit || 'chain' in limit))
  const hasFeeCap = (coin: string): boolean =>
    general.some((limit) => limit.type === 'max_fee_per_day' && [coin, USD].includes(limit.symbol))
  const others: Limit[] = [
    { type: 'max_slippage', percent: compiled.maxSlippagePercent },
    { type: 'duplicate_window', seconds: compiled.duplicateWindowSeconds },
    { type: 'ask_expiry', hours: compiled.askHours },
    DEFAULT_REPUTATION,
  ]
  return [
    ...[...DEFAULT_FEE_CAPS.values()]
      .filter(({ symbol }) => gasCoins.includes(symbol) && !hasFeeCap(symbol))
      .map(({ type, symbol, amount }) => ({ type, symbol, amount })),
    ...others.filter(({ type }) => !general.some((limit) => limit.type === type)),
  ]
}

/** Each limit in force with its use. Given an agent, it leaves out the limits of other agents. */
export function limitStatus(
  compiled: CompiledPolicy,
  facts: StatusFacts,
  gasCoins: readonly string[],
  agent?: string,
): LimitStatus[] {
  const shown = (limit: Limit): boolean => agent === undefined || !('agent' in limit) || binds(limit, agent)
  return [
    ...compiled.policy.limits.filter(shown).map((limit) => statusOf(limit, compiled.conduct, facts)),
    ...defaultLimits(compiled, gasCoins).map((limit) => ({ ...statusOf(limit, [], facts), default: true })),
  ]
}
