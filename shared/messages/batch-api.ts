import * as v from 'valibot'
import { MAX_BATCH_PAYMENTS } from '../money/batch.ts'
import { Proposal, Simulation } from '../money/proposal.ts'
import { PaymentRequest } from '../money/request.ts'
import { text } from '../schema.ts'
import type { Api } from './api.ts'
import { Consent } from './consent.ts'
import { Evidence } from './origin.ts'

const payment = { ...v.omit(PaymentRequest, ['type']).entries, reference: v.optional(text(200)) }

export const listOfPayments = <Item extends v.GenericSchema>(item: Item) =>
  v.pipe(
    v.array(item),
    v.minLength(1, 'Expected at least one payment'),
    v.maxLength(MAX_BATCH_PAYMENTS, `Expected at most ${MAX_BATCH_PAYMENTS} payments`),
  )

const BatchPayment = v.object({ ...payment, evidence: v.optional(Evidence) })
export type BatchPayment = v.InferOutput<typeof BatchPayment>

const BatchSubmission = v.object({
  agent: text(64),
  reason: v.optional(text(2000)),
  confidence: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(1))),
  idempotencyKey: v.optional(text(200)),
  payments: listOfPayments(BatchPayment),
})
export type BatchSubmission = v.InferOutput<typeof BatchSubmission>

/** The owner's own batch, with a fee ceiling for each payment. */
export const BatchWord = v.object({
  type: v.literal('spend-batch'),
  payments: listOfPayments(
    v.object({ ...payment, maxFee: v.optional(text(100)), feeSymbol: v.optional(text(40)) }),
  ),
  reason: v.optional(text(2000)),
  ...Consent.entries,
})
export type BatchWord = v.InferOutput<typeof BatchWord>

export const batchApi = {
  proposeBatch: { params: BatchSubmission, result: Proposal },
  simulateBatch: {
    params: v.object({ payments: listOfPayments(v.object(payment)) }),
    result: v.object({ payments: v.array(Simulation) }),
  },
} satisfies Api
