// A signed transfer, with what a proof of its fate starts from.
import * as v from 'valibot'
import { tokenAccountOf } from '../../../shared/families/solana/programs.ts'
import type { Transfer } from '../../../shared/families/solana/transfer.ts'
import type { Asset } from '../../../shared/money/assets.ts'
import { noWallet } from '../../../shared/store/vault-file.ts'
import type { Grant } from '../../keys/grant.ts'
import type { SolanaSigner } from '../../keys/solana.ts'
import type { History, Landing } from './history.ts'
import { watchHorizons } from './horizons.ts'
import { movementOf } from './mined.ts'
import type { Rechecks } from './rechecks.ts'
import { type Lifetime, requireMined } from './rpc.ts'
import type { Solana } from './solana.ts'

const Last = v.object({ slot: v.number(), signature: v.string() })

/** The accounts that pay, by address: each one's balance in that slot, and the last transaction that was read of it. */
const Before = v.object({
  slot: v.number(),
  accounts: v.record(v.string(), v.object({ units: v.string(), last: v.optional(Last) })),
})

export const Attempt = v.object({
  /** The wallet's own. It is the transaction's id too, unless a sponsor pays the fees. */
  signature: v.string(),
  raw: v.string(),
  blockhash: v.string(),
  slot: v.number(),
  lastValidHeight: v.number(),
  before: v.optional(Before),
})
export type Attempt = v.InferOutput<typeof Attempt>

/** The account, with all that spending from it needs. */
export interface Spender {
  solana: Solana
  history: History
  rechecks: Rechecks
  /** By proposal, what may still leave, or has left so lately that a balance may not show it. */
  holds: Map<string, { transfer: Transfer; signature?: string }>
}

/** What is read for a signature: a blockhash, and the wallet's balances in one slot. */
export interface SigningState {
  lifetime: Lifetime
  slot: number
  lamports: bigint
  /** Of the asset that is sent. */
  units: bigint
}

/** The assets whose balance a transfer lowers. */
export const sourcesOf = ({ chain }: Solana, { asset, sponsor }: Transfer): Asset[] =>
  asset.address && !sponsor ? [asset, chain.coin] : [asset]

export const destinationOf = ({ asset, to }: Transfer): string =>
  asset.address ? tokenAccountOf(to, asset.address) : to

/** Loads the signer, so call it outside the turn. */
export function signerOf({ solana }: Spender): Promise<SolanaSigner> {
  const { signer } = solana.wallet.keys
  if (!signer) throw noWallet()
  return signer.solana()
}

export async function signAttempt(
  spender: Spender,
  grant: Grant,
  transfer: Transfer,
  { lifetime, slot, lamports, units }: SigningState,
): Promise<Attempt> {
  const { solana, history } = spender
  const signer = await signerOf(spender)
  const accounts = sourcesOf(solana, transfer).map((asset) => {
    const account = solana.accountFor(asset)
    return [account, { units: `${asset.address ? units : lamports}`, last: history.lastOf(account) }] as const
  })
  const signed = await signer.signTransfer(grant, solana.chain.chainId, transfer, lifetime.blockhash)
  await history.own(signed.signature)
  const attempt = { ...signed, ...lifetime, before: { slot, accounts: Object.fromEntries(accounts) } }
  watchHorizons(solana, attempt)
  return attempt
}

/**
 * An older copy of the journal lacks a proposal's later attempts. Among the signatures that it lacked, this finds
 * one that made the very transfer. It is "open" while one of them is not finalized.
 */
export async function findLostAttempt(
  { solana, history }: Spender,
  id: string,
  transfer: Transfer,
  afterSlot: number,
): Promise<Landing | 'open' | undefined> {
  for (const signature of history.strangersAfter(afterSlot)) {
    const landing = await history.landingOf(signature)
    if (!landing && history.slotOf(signature) !== undefined) return 'open'
    if (!landing || landing.error) continue
    const mined = await requireMined(solana.nodes.any, landing.txHash)
    const isSame =
      movementOf(mined, destinationOf(transfer), transfer.asset.address).units === BigInt(transfer.units)
    if (isSame && mined.slot > afterSlot && history.claim(signature, id)) return landing
  }
  return undefined
}

/** Keeps a settled transfer's hold for a while, for a plan whose balances were read before it landed. */
export function releaseHold({ solana, holds }: Spender, id: string, hasLanded: boolean): void {
  if (hasLanded) solana.wallet.clock.after(60_000, () => holds.delete(id))
  else holds.delete(id)
}
