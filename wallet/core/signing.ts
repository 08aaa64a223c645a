// A signature and its record are one step, though signing awaits.
import type { ProposalRecord } from './record.ts'
import type { Wallet } from './wallet.ts'

const beingSigned = new WeakSet<ProposalRecord>()

/** A rollback is reported at any moment, and must not end a proposal in the middle of its signature. */
export const isBeingSigned = (record: ProposalRecord): boolean => beingSigned.has(record)

/** What a rail notes of a signature, such as its nonce, reaches the disk only with the signature's record. */
export async function whileSigning<T>(
  wallet: Wallet,
  records: ProposalRecord[],
  job: () => Promise<T>,
): Promise<T> {
  for (const record of records) beingSigned.add(record)
  try {
    return await wallet.store.together(job)
  } finally {
    for (const record of records) beingSigned.delete(record)
  }
}
