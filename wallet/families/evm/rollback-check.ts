import { MINUTE, sleep } from '../../../shared/time.ts'
import type { Evm } from './evm.ts'
import { nullIfRefused } from './rpc/node.ts'
import { pollReceipts, pollTransaction, readCode, readNonce, readReceipt } from './rpc/reads.ts'
import type { Transaction } from './work.ts'

/** A node may count a transaction a moment before it has its receipt. All the looks fit into an unlock. */
const LOOKS = 3
const BETWEEN_LOOKS_MS = 700
const WITHOUT_VERDICT_MS = 5000
/** For a node that does not answer, which may be the one that keeps old receipts. */
const PATIENCE_MS = MINUTE

/** Whether a node has a transaction with this nonce in its pool, and none has the journal's. */
async function isContested(evm: Evm, { nonce, attempts }: Transaction, pending: number): Promise<boolean> {
  if (nonce >= pending) return false
  const polls = await Promise.all(attempts.map(({ hash }) => pollTransaction(evm.node(), hash)))
  return !polls.flat().some(Boolean)
}

/** The transactions whose nonce another may hold. Only the block that uses the nonce can tell. */
const contested = new WeakSet<Transaction>()

/** The counts and the receipts come in one batch, so a node that lags does so for all. Undefined is no verdict yet. */
async function isUnexplained(
  evm: Evm,
  transaction: Transaction,
  patient: boolean,
): Promise<boolean | undefined> {
  const { nonce, attempts } = transaction
  const [mined, pending, ...receipts] = await Promise.all([
    readNonce(evm.node(), evm.address, 'latest'),
    readNonce(evm.node(), evm.address, 'pending'),
    ...attempts.map(({ hash }) => readReceipt(evm.node(), hash).catch(nullIfRefused)),
  ])
  if (receipts.some(Boolean)) return false
  if (nonce >= mined) {
    if (contested.has(transaction) || (await isContested(evm, transaction, pending)))
      contested.add(transaction)
    return contested.has(transaction) ? undefined : false
  }
  const lentFor = evm.nonces.lentFor(nonce)
  if (lentFor !== undefined && lentFor === (await readCode(evm.node(), evm.address))) return false
  const polls = await Promise.all(attempts.map(({ hash }) => pollReceipts(evm.node(), hash)))
  if (polls.flat().some(Boolean)) return false
  const needed = patient ? evm.chain.rpc.length : 1
  return polls.every((said) => said.length >= needed) || undefined
}

/**
 * For a transaction that an earlier run left unsettled: reports a rollback if its nonce is used and no node
 * shows by what. Another copy of the journal may have spent that nonce on more, with the same count of nonces.
 */
export async function checkUsedNonce(evm: Evm, transaction: Transaction): Promise<void> {
  const { clock } = evm.wallet
  const patientUntil = clock.elapsed() + PATIENCE_MS
  for (let misses = 0; misses < LOOKS; ) {
    const unexplained = await isUnexplained(evm, transaction, clock.elapsed() < patientUntil).catch(
      () => undefined,
    )
    if (unexplained === false || transaction.outcome) return
    if (unexplained === undefined) await sleep(WITHOUT_VERDICT_MS)
    else if (++misses < LOOKS) await sleep(BETWEEN_LOOKS_MS)
  }
  evm.lost.report(
    `On ${evm.chain.name}, nonce ${transaction.nonce} is used, and no node shows that the journal's transaction used it: its store is another copy, or it takes an RPC URL with a longer history.`,
    transaction.nonce,
    transaction.nonce + 1,
  )
}
