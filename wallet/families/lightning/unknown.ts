import * as v from 'valibot'
import { otherAmount } from './amounts.ts'
import { hashKey, type Lightning } from './lightning.ts'
import { isLive, readList, UNREAD_LIST } from './lookup.ts'
import type { Transaction } from './node.ts'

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
  let unknown: string[] = []
  const isRead = await readList(lightning.node(), { from, unpaid }, async (page) => {
    // Electrum adds its own unpaid invoices to any list.
    const payments = page.filter((each) => each.payment_hash && isLive(each))
    const standings = await Promise.all(payments.map((payment) => standingOf(lightning, payment)))
    unknown = payments.flatMap(({ payment_hash }, at) => (standings[at] === 'unknown' && payment_hash) || [])
    return standings.some((standing) => standing !== 'open')
  })
  if (!isRead) throw new Error(UNREAD_LIST)
  return unknown
}

/** The hashes of the latest payments that the journal lacks. The paid ones are listed apart, since failures are many. */
export async function listUnknown(lightning: Lightning, from: number): Promise<string[]> {
  return (await Promise.all([false, true].map((unpaid) => readUnknown(lightning, from, unpaid)))).flat()
}
