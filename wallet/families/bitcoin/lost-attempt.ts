// An older copy of the journal lacks a payment's later attempts, and one of those may be what paid it.
import type { Outcome } from '../../core/rail.ts'
import { inBtc } from './network.ts'
import type { OpenPayment, Spender } from './spender.ts'
import { scriptOf } from './transaction.ts'
import { outpointOf, sumOf, txidOf } from './work.ts'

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

/** What stands in the place of a transaction: it spends the same coins, or the change of what replaced their parent. */
async function successorOf(spender: Spender, outpoints: string[]): Promise<string | undefined> {
  const { history, proofs } = spender
  const spenderOfAny = (all: string[]): string | undefined => all.map(history.spenderOf).find(Boolean)
  const direct = spenderOfAny(outpoints)
  if (direct) return direct
  for (const parent of new Set(outpoints.map(txidOf))) {
    if (history.heightOf(parent) !== undefined) continue
    const replacement = await successorOf(spender, history.spendsOf(parent))
    const child = replacement && spenderOfAny((await proofs.contentsOf(replacement)).coins.map(outpointOf))
    if (child) return child
  }
  return undefined
}

/** For a payment whose known attempts are ruled out: the spend in its place, if the journal lacked it and it pays the same. */
export async function findLostAttempt(
  spender: Spender,
  { record, attempts }: OpenPayment,
): Promise<{ outcome: Outcome; txids: [string] } | undefined> {
  const { bitcoin, history, proofs } = spender
  const pays = attempts[0]?.pays
  const txid = await successorOf(
    spender,
    attempts.flatMap(({ inputs }) => inputs.map(outpointOf)),
  )
  if (!pays || !txid || !history.strangersFor(record.proposal.id).includes(txid)) return undefined
  const script = Buffer.from(scriptOf(bitcoin.network, pays.to)).toString('hex')
  const { outputs } = await proofs.contentsOf(txid)
  if (!outputs.some((each) => each.script === script && each.value === pays.value)) return undefined
  const note = 'A transaction that the journal lacked paid this amount to this recipient.'
  const feePaid = inBtc(await feeOf(spender, txid))
  return { outcome: { status: 'confirmed', txHash: txid, feePaid, note }, txids: [txid] }
}
