// A list of payments that the money path decides as one.

import { PurserError } from '../../../shared/errors.ts'
import type { Handlers } from '../../../shared/messages/api.ts'
import type {
  BatchPayment,
  BatchSubmission,
  BatchWord,
  batchApi,
} from '../../../shared/messages/batch-api.ts'
import {
  ask,
  decisionOf,
  OWNER,
  type Proposal,
  type Simulation,
  type Violation,
} from '../../../shared/money/proposal.ts'
import type { PaymentRequest } from '../../../shared/money/request.ts'
import { isVouched } from '../../../shared/policy/compile.ts'
import { isPoisoning } from '../../../shared/policy/lookalike.ts'
import { casesOf, footingOf, type Job, planJob } from '../../core/cases.ts'
import { judge } from '../../core/judge.ts'
import { proposeBatch } from '../../core/money-path.ts'
import { TWIN } from '../../core/repeats.ts'
import type { Signatory, Wallet } from '../../core/wallet.ts'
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
  const footing = footingOf(wallet, asker)
  const parsing = payments.map(async ({ reference, evidence, ...payment }, at): Promise<Job> => {
    try {
      // "all" is not for a list, whoever asks.
      const intent = await parsePayment(wallet, { type: 'payment', ...payment }, false)
      return { intent, asker: { ...asker, reference, evidence }, identity: {}, footing }
    } catch (error) {
      throw withNumber(error, at)
    }
  })
  const jobs = await Promise.all(parsing)
  const doubts = paymentsOf(jobs).map((payment, at, all) => doubtsAmong(wallet, all, payment, at))
  return jobs.map((job, at) => ({ ...job, objections: doubts[at] }))
}

async function proposePayments(
  wallet: Wallet,
  { payments, idempotencyKey, ...asker }: BatchSubmission,
): Promise<Proposal> {
  return proposeBatch(wallet, await jobsOf(wallet, payments, asker), idempotencyKey)
}

/** The owner's own batch. */
export async function payBatch(wallet: Wallet, word: BatchWord, signatory: Signatory): Promise<Proposal> {
  const { payments, reason, acknowledged, twins, idempotencyKey } = word
  const share =
    BigInt(payments.length) < PAYMENTS_PER_CEILING ? BigInt(payments.length) : PAYMENTS_PER_CEILING
  const jobs = await jobsOf(wallet, payments, { agent: OWNER, reason })
  return proposeBatch(
    wallet,
    jobs.map((job, at) => {
      const { maxFee, feeSymbol } = payments[at] ?? {}
      return { ...job, signatory, sharers: share, word: { acknowledged, twins, maxFee, feeSymbol } }
    }),
    idempotencyKey,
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
