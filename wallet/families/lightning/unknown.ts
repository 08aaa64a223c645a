import * as v from 'valibot'
import { hashKey, type Lightning } from './lightning.ts'
import { hasFailed, LISTED } from './node.ts'

/**
 * The hashes of the latest payments that the journal lacks. What a rollback has lost is newer than all that it
 * has kept, so one page will do. The paid ones have their own, since failures could crowd them out.
 */
export async function listUnknown({ wallet, node }: Lightning, from: number): Promise<string[]> {
  const pages = [false, true].map((unpaid) =>
    node().call('list_transactions', { type: 'outgoing', unpaid, from, limit: LISTED }),
  )
  const hashes = (await Promise.all(pages))
    .flatMap(({ transactions }) => transactions)
    // Electrum adds its own unpaid invoices to any list.
    .filter((each) => each.type !== 'incoming' && !hasFailed(each))
    .flatMap(({ payment_hash }) => payment_hash ?? [])
  const known = await Promise.all(hashes.map((hash) => wallet.store.get(hashKey(hash), v.string())))
  return hashes.filter((_, at) => !known[at])
}
