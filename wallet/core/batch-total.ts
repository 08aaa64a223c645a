import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { BATCH_TOTAL } from '../../shared/money/batch.ts'
import { type Action, ask, type Violation } from '../../shared/money/proposal.ts'
import { capsOn } from '../../shared/policy/caps.ts'
import type { CompiledPolicy } from '../../shared/policy/compile.ts'
import { USD } from '../../shared/policy/document.ts'

/** The approval threshold holds for a whole batch, or a large sum could be paid unasked in small parts. */
export function checkBatchTotal(compiled: CompiledPolicy, actions: Action[], agent: string): Violation[] {
  const sums = new Map<string, { max: bigint; total: bigint; unit: string }>()
  for (const { type, symbol, chain, amount, usd } of actions) {
    for (const cap of capsOn(compiled, symbol, chain, agent, type)) {
      if (cap.type !== 'ask_above') continue
      const key = `${cap.symbol} ${cap.chain} ${cap.agent} ${cap.amount}`
      // Without a price, a limit in dollars blocks the payment itself, and with it the batch.
      const value = parseAmount(cap.symbol === USD ? (usd ?? '0') : amount)
      sums.set(key, { max: cap.max, unit: cap.symbol, total: (sums.get(key)?.total ?? 0n) + value })
    }
  }
  const over = [...sums.values()].find(({ total, max }) => total > max)
  if (!over) return []
  const [total, max] = [over.total, over.max].map((amount) => `${formatAmount(amount)} ${over.unit}`)
  return [ask(BATCH_TOTAL, `The total of ${total} is over the approval threshold: ${max}.`)]
}
