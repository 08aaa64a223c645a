import { MINUTE, sleep } from '../../../shared/time.ts'
import type { Evm } from './evm.ts'
import { nullIfRefused } from './rpc/node.ts'
import { pollReceipts, readCode, readNonce, readReceipt } from './rpc/reads.ts'
import type { Transaction } from './work.ts'

/** A node may count a transaction a moment before it has its receipt. All the looks fit into an unlock. */
const LOOKS = 3
const BETWEEN_LOOKS_MS = 700
const AFTER_OUTAGE_MS = 5000
/** For a node that does not answer, which may be the one that keeps old receipts. */
const PATIENCE_MS = MINUTE

/** The count and the receipts come in one batch, so a node that lags does so for both. Undefined is no verdict yet. */
async function isUnexplained(
  evm: Evm,
  { nonce, attempts }: Transaction,
  patient: boolean,
): Promise<boolean | undefined> {
  const [mined, ...receipts] = await Promise.all([
    readNonce(evm.node(), evm.address, 'latest'),
    ...attempts.map(({ hash }) => readReceipt(evm.node(), hash).catch(nullIfRefused)),
  ])
  if (nonce >= mined || receipts.some(Boolean)) return false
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
    if (unexplained === undefined) await sleep(AFTER_OUTAGE_MS)
    else if (++misses < LOOKS) await sleep(BETWEEN_LOOKS_MS)
  }
  evm.wallet.authority.reportRollback(
    `On ${evm.chain.name}, nonce ${transaction.nonce} is used, and no node shows that the journal's transaction used it: its store is another copy, or it takes an RPC URL with a longer history.`,
  )
}
