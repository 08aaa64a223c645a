import type { Approval } from '../../shared/messages/approval.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { dollarsOf, formatDollars } from '../../shared/money/dollars.ts'
import type { Action } from '../../shared/money/proposal.ts'
import { classifyCall } from '../../shared/policy/call.ts'
import type { CompiledPolicy } from '../../shared/policy/compile.ts'

const limitOf = (upTo: string): string => `this phone's limit of ${formatDollars(upTo)}`

/** Why a request is beyond a phone's limit, if it is. */
export function overLimit(
  { action, rows, call }: Approval,
  upTo: string,
  policy: CompiledPolicy,
): string | undefined {
  if (call) {
    const { sinks, refusal } = classifyCall(policy, call)
    if (sinks.includes('pay') || refusal)
      return `The tool may pay a sum that Purser cannot compare with ${limitOf(upTo)}.`
  }
  return worthOverLimit(rows?.map((row) => row.action) ?? (action ? [action] : []), upTo)
}

/** A batch counts by its total, and an amount with no price is over any limit. */
export function worthOverLimit(actions: Action[], upTo: string): string | undefined {
  const limit = limitOf(upTo)
  let total = 0n
  for (const each of actions) {
    const dollars = parseAmount(each.amount) === 0n ? 0n : dollarsOf(each)
    if (dollars === undefined) return `${each.symbol} has no dollar price to compare with ${limit}.`
    total += dollars
  }
  return total > parseAmount(upTo) ? `It is above ${limit}.` : undefined
}
