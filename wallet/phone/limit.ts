import type { Approval } from '../../shared/messages/approval.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { dollarsOf, formatDollars } from '../../shared/money/dollars.ts'
import { classifyCall } from '../../shared/policy/call.ts'
import type { CompiledPolicy } from '../../shared/policy/compile.ts'

/** Why a request is beyond a phone's limit, if it is. A batch counts by its total, and no price is over any limit. */
export function overLimit(
  { action, rows, call }: Approval,
  upTo: string,
  policy: CompiledPolicy,
): string | undefined {
  const limit = `this phone's limit of ${formatDollars(upTo)}`
  if (call) {
    const { sinks, refusal } = classifyCall(policy, call)
    if (sinks.includes('pay') || refusal)
      return `The tool may pay a sum that Purser cannot compare with ${limit}.`
  }
  let total = 0n
  for (const each of rows?.map((row) => row.action) ?? (action ? [action] : [])) {
    const dollars = parseAmount(each.amount) === 0n ? 0n : dollarsOf(each)
    if (dollars === undefined) return `${each.symbol} has no dollar price to compare with ${limit}.`
    total += dollars
  }
  return total > parseAmount(upTo) ? `It is above ${limit}.` : undefined
}
