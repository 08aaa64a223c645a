// What buying needs of a family's way to pay. EVM chains have EIP-3009, and another family attaches its own.
import type { PurchaseRequest, SignedPayment } from '../../../shared/x402/request.ts'
import type { Plan } from '../../core/plan.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { Account } from '../../core/wallet.ts'
import type { Grant } from '../../keys/grant.ts'

export interface Scheme {
  /** Marks a payment as carried by a fetch, or with false as no longer so. */
  carry(nonce: string, carried: boolean): void
  isCarried(nonce: string): boolean
  /** What the seller is sent, once it is signed. */
  paymentOf(record: ProposalRecord): SignedPayment | undefined
  /** Reads the chain for a purchase that was approved, and returns what signs it under the seller's present offer. */
  prepare(record: ProposalRecord, offer?: PurchaseRequest): Promise<(grant: Grant) => Promise<void>>
}

export interface AttachedScheme extends Scheme {
  plan(request: PurchaseRequest, approved: boolean): Promise<Plan>
}

export const attachedSchemes = new WeakMap<Account, AttachedScheme>()
