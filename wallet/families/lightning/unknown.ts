import * as v from 'valibot'
import { otherAmount } from './amounts.ts'
import { hashKey, type Lightning } from './lightning.ts'
import { hasFailed, LISTED, type Transaction } from './node.ts'

const MAX_PAGES = 100

/** An open proposal may be an older journal's, whose hash a later payment has used again. */
async function standingOf(
  { wallet }: Lightning,
  payment: Transaction,
): Promise<'settled' | 'open' | 'unknown'> {
  const id = await wallet.store.get(hashKey(payment.payment_hash ?? ''), v.string())
  const proposal = id && (await wallet.proposals.find(id)).proposal
  if (!proposal || otherAmount(proposal.action, payment) !== undefined) return 'unknown'
  return proposal.status === 'submitted' ? 'open' : 'settled'
}

/** What a rollback has lost is newer than all that the journal has settled, so the list is read only that far. */
async function readUnknown(lightning: Lightning, from: number, unpaid: boolean): Promise<string[]> {
  let [offset, last] = [0, '']
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = { type: 'outgoing', unpaid, from, limit: LISTED, offset }
    const { transactions } = await lightning.node().call('list_transactions', page)
    // Electrum adds its own unpaid invoices to any list.
    const payments = transactions.filter(
      (each) => each.payment_hash && each.type !== 'incoming' && !hasFailed(each),
    )
    const standings = await Promise.all(payments.map((payment) => standingOf(lightning, payment)))
    // A wallet that ignores the offset gives the same page again.
    const hashes = transactions.map(({ payment_hash }) => payment_hash).join()
    if (transactions.length === 0 || hashes === last || standings.some((standing) => standing !== 'open'))
      return payments.flatMap(({ payment_hash }, at) => (standings[at] === 'unknown' && payment_hash) || [])
    offset += transactions.length
    last = hashes
  }
  throw new Error('The list of payments is too long to be read')
}

/** The hashes of the latest payments that the journal lacks. The paid ones are listed apart, since failures are many. */
export async function listUnknown(lightning: Lightning, from: number): Promise<string[]> {
  return (await Promise.all([false, true].map((unpaid) => readUnknown(lightning, from, unpaid)))).flat()
}
