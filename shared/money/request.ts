import * as v from 'valibot'
import { UndelegateRequest } from '../families/evm/gasless.ts'
import { L402Request } from '../families/lightning/l402.ts'
import { RgbIssueRequest, RgbTransferRequest } from '../families/rgb/chain.ts'
import { DealRequest, FeedbackRequest, RegisterRequest } from '../market/terms.ts'
import { DrawRequest } from '../reserve/reserve.ts'
import { text } from '../schema.ts'
import { PurchaseRequest, SettlementRequest } from '../x402/request.ts'
import { BridgeRequest, SwapRequest, YieldRequest } from './defi-request.ts'

export const PaymentRequest = v.object({
  type: v.literal('payment'),
  amount: text(100),
  symbol: text(40),
  chain: text(40),
  to: text(2000),
  /** The address that the owner was shown for `to`. Nothing is paid if `to` stands for another by now. */
  shownTo: v.optional(text(2000)),
})
export type PaymentRequest = v.InferOutput<typeof PaymentRequest>

/** Everything that the wallet can be asked to spend on. None carries bytes to sign. */
export const Request = v.variant('type', [
  PaymentRequest,
  SwapRequest,
  BridgeRequest,
  YieldRequest,
  DealRequest,
  FeedbackRequest,
  RegisterRequest,
  PurchaseRequest,
  L402Request,
  RgbIssueRequest,
  RgbTransferRequest,
  SettlementRequest,
  DrawRequest,
  UndelegateRequest,
])
export type Request = v.InferOutput<typeof Request>
