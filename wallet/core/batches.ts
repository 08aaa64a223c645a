// Each payment of a batch is a proposal of its own. The batch is only the list of their ids.
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { batchOf, isBatchId } from '../../shared/money/batch.ts'
import type { Proposal } from '../../shared/money/proposal.ts'
import type { Store } from '../../shared/store/store.ts'
import { quote } from '../../shared/wording/text.ts'

export const batchKey = (id: string): string => `batch/${id}`

interface Records<R> {
  store: Store
  proposals: { find(id: string): Promise<R> }
}

/** The record of a proposal, or the records of a batch in their order. */
export async function recordsOf<R>({ store, proposals }: Records<R>, id: string): Promise<R[]> {
  const ids = isBatchId(id) ? await store.get(batchKey(id), v.array(v.string())) : [id]
  if (ids) return Promise.all(ids.map(proposals.find))
  throw new PurserError('not_found', `There is no batch ${quote(id)}.`, 'The audit log lists them.')
}

/** This record, with the others of its batch if it has one. */
export async function recordsWith<R extends { proposal: Proposal }>(
  all: Records<R>,
  record: R,
): Promise<R[]> {
  return record.proposal.batch ? recordsOf(all, record.proposal.batch) : [record]
}

/** What the records amount to: their batch, or else the one proposal. */
export function wholeOf(records: readonly { proposal: Proposal }[]): Proposal {
  const payments = records.map(({ proposal }) => proposal)
  const [first] = payments
  if (!first) throw new Error('No records')
  return first.batch ? batchOf(first.batch, payments) : first
}

export async function readProposal(all: Records<{ proposal: Proposal }>, id: string): Promise<Proposal> {
  return isBatchId(id) ? wholeOf(await recordsOf(all, id)) : (await all.proposals.find(id)).proposal
}
