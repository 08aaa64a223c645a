import { type Action, ask, block, type Violation } from '../money/proposal.ts'
import { SETTLEMENT } from '../x402/request.ts'
import { type CompiledPolicy, limitsOf } from './compile.ts'
import { type LimitOf, TIERS } from './document.ts'
import type { Facts, Spend } from './facts.ts'

export const DEFAULT_REPUTATION: LimitOf<'require_reputation'> = {
  type: 'require_reputation',
  tier: 'caution',
  allow_new: true,
}

const clocks = new Map<string, { format: Intl.DateTimeFormat; minute?: number; hour: number }>()

/** The hour on the wall in an IANA time zone. Throws a RangeError for a zone that the runtime lacks. */
export function hourIn(timeZone: string, now: number): number {
  const clock = clocks.get(timeZone) ?? {
    format: new Intl.DateTimeFormat('en-US', { timeZone, hour: 'numeric', hourCycle: 'h23' }),
    hour: 0,
  }
  // Zones differ from UTC by whole minutes, so the hour cannot change within one.
  const minute = Math.floor(now / 60_000)
  if (clock.minute !== minute)
    clocks.set(timeZone, { ...clock, minute, hour: Number(clock.format.format(now)) })
  return clocks.get(timeZone)?.hour ?? Number.NaN
}

/** Open from the start of `start_hour` to the start of `end_hour`, past midnight if that is earlier. */
export function isOpen({ start_hour, end_hour, timezone }: LimitOf<'time_window'>, now: number): boolean {
  const hour = hourIn(timezone, now)
  return start_hour <= end_hour
    ? hour >= start_hour && hour < end_hour
    : hour >= start_hour || hour < end_hour
}

export function describeWindow({ start_hour, end_hour, timezone }: LimitOf<'time_window'>): string {
  return `from ${start_hour}:00 to ${end_hour}:00 ${timezone} time`
}

export function cooldownLeft(
  { seconds, agent }: LimitOf<'cooldown_seconds'>,
  facts: Pick<Facts, 'now' | 'lastSpendAt' | 'agentLastSpendAt'>,
): number {
  const last = agent !== undefined && 'agentLastSpendAt' in facts ? facts.agentLastSpendAt : facts.lastSpendAt
  // The distance either way: a clock that was once set far ahead must not stop all payments until then.
  return last === undefined ? 0 : Math.max(0, Math.ceil(seconds - Math.abs(facts.now - last) / 1000))
}

export const binds = (limit: { agent?: string }, agent: string): boolean =>
  limit.agent === undefined || limit.agent === agent.toLowerCase()

export const leastReputation = ({ min, tier }: LimitOf<'require_reputation'>): number =>
  min ?? TIERS[tier ?? 'caution']

function checkReputation(compiled: CompiledPolicy, agent: string, reputation: string): Violation[] {
  const limits = limitsOf(compiled.conduct, 'require_reputation')
  if (limits.every((limit) => limit.agent !== undefined)) limits.push(DEFAULT_REPUTATION)
  return limits.flatMap((limit) => {
    const least = leastReputation(limit)
    const passes = reputation === 'new' ? (limit.allow_new ?? least === 0) : Number(reputation) >= least
    if (passes || !binds(limit, agent)) return []
    const standing = reputation === 'new' ? 'no history' : `a reputation of ${reputation}`
    return ask(limit.type, `The peer has ${standing}, and deals below ${least} need the owner's approval.`)
  })
}

function checkConfidence(
  { type, min }: LimitOf<'require_confidence'>,
  { action, confidence }: Spend,
): Violation[] {
  if (confidence !== undefined) {
    return confidence >= min
      ? []
      : [block(type, `The confidence ${confidence} is below the required ${min}.`)]
  }
  // The tools for x402, deals and feedback take no confidence.
  if (action.trade || !action.sink || min === 0) return []
  return [block(type, `The proposal gives no confidence, and at least ${min} is required.`)]
}

/** The limits whose blocks lift by themselves within a day, whatever is spent. */
export const PASSING_RULES: readonly string[] = ['time_window', 'cooldown_seconds']

/**
 * A buyer decides when a sale is settled, at a price that the owner sealed. A draw follows from a purchase that
 * was judged already. The fee limit alone binds these two.
 */
export const isAgentsDoing = ({ type }: Action): boolean => type !== SETTLEMENT && type !== 'draw'

/** The limits on when and how an agent acts, whatever the amount. */
export function checkConduct(compiled: CompiledPolicy, spend: Spend, facts: Facts): Violation[] {
  if (!isAgentsDoing(spend.action)) return []
  const violations: Violation[] = []
  for (const limit of compiled.conduct) {
    if ('agent' in limit && !binds(limit, spend.agent)) continue
    if (limit.type === 'require_confidence') violations.push(...checkConfidence(limit, spend))
    if (limit.type === 'time_window' && !isOpen(limit, facts.now)) {
      violations.push(block(limit.type, `Spending is allowed only ${describeWindow(limit)}.`))
    }
    if (limit.type === 'cooldown_seconds' && cooldownLeft(limit, facts) > 0) {
      const wait = `Try again in ${cooldownLeft(limit, facts)} s.`
      violations.push(block(limit.type, `Payments must be ${limit.seconds} s apart. ${wait}`))
    }
  }
  const reputation = spend.action.details?.reputation
  if (reputation !== undefined) violations.push(...checkReputation(compiled, spend.agent, reputation))
  return violations
}
