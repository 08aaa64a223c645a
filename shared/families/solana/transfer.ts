// The one kind of transaction that Purser signs on Solana, and the most that it can cost.
import * as v from 'valibot'
import { Asset } from '../../money/assets.ts'

export const Transfer = v.object({
  asset: Asset,
  /** The recipient's wallet, and never a token account. */
  to: v.string(),
  units: v.string(),
  /** Whether it also opens the recipient's token account, and pays that account's rent. */
  opensAccount: v.boolean(),
  /** The priority fee, in millionths of a lamport for each compute unit. */
  unitPrice: v.number(),
  /** Set where someone else pays the fees and sends it, as x402's facilitator does. */
  sponsor: v.optional(v.object({ feePayer: v.string(), memo: v.string() })),
})
export type Transfer = v.InferOutput<typeof Transfer>

const SIGNATURE_LAMPORTS = 5000n
/** The highest that a token account's rent has been. What is really paid is read from the block. */
const TOKEN_ACCOUNT_RENT = 2_039_280n

/** A token transfer takes about 6,500 units, a new account 25,000 and up, and a memo up to 400 a byte. */
export function unitLimitOf({ asset, opensAccount, sponsor }: Transfer): number {
  if (sponsor) return 20_000 + 400 * Math.max(0, Buffer.byteLength(sponsor.memo) - 32)
  if (opensAccount) return 100_000
  return asset.address ? 15_000 : 1000
}

/** In lamports, with rent. */
export function feeOf(transfer: Transfer): bigint {
  if (transfer.sponsor) return 0n
  const priority = BigInt(Math.ceil((transfer.unitPrice * unitLimitOf(transfer)) / 1e6))
  return SIGNATURE_LAMPORTS + priority + (transfer.opensAccount ? TOKEN_ACCOUNT_RENT : 0n)
}
