import * as v from 'valibot'
import { Domain, PurchaseRequest, SignedTransfer } from '../../../shared/x402/request.ts'
import type { ProposalRecord } from '../../core/record.ts'

export const RAIL = 'x402'

const AuthorizationWork = v.object({
  rail: v.literal(RAIL),
  token: v.string(),
  domain: Domain,
  /** The domain has the chain's id as its salt. */
  salted: v.optional(v.boolean()),
  authorization: SignedTransfer.entries.authorization,
  /** Absent from the owner's approval until the fetch is repeated. Signing may only bring `validBefore` nearer. */
  signature: v.optional(v.string()),
  /** The block in which it was seen used, or expired unused. */
  endedIn: v.optional(v.number()),
  /** The daemon's word on the paid request. */
  delivered: v.optional(v.boolean()),
  httpStatus: v.optional(v.number()),
})
export type AuthorizationWork = v.InferOutput<typeof AuthorizationWork>

/** The record's own work object, so that changes to it are saved with the record. */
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
