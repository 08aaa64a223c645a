// An older copy of the journal lacks a payment's later attempts, and one of those may be what paid it.
import type { Outcome } from '../../core/rail.ts'
import { inBtc } from './network.ts'
import type { OpenPayment, Spender } from './spender.ts'
import { scriptOf } from './transaction.ts'
import { sumOf } from './work.ts'

/** What the wallet's coins gave beyond the outputs. */
async function feeOf({ history, proofs }: Spender, txid: string): Promise<number> {
  const { inputs, outputs } = await proofs.contentsOf(txid)
  let spent = 0
  for (const input of inputs.filter((each) => history.heightOf(each.txid) !== undefined)) {
    const { coins } = await proofs.contentsOf(input.txid)
    spent += sumOf(coins.filter(({ index }) => index === input.index))
  }
  return Math.max(0, spent - sumOf(outputs))
}

/**
 * For a payment whose known attempts the `rivals` rule out: a spend that the journal lacked, and that makes
 * the very payment. It is one of the rivals or builds on one, so it is in no earlier block.
 */
export async function findLostAttempt(
  spender: Spender,
  { record, attempts }: OpenPayment,
  rivals: string[],
): Promise<{ outcome: Outcome; txids: [string] } | undefined> {
  const { bitcoin, history, proofs } = spender
  const pays = attempts[0]?.pays
  if (!pays) return undefined
  const script = Buffer.from(scriptOf(bitcoin.network, pays.to)).toString('hex')
  const deepest = Math.max(...rivals.map(history.depthOf))
  const candidates = history
    .strangersFor(record.proposal.id)
    .filter((txid) => history.heightOf(txid) !== undefined && history.depthOf(txid) <= deepest)
    .sort((a, b) => Number(rivals.includes(b)) - Number(rivals.includes(a)))
  for (const txid of candidates) {
    const { outputs } = await proofs.contentsOf(txid)
    if (!outputs.some((each) => each.script === script && each.value === pays.value)) continue
    const note = 'A transaction that the journal lacked paid this amount to this recipient.'
    const feePaid = inBtc(await feeOf(spender, txid))
    return { outcome: { status: 'confirmed', txHash: txid, feePaid, note }, txids: [txid] }
  }
  return undefined
}
