// A batch is a list of payments that is decided as one. Each payment is a proposal, and the batch is their sum.
import { formatAmount, parseAmount } from './amount.ts'
import type { Money, Proposal, Status, Violation } from './proposal.ts'

export const MAX_BATCH_PAYMENTS = 500
/** An ask about the batch's total. It is kept with the first payment, and shown with the batch. */
export const BATCH_TOTAL = 'batch_total'
export const LEFT_OUT = 'left_out'

export const isBatchId = (id: string): boolean => id.startsWith('b_')
/** Whether the id is one of the wallet's, and not one of the gate's. */
export const isProposalId = (id: string): boolean => id.startsWith('p_') || isBatchId(id)

/** One sum for each asset. It has a dollar value if all of its parts have. */
export function totalsOf(sums: readonly Money[]): Money[] {
  const add = (values: string[]): string =>
    formatAmount(values.reduce((sum, each) => sum + parseAmount(each), 0n))
  return [...new Set(sums.map(({ symbol }) => symbol))].map((symbol) => {
    const parts = sums.filter((each) => each.symbol === symbol)
    const dollars = parts.flatMap(({ usd }) => usd ?? [])
    const amount = add(parts.map((each) => each.amount))
    return dollars.length === parts.length ? { symbol, amount, usd: add(dollars) } : { symbol, amount }
  })
}

export function summaryOf(payments: readonly Pick<Proposal, 'action'>[]): string {
  const actions = payments.map(({ action }) => action)
  const totals = totalsOf(actions).map(({ amount, symbol }) => `${amount} ${symbol}`)
  const chains = [...new Set(actions.map(({ chain }) => chain))]
  return `Pay ${totals.join(' and ')} in ${actions.length} payment${actions.length === 1 ? '' : 's'} on ${chains.join(', ')}`
}

/** Each rule once, with the message of the first payment that met it. */
export function violationsOf(payments: readonly { violations: readonly Violation[] }[]): Violation[] {
  const all = payments.flatMap(({ violations }, at) =>
    violations.map((violation) => ({ violation, number: at + 1 })),
  )
  const firsts = [...new Map(all.toReversed().map((each) => [each.violation.rule, each])).values()].reverse()
  return firsts.map(({ violation: { near: _, ...violation }, number }) => {
    if (violation.rule === BATCH_TOTAL) return violation
    const more = all.filter((each) => each.violation.rule === violation.rule).length - 1
    return {
      ...violation,
      message: `Payment ${number}${more > 0 ? ` and ${more} more` : ''}: ${violation.message}`,
    }
  })
}

/** Payments that were refused or left out do not keep the rest from being confirmed. */
function statusOf(payments: readonly Proposal[]): Status {
  const order = ['pending_approval', 'submitted', 'failed', 'confirmed'] as const
  return order.find((status) => payments.some((each) => each.status === status)) ?? 'rejected'
}

/** Its `action` names the total of its first asset, and its summary the totals of all. */
export function batchOf(id: string, payments: Proposal[]): Proposal {
  const status = statusOf(payments)
  const counted = payments.filter((each) => status === 'rejected' || each.status !== 'rejected')
  const [first] = counted
  const [total] = totalsOf(counted.map(({ action }) => action))
  if (!first || !total) throw new Error('A batch without payments')
  const { agent, reason, confidence, policyVersion, createdAt, expiresAt, approval, action } = first
  const refused = payments.length - counted.length
  return {
    id,
    status,
    violations: violationsOf(payments.map((each) => (counted.includes(each) ? each : { violations: [] }))),
    action: { type: 'batch', summary: summaryOf(counted), chain: action.chain, ...total, spends: true },
    agent,
    reason,
    confidence,
    policyVersion,
    createdAt,
    expiresAt,
    approval: approval && {
      ...approval,
      violations: violationsOf(payments.map((each) => each.approval ?? { violations: [] })),
    },
    note:
      refused > 0
        ? `${refused} of the ${payments.length} payments ${refused === 1 ? 'was' : 'were'} left out or refused.`
        : undefined,
    payments,
  }
}
