// What a fetch has come to, in the form in which it is kept.
import type { IncomingHttpHeaders } from 'node:http'
import * as v from 'valibot'
import type { Proposal } from '../../../shared/money/proposal.ts'
import { quote } from '../../../shared/wording/text.ts'
import { Payment } from '../../../shared/x402/fetched.ts'
import { forAgent } from '../../tools/proposing.ts'
import type { Answer } from './exchange.ts'
import type { Kept } from './kept.ts'
import { objectionOf } from './terms.ts'
import { inHeader, RECEIPT_HEADERS, Receipt, TERMS_HEADER } from './wire.ts'

export const OutcomeHead = v.object({
  /** Whether a payment was asked for, and if so whether one was sent. An unsigned one holds none of the seller's words. */
  kind: v.picklist(['free', 'unsigned', 'signed']),
  httpStatus: v.number(),
  headers: v.record(v.string(), v.string()),
  paid: v.boolean(),
  payment: v.optional(Payment),
  note: v.optional(v.string()),
  /** The body stops before its end. */
  cut: v.optional(v.boolean()),
})
export type Outcome = Kept<v.InferOutput<typeof OutcomeHead>>

/** These describe the connection or the packed body. The terms are summed up in `payment`. */
const UNSHOWN = [
  'connection',
  'keep-alive',
  'transfer-encoding',
  'content-encoding',
  'content-length',
  TERMS_HEADER,
]

const UNDELIVERED =
  'The payment counts as spent until the chain shows it used or expired. Until then, repeating this call sends the same payment and no second one.'

const STILL_OWED =
  'An earlier call paid for this answer, and this one paid nothing. Repeating it asks for that answer again.'

export const undelivered = ({ status }: Proposal): string =>
  status === 'confirmed' ? STILL_OWED : UNDELIVERED

const ReceiptHeader = inHeader(Receipt)

/** A cookie may hold a comma, so each has a line of its own. */
const shown = (headers: IncomingHttpHeaders): Record<string, string> =>
  Object.fromEntries(
    Object.entries(headers).flatMap(([name, value]) =>
      UNSHOWN.includes(name) ? [] : [[name, [value].flat().join('\n')]],
    ),
  )

export function freeOutcome({ status, headers, body }: Answer, note?: string): Outcome {
  return { kind: 'free', httpStatus: status, headers: shown(headers), body, paid: false, note }
}

/** The terms stay out of it, since `payment` says all that matters of them. */
export function unanswered(proposal: Proposal, note?: string): Outcome {
  const payment = forAgent(proposal)
  return { kind: 'signed', httpStatus: 402, headers: {}, body: Buffer.alloc(0), paid: false, payment, note }
}

function whyUnsigned({ id, status, violations, action }: Proposal): string {
  if (status === 'pending_approval') {
    return `The owner is asked about ${id}. Once proposal_status no longer says pending_approval, repeat this same call.`
  }
  const funding = violations.some(({ rule }) => rule === 'insufficient_funds')
    ? [
        `It can be paid once the wallet has ${action.amount} ${action.symbol} free on ${action.chain}, and needs no gas.`,
      ]
    : []
  return ['Nothing was paid.', ...violations.map(({ message }) => message), ...funding].join(' ')
}

export const unsignedOutcome = (proposal: Proposal): Outcome => ({
  ...unanswered(proposal, whyUnsigned(proposal)),
  kind: 'unsigned',
})

/** The seller's answer to the paid request. */
export function paidOutcome(answer: Answer, proposal: Proposal): Outcome {
  const { status, headers } = answer
  const parsed = v.safeParse(ReceiptHeader, headers[RECEIPT_HEADERS[2]] ?? headers[RECEIPT_HEADERS[1]])
  const receipt = parsed.success ? parsed.output : undefined
  const payment = {
    ...proposal,
    note: undefined,
    txHash: proposal.txHash ?? (receipt?.success ? receipt.transaction : undefined),
  }
  if (status === 402 && !receipt?.success) {
    const reason = receipt?.errorReason ?? objectionOf(answer)
    const saying = reason ? `, saying ${quote(reason)}` : ''
    return unanswered(payment, `The seller refused the payment${saying}. ${UNDELIVERED}`)
  }
  const delivered = status < 400
  const note = delivered
    ? undefined
    : `The seller answered the paid request with ${status}. ${undelivered(proposal)}`
  return {
    ...freeOutcome(answer, note),
    kind: 'signed',
    paid: delivered || receipt?.success === true,
    payment: forAgent(payment),
  }
}
