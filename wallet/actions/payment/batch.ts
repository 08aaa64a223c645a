// A list of payments that the money path decides as one.

import { PurserError } from '../../../shared/errors.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
import type {
  BatchPayment,
  BatchSubmission,
  BatchWord,
  batchApi,
} from '../../../shared/messages/batch-api.ts'
import { formatAmount, parseAmount } from '../../../shared/money/amount.ts'
import { BATCH_TOTAL } from '../../../shared/money/batch.ts'
import { dollarsAt } from '../../../shared/money/dollars.ts'
import {
  ask,
  decisionOf,
  OWNER,
  type Proposal,
  type Simulation,
  type Violation,
} from '../../../shared/money/proposal.ts'
import type { PaymentRequest } from '../../../shared/money/request.ts'
import { capsOn } from '../../../shared/policy/caps.ts'
import { isVouched } from '../../../shared/policy/compile.ts'
import { USD } from '../../../shared/policy/document.ts'
import { isPoisoning } from '../../../shared/policy/lookalike.ts'
import { casesOf, type Job, planJob } from '../../core/cases.ts'
import { judge } from '../../core/judge.ts'
import { proposeBatch, runBatch } from '../../core/money-path.ts'
import { freshPrice } from '../../core/prices.ts'
import { TWIN } from '../../core/repeats.ts'
import type { Wallet } from '../../core/wallet.ts'
import { parsePayment } from './payment.ts'

/** A script's batch shares the default fee ceiling among this many payments at most. */
const PAYMENTS_PER_CEILING = 10n

function withNumber(error: unknown, at: number): unknown {
  if (!(error instanceof PurserError)) return error
  return new PurserError(
    error.code,
    `Payment ${at + 1}: ${error.message}`,
    `${error.hint} Nothing was paid.`,
    error,
  )
}

const paymentsOf = (jobs: Job[]): PaymentRequest[] =>
  jobs.flatMap(({ intent: { request } }) => (request.type === 'payment' ? request : []))

/** Asks about a payment that repeats an earlier one of the list, or whose recipient resembles another's. */
function doubtsAmong(
  { policies, recipients }: Wallet,
  all: PaymentRequest[],
  { to, amount, symbol }: PaymentRequest,
  at: number,
): Violation[] {
  const twin = all.findIndex((other) => other.amount === amount && other.to === to && other.symbol === symbol)
  const isKnown = isVouched(policies.current().compiled, to) || recipients.has(to)
  const near = isKnown ? undefined : all.find((other) => isPoisoning(to, other.to))?.to
  const doubts =
    twin < at ? [ask(TWIN, `Payment ${twin + 1} pays the same amount to the same recipient.`)] : []
  if (near === undefined) return doubts
  const message = `${to} looks like ${near}, whom this batch also pays. At most one of them is genuine.`
  return [
    ...doubts,
    { ...ask('lookalike_waiting', message), near: { kind: 'address-poisoning', value: near } },
  ]
}

/** One bad payment fails them all, and its error says which. */
async function jobsOf(wallet: Wallet, payments: BatchPayment[], asker: Job['asker']): Promise<Job[]> {
  const parsing = payments.map(async ({ reference, evidence, ...payment }, at): Promise<Job> => {
    try {
      // "all" is not for a list, whoever asks.
      const intent = await parsePayment(wallet, { type: 'payment', ...payment }, false)
      return { intent, asker: { ...asker, reference, evidence }, identity: {} }
    } catch (error) {
      throw withNumber(error, at)
    }
  })
  const jobs = await Promise.all(parsing)
  const doubts = paymentsOf(jobs).map((payment, at, all) => doubtsAmong(wallet, all, payment, at))
  return jobs.map((job, at) => ({ ...job, objections: doubts[at] }))
}

/** The approval threshold holds for the whole, or a large sum could be paid unasked in small parts. */
async function askAboutTotal(wallet: Wallet, jobs: Job[], agent: string): Promise<Violation[]> {
  const { compiled } = wallet.policies.current()
  const prices = new Map<string, bigint | undefined>()
  async function priceOf(chain: string, symbol: string): Promise<bigint | undefined> {
    const key = `${chain} ${symbol}`
    if (!prices.has(key)) prices.set(key, await freshPrice(wallet, chain, symbol))
    return prices.get(key)
  }
  const sums = new Map<string, { max: bigint; total: bigint; unit: string }>()
  for (const { symbol, chain, amount } of paymentsOf(jobs)) {
    for (const cap of capsOn(compiled, symbol, chain, agent, 'payment').filter(
      ({ type }) => type === 'ask_above',
    )) {
      const key = `${cap.symbol} ${cap.chain} ${cap.agent} ${cap.amount}`
      // Without a price, a limit in dollars blocks the payment itself.
      const value = cap.symbol === USD ? (dollarsAt(amount, await priceOf(chain, symbol)) ?? amount) : amount
      sums.set(key, {
        max: cap.max,
        unit: cap.symbol,
        total: (sums.get(key)?.total ?? 0n) + parseAmount(value),
      })
    }
  }
  const over = jobs.length > 1 ? [...sums.values()].find(({ total, max }) => total > max) : undefined
  if (!over) return []
  const [total, max] = [over.total, over.max].map((amount) => `${formatAmount(amount)} ${over.unit}`)
  return [ask(BATCH_TOTAL, `The total of ${total} is over the approval threshold: ${max}.`)]
}

async function proposePayments(
  wallet: Wallet,
  { payments, idempotencyKey, ...asker }: BatchSubmission,
): Promise<Proposal> {
  const jobs = await jobsOf(wallet, payments, asker)
  jobs[0]?.objections?.unshift(...(await askAboutTotal(wallet, jobs, asker.agent)))
  return proposeBatch(wallet, jobs, idempotencyKey)
}

/** The owner's own batch. The caller has checked the owner's signature. */
export async function payBatch(wallet: Wallet, word: BatchWord): Promise<Proposal> {
  const { payments, reason, acknowledged } = word
  const share =
    BigInt(payments.length) < PAYMENTS_PER_CEILING ? BigInt(payments.length) : PAYMENTS_PER_CEILING
  const jobs = await jobsOf(wallet, payments, { agent: OWNER, reason })
  return runBatch(
    wallet,
    jobs.map((job, at) => {
      const { maxFee, feeSymbol } = payments[at] ?? {}
      return { ...job, sharers: share, word: { acknowledged, maxFee, feeSymbol } }
    }),
  )
}

/** What the owner's batch would meet, payment by payment. It signs and reserves nothing. */
async function simulateBatch(wallet: Wallet, payments: BatchPayment[]): Promise<Simulation[]> {
  const planned = await Promise.all(
    (await jobsOf(wallet, payments, { agent: OWNER })).map((job) =>
      planJob(wallet, { ...job, batch: 'trial' }),
    ),
  )
  const cases = casesOf(wallet, planned).map((trial) => ({ ...trial, ceiling: undefined }))
  return judge(wallet, cases).map((violations, at) => {
    const { action } = cases[at] ?? {}
    const decision = decisionOf(violations)
    return { wouldApprove: decision === 'allow', decision, violations, fee: action?.fee, action }
  })
}

export const batchHandlers = (wallet: Wallet): Handlers<typeof batchApi> => ({
  proposeBatch: (submission) => proposePayments(wallet, submission),
  simulateBatch: async ({ payments }) => ({ payments: await simulateBatch(wallet, payments) }),
})
