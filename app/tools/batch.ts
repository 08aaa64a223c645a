import * as v from 'valibot'
import { listOfPayments } from '../../shared/messages/batch-api.ts'
import { MAX_BATCH_PAYMENTS } from '../../shared/money/batch.ts'
import { text } from '../../shared/schema.ts'
import type { Host, Tracer } from '../daemon/feature.ts'
import { confidence, idempotencyKey, reason } from './arguments.ts'
import { BatchResult, forAgent, traced } from './proposing.ts'
import { defineTool, described, type Tool } from './tool.ts'

const Payment = v.object({
  to: text(2000),
  amount: text(100),
  symbol: text(40),
  chain: text(40),
  reference: v.optional(text(200)),
})

export const batchTool = (host: Host, tracer: Tracer): Tool =>
  defineTool({
    name: 'propose_batch',
    title: 'Propose a batch of payments',
    description: `Proposes up to ${MAX_BATCH_PAYMENTS} payments as one. All are sent, wait for one approval, or are refused. Each has its own outcome in \`payments\`.`,
    effect: 'spend',
    input: v.object({
      payments: described(listOfPayments(Payment), 'Each as in propose_payment.'),
      reason,
      confidence,
      idempotencyKey,
    }),
    output: BatchResult,
    async run({ payments, ...grounds }, { agent }) {
      const withEvidence = payments.map(async (payment) => {
        const { evidence } = await traced(tracer, { agent, request: { type: 'payment', ...payment } })
        return { ...payment, evidence }
      })
      return forAgent(
        await host.wallet('proposeBatch', { agent, ...grounds, payments: await Promise.all(withEvidence) }),
      )
    },
  })
