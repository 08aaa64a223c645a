import * as v from 'valibot'
import { otherAmount } from './amounts.ts'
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
  const payments = (await Promise.all(pages))
    .flatMap(({ transactions }) => transactions)
    // Electrum adds its own unpaid invoices to any list.
    .filter((each) => each.type !== 'incoming' && !hasFailed(each))
  const unknown = payments.map(async (payment) => {
    const hash = payment.payment_hash
    if (!hash) return []
    const id = await wallet.store.get(hashKey(hash), v.string())
    const action = id && (await wallet.proposals.find(id)).proposal.action
    return action && otherAmount(action, payment) === undefined ? [] : [hash]
  })
  return (await Promise.all(unknown)).flat()
}
