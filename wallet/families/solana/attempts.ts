// A signed transfer, and the proof of what became of it.
import * as v from 'valibot'
import { tokenAccountOf } from '../../../shared/families/solana/programs.ts'
import type { Transfer } from '../../../shared/families/solana/transfer.ts'
import { noWallet } from '../../../shared/store/vault-file.ts'
import type { Grant } from '../../keys/grant.ts'
import type { SolanaSigner } from '../../keys/solana.ts'
import type { Node } from '../evm/rpc/node.ts'
import { type History, type Landing, requireMined } from './history.ts'
import { movementOf } from './mined.ts'
import { isBlockhashLive, type Lifetime, listSince, readFirstSlot, readMined, readTip } from './rpc.ts'
import type { Solana } from './solana.ts'

export const Attempt = v.object({
  /** The wallet's own. It is the transaction's id too, unless a sponsor pays the fees. */
  signature: v.string(),
  raw: v.string(),
  blockhash: v.string(),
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
  lifetime: Lifetime,
): Promise<Attempt> {
  const signer = await signerOf(spender)
  const signed = await signer.signTransfer(grant, spender.solana.chain.chainId, transfer, lifetime.blockhash)
  spender.history.own(signed.signature)
  return { ...signed, ...lifetime }
}

/** Blocks past the last valid one, against a node that names that one too low. */
const MARGIN_BLOCKS = 10

/**
 * "live" is a node by which the attempt may yet succeed. "blind" is one that is behind, or has dropped that part
 * of its history. The attempt's slot and height are one node's word, so a witness is also asked without them.
 */
async function askWitness(
  { solana, history }: Spender,
  node: Node,
  { signature, blockhash, slot, lastValidHeight }: Attempt,
  failure?: Landing,
): Promise<'live' | 'unused' | 'blind'> {
  const isLive = await isBlockhashLive(node, blockhash)
  if (isLive && !failure) return 'live'
  const tip = await readTip(node)
  const mined = (await readMined(node, signature)) ?? (failure && (await readMined(node, failure.txHash)))
  if (mined ? mined.slot > tip.slot : isLive) return 'live'
  if (mined) await history.includeMined(mined)

  // Behind one URL there may be many nodes, so the list must come from one that has got as far.
  const view = { commitment: 'finalized', minContextSlot: tip.slot } as const
  const [listed, first] = await Promise.all([
    listSince(node, solana.address, { slot }, view),
    readFirstSlot(node),
  ])
  for (const { signature: txid } of listed) await history.include(txid, node)
  return tip.height > lastValidHeight + MARGIN_BLOCKS && first <= slot ? 'unused' : 'blind'
}

/**
 * "expired" is proved: a node has finalized every block that could hold the attempt, and still has them,
 * and no node has it or would take it. A failure too stands only if no node contradicts it. Until then, the
 * attempt stays "open".
 */
export async function fateOf(spender: Spender, attempt: Attempt): Promise<Landing | 'expired' | 'open'> {
  const { solana, history } = spender
  const { signature, lastValidHeight } = attempt
  const claimed = await history.landingOf(signature)
  if (claimed && !claimed.error) return claimed
  const mayBeExpired = history.tip().height > lastValidHeight + MARGIN_BLOCKS
  if (!claimed && (!mayBeExpired || history.slotOf(signature) !== undefined)) return 'open'

  const words = await Promise.all(
    solana.nodes.each.map((node) => askWitness(spender, node, attempt, claimed).catch(() => 'blind')),
  )
  const landing = await history.landingOf(signature)
  if (landing && !landing.error) return landing
  if (words.includes('live')) return 'open'
  // A failure that has only now come to light is put to the other nodes at the next look.
  if (landing) return claimed ? landing : 'open'
  if (!words.includes('unused')) return 'open'
  history.noteExpired(signature)
  return 'expired'
}

/**
 * An older copy of the journal lacks a proposal's later attempts. Among the signatures that it lacked, this finds
 * one that made the very transfer. It is "open" while one of them is not finalized.
 */
export async function findLostAttempt(
  { solana, history }: Spender,
  id: string,
  { asset, to, units }: Transfer,
  strangers: string[],
): Promise<Landing | 'open' | undefined> {
  const destination = asset.address ? tokenAccountOf(to, asset.address) : to
  for (const signature of strangers) {
    const landing = await history.landingOf(signature)
    if (!landing && history.slotOf(signature) !== undefined) return 'open'
    if (!landing || landing.error) continue
    const mined = await requireMined(solana.nodes.any, landing.txHash)
    const isSame = movementOf(mined, destination, asset.address).units === BigInt(units)
    if (isSame && history.claim(signature, id)) return landing
  }
  return undefined
}

/** Keeps a settled transfer's hold for a while, for a plan whose balances were read before it landed. */
export function releaseHold({ solana, holds }: Spender, id: string, hasLanded: boolean): void {
  if (hasLanded) solana.wallet.clock.after(60_000, () => holds.delete(id))
  else holds.delete(id)
}
