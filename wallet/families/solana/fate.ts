// What became of a proposal's attempts. Nothing is released or signed again unless every node proves it harmless.

import { messageOf } from '../../../shared/errors.ts'
import type { Transfer } from '../../../shared/families/solana/transfer.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { markStuck } from '../../core/sending.ts'
import type { Node } from '../evm/rpc/node.ts'
import { noteUnknown } from '../nodes.ts'
import type { Spender } from './attempts.ts'
import { type Attempt, destinationOf, sourcesOf } from './attempts.ts'
import type { Landing } from './history.ts'
import { type Horizons, watchHorizons } from './horizons.ts'
import { movementOf, signatureBy } from './mined.ts'
import { reconcile } from './reconcile.ts'
import { readAccounts, readFirstSlot, readMined, readTip, readValidity, unitsIn } from './rpc.ts'

const BLOCKHASH_LIFE = 150
/** Longer than the nodes take to pass their horizons after an unlock. */
const STUCK_AFTER_MS = 2 * MINUTE

export interface Signed {
  record: ProposalRecord
  transfer: Transfer
  /** The newest is first. */
  attempts: [Attempt, ...Attempt[]]
}

/** Of the newest attempt. It is "doubtful" where it is due to have ended, and the record then says what is missing. */
export type Fate =
  | { state: 'open' | 'doubtful' }
  | { state: 'landed'; landing: Landing }
  /** `slot` is one before any attempt. */
  | { state: 'expired'; slot: number }

/** "live" is a node by which the attempt may yet succeed. */
type Word = { says: 'live' } | { says: 'unpaid'; slot: number } | { says: 'unsure'; why: string }

async function askWitness(
  spender: Spender,
  node: Node,
  signed: Signed,
  horizons: Horizons,
  failure?: Landing,
): Promise<Word> {
  const { solana, history } = spender
  const { transfer, attempts } = signed
  const [newest] = attempts
  const unsure = (why: string): Word => ({ says: 'unsure', why })
  // The tip comes first, or a node could deny a blockhash that it has not seen, and then catch up.
  const [tip, horizon] = await Promise.all([readTip(node), horizons.read(node)])
  const { isLive, slot: deniedAt } = await readValidity(node, newest.blockhash, tip.slot)
  if (isLive && !failure) return { says: 'live' }
  const finalSlot = Math.max(tip.slot, deniedAt)
  const txids = [failure?.txHash ?? newest.signature, ...attempts.slice(1).map(({ signature }) => signature)]
  const found = await Promise.all(
    txids.map(async (txid, at) => {
      const mined = await readMined(node, txid)
      // A failure's id is one node's word, and may be that of any other transaction.
      return mined && signatureBy(mined, solana.address) === attempts[at]?.signature ? mined : null
    }),
  )
  for (const mined of found) {
    if (!mined) continue
    if (mined.slot > finalSlot) return { says: 'live' }
    await history.include(mined)
    if (mined.meta.err && movementOf(mined, destinationOf(transfer), transfer.asset.address).units > 0n)
      return unsure('It calls a transaction failed that moved the money.')
  }
  if (!found[0] && isLive) return { says: 'live' }

  // The evidence goes back to the first attempt, in case the proof of an earlier one was wrong.
  const { before, ...oldest } = attempts.at(-1) ?? newest
  const bornAt = (lastValidHeight: number): number =>
    tip.slot - (tip.height - lastValidHeight + BLOCKHASH_LIFE)
  const signedIn = Math.min(oldest.slot, bornAt(horizon))
  const slot = Math.max(0, Math.min(signedIn, bornAt(oldest.lastValidHeight)))
  const served = txids.filter((_, at) => found[at])
  const sources = sourcesOf(solana, transfer)
  const [end, first] = await Promise.all([
    readAccounts(node, sources.map(solana.accountFor), 'finalized', finalSlot),
    readFirstSlot(node),
  ])
  const results = await Promise.all(
    sources.map((asset, at) => {
      const account = solana.accountFor(asset)
      const stored = before?.accounts[account]
      const balance = before && stored && { slot: before.slot, units: BigInt(stored.units) }
      const start = { account, mint: asset.address, slot, balance, last: stored?.last }
      const units = unitsIn(end.accounts[at], asset)
      return reconcile(spender, node, start, { slot: end.slot, units }, served)
    }),
  )
  if (deniedAt < tip.slot || end.slot < finalSlot || (!found[0] && !horizons.isPassed(tip, horizon)))
    return unsure('It has not finalized the blocks that could hold the payment.')
  if (!found[0] && first > Math.max(0, signedIn))
    return unsure('It has dropped the blocks that could hold the payment.')
  // The stored balance is one node's word, which several together can overrule.
  const mayDiffer = !before || solana.nodes.each.length > 1
  if (!results.every(({ wholeFrom }) => wholeFrom === 'balance' || (wholeFrom && mayDiffer)))
    return unsure("Its history does not explain the wallet's balances, so it may lack this payment.")
  return { says: 'unpaid', slot: Math.max(slot, Math.min(...results.map((each) => each.slot))) }
}

/** On the steady clock. The longer a doubt lasts, the less often the nodes are asked. */
const doubts = new WeakMap<Attempt, { since: number; nextAt: number }>()

function doubt({ solana: { wallet } }: Spender, { record, attempts }: Signed, why: string): Fate {
  const now = wallet.clock.elapsed()
  const { since = now } = doubts.get(attempts[0]) ?? {}
  doubts.set(attempts[0], { since, nextAt: now + Math.min((now - since) / 4, MINUTE) })
  noteUnknown(record, why)
  if (now - since >= STUCK_AFTER_MS) markStuck(wallet, record, record.proposal.note ?? why)
  return { state: 'doubtful' }
}

/** Has the nodes asked for a day about each attempt that is not known to have landed. */
export async function recheckUnlanded(
  { solana, history, rechecks }: Spender,
  { record, transfer, attempts }: Signed,
  slot = attempts.at(-1)?.slot ?? 0,
): Promise<void> {
  const account = solana.accountFor(transfer.asset)
  for (const { signature } of attempts) {
    if (await history.landingOf(signature)) continue
    history.noteExpired(signature)
    rechecks.add({ account, slot, attempt: { signature, id: record.proposal.id } })
  }
}

/**
 * "expired" is proved: every node has finalized each block that could hold the attempt, none has it or would take
 * it, and each one's history explains the wallet's balances. A failure too stands only on the word of them all.
 */
export async function fateOf(spender: Spender, signed: Signed): Promise<Fate> {
  const { solana, history } = spender
  const [newest] = signed.attempts
  const { signature } = newest
  const claimed = await history.landingOf(signature)
  if (claimed && !claimed.error) return { state: 'landed', landing: claimed }
  const horizons = watchHorizons(solana, newest)
  const mayBeExpired = horizons.isDue(history.tip().height)
  if (!claimed && (!mayBeExpired || history.slotOf(signature) !== undefined)) return { state: 'open' }
  if (solana.wallet.clock.elapsed() < (doubts.get(newest)?.nextAt ?? 0)) return { state: 'doubtful' }

  const { each } = solana.nodes
  const words = await Promise.all(
    each.map((node) =>
      askWitness(spender, node, signed, horizons, claimed).catch(
        (error): Word => ({ says: 'unsure', why: messageOf(error) }),
      ),
    ),
  )
  const landing = await history.landingOf(signature)
  if (landing && !landing.error) return { state: 'landed', landing }
  // A failure that has only now come to light is put to the other nodes at the next look.
  if (words.some(({ says }) => says === 'live') || (landing && !claimed)) return { state: 'open' }
  const slots: number[] = []
  for (const [at, word] of words.entries()) {
    if (word.says === 'unpaid') slots.push(word.slot)
    if (word.says !== 'unsure') continue
    const which = `Node ${at + 1} of ${each.length} in config.json does not prove it unpaid.`
    return doubt(spender, signed, `${which} ${word.why} The owner can name other nodes.`)
  }
  if (landing) return { state: 'landed', landing }
  const slot = Math.min(...slots)
  await recheckUnlanded(spender, signed, slot)
  return { state: 'expired', slot }
}
