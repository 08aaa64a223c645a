import * as v from 'valibot'
import { Domain, PurchaseRequest, SignedTransfer } from '../../../shared/x402/request.ts'
import type { ProposalRecord } from '../../core/record.ts'

export const RAIL = 'x402'

/** What every scheme records of a purchase. */
export const PurchaseWork = v.object({
  rail: v.literal(RAIL),
  /** `validBefore` is in seconds. Signing may only bring it nearer. */
  authorization: v.object({ nonce: v.string(), validBefore: v.string() }),
  /** Absent from the owner's approval until the fetch is repeated. */
  signature: v.optional(v.string()),
  /** The daemon's word on the paid request. */
  delivered: v.optional(v.boolean()),
  httpStatus: v.optional(v.number()),
})
type PurchaseWork = v.InferOutput<typeof PurchaseWork>

/** The record's own work object, so that changes to it are saved with the record. */
export function purchaseWorkOf({ work }: ProposalRecord): PurchaseWork {
  v.assert(PurchaseWork, work)
  return work
}

/** What to say of a purchase that has ended. */
export function endNote(
  { delivered, httpStatus, signature }: PurchaseWork,
  isPaid: boolean,
): string | undefined {
  if (!signature && !isPaid) return 'The fetch was not repeated after its approval, so nothing was paid.'
  if (!isPaid) return 'The authorization expired unused, so nothing was paid.'
  if (delivered) return undefined
  return `It was paid, not delivered: ${httpStatus ? `the seller answered ${httpStatus}` : 'no answer came'}.`
}

const AuthorizationWork = v.object({
  ...PurchaseWork.entries,
  token: v.string(),
  domain: Domain,
  /** The domain has the chain's id as its salt. */
  salted: v.optional(v.boolean()),
  authorization: SignedTransfer.entries.authorization,
  /** The seconds by which a test chain had been moved past the machine's clock when its life was set. */
  chainAhead: v.optional(v.number()),
  /** The block in which it was seen used, or expired unused. */
  endedIn: v.optional(v.number()),
})
export type AuthorizationWork = v.InferOutput<typeof AuthorizationWork>

/** The same, for a purchase on an EVM chain. */
export function authorizationOf({ work }: ProposalRecord): AuthorizationWork {
  v.assert(AuthorizationWork, work)
  return work
}

/** Bare's URL has no `origin`. */
export function originOf(url: string): string {
  const { protocol, host } = new URL(url)
  return `${protocol}//${host}`
}

export function purchaseOf({ request }: ProposalRecord): PurchaseRequest {
  v.assert(PurchaseRequest, request)
  return request
}
