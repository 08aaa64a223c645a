// A signed transfer, and the proof of what became of it.
import * as v from 'valibot'
import type { Transfer } from '../../../shared/families/solana/transfer.ts'
import { noWallet } from '../../../shared/store/vault-file.ts'
import type { Grant } from '../../keys/grant.ts'
import type { SolanaSigner } from '../../keys/solana.ts'
import type { Node } from '../evm/rpc/node.ts'
import type { History, Landing } from './history.ts'
import { type Lifetime, listSince, readFirstSlot, readTip } from './rpc.ts'
import type { Solana } from './solana.ts'

export const Attempt = v.object({
  /** The wallet's own. It is the transaction's id too, unless a sponsor pays the fees. */
  signature: v.string(),
  raw: v.string(),
  slot: v.number(),
  lastValidHeight: v.number(),
})
export type Attempt = v.InferOutput<typeof Attempt>

/** The account, with all that spending from it needs. */
export interface Spender {
  solana: Solana
  history: History
  /** By proposal, what may still leave, or has left so lately that a balance may not show it. */
  holds: Map<string, { transfer: Transfer; signature?: string }>
}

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
  { blockhash, ...lifetime }: Lifetime,
): Promise<Attempt> {
  const signer = await signerOf(spender)
  const signed = await signer.signTransfer(grant, spender.solana.chain.chainId, transfer, blockhash)
  spender.history.own(signed.signature)
  return { ...signed, ...lifetime }
}

/** Blocks past the last valid one, against a node that names that one too low. */
const MARGIN_BLOCKS = 10

/** "blind" is a node that is behind, or has dropped that part of its history. */
async function askWitness(
  { solana, history }: Spender,
  node: Node,
  { slot, lastValidHeight }: Attempt,
): Promise<'unused' | 'blind'> {
  const tip = await readTip(node)
  // Behind one URL there may be many nodes, so the list must come from one that has got as far.
  const view = { commitment: 'finalized', minContextSlot: tip.slot } as const
  const [listed, first] = await Promise.all([
    listSince(node, solana.address, { slot }, view),
    readFirstSlot(node),
  ])
  for (const { signature } of listed) await history.include(signature, node)
  return tip.height > lastValidHeight + MARGIN_BLOCKS && first <= slot ? 'unused' : 'blind'
}

/**
 * "expired" is proved: a node has finalized every block that could hold the attempt, and still has them,
 * and no node lists it. While that cannot be shown, the attempt stays "open".
 */
export async function fateOf(spender: Spender, attempt: Attempt): Promise<Landing | 'expired' | 'open'> {
  const { solana, history } = spender
  const landing = await history.landingOf(attempt.signature)
  if (landing) return landing
  const mayBeExpired = history.tip().height > attempt.lastValidHeight + MARGIN_BLOCKS
  if (!mayBeExpired || history.slotOf(attempt.signature) !== undefined) return 'open'

  const asked = solana.nodes.each.map((node) => askWitness(spender, node, attempt).catch(() => 'blind'))
  const isUnused = (await Promise.all(asked)).includes('unused')
  return (await history.landingOf(attempt.signature)) ?? (isUnused ? 'expired' : 'open')
}

/** Keeps a settled transfer's hold for a while, for a plan whose balances were read before it landed. */
export function releaseHold({ solana, holds }: Spender, id: string, hasLanded: boolean): void {
  if (hasLanded) solana.wallet.clock.after(60_000, () => holds.delete(id))
  else holds.delete(id)
}
