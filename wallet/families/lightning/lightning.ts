import * as v from 'valibot'
import type { BitcoinNetwork } from '../../../shared/families/bitcoin/network.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import type { Account, Follower, Wallet } from '../../core/wallet.ts'
import { NostrEvent } from '../../keys/lightning.ts'
import type { Comparison } from '../comparison.ts'
import type { LostAmounts } from '../lost-amounts.ts'
import type { LightningNode } from './node.ts'

/** What the parts of a Lightning account share. */
export interface Lightning {
  wallet: Wallet
  chain: Chain
  network: BitcoinNetwork
  /** Throws where the connection cannot be decrypted. */
  node(): LightningNode
  follower(): Follower
  comparison: Comparison
  /** The amounts of the payments that the journal lacks. */
  lost: LostAmounts
  /** The proposal that has taken each payment hash since the unlock. Older ones are in the store. */
  taken: Map<string, string>
  /** The wallet's own invoices that are neither paid nor expired, by payment hash. */
  unpaid: Map<string, Unpaid>
}

export const contexts = new WeakMap<Account, Lightning>()

export const Unpaid = v.object({ amount: v.string(), expiresAt: v.number() })
export type Unpaid = v.InferOutput<typeof Unpaid>

export const RAIL = 'lightning'

export const LightningWork = v.object({
  rail: v.literal(RAIL),
  hash: v.string(),
  /** The signed request. It is only ever sent as it is. */
  event: NostrEvent,
  /** When the invoice expires. */
  expiresAt: v.number(),
  /** The wallet's own time just before the signature, in seconds. */
  walletTime: v.optional(v.number()),
  /** The wallet's words, where it has answered the request with an error or lists the payment as failed. */
  refusal: v.optional(v.string()),
  /** Set where the wallet has answered the request with success, and without the preimage. False once it shows it pending. */
  wasCalledPaid: v.optional(v.boolean()),
  /** Set where the wallet showed a failed try at this hash before the signature. */
  hadFailed: v.optional(v.boolean()),
  /** Set once the wallet has shown it under way. From then on, that the wallet lacks it proves nothing. */
  wasTaken: v.optional(v.boolean()),
  preimage: v.optional(v.string()),
})
export type LightningWork = v.InferOutput<typeof LightningWork>

/** Where the id of the proposal that took a payment hash is kept. */
export const hashKey = (hash: string): string => `lightning/hash/${hash}`
