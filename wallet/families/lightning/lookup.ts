// What the owner's wallet shows of a payment. Some wallets look up only their own invoices, or only one of several
// tries. So a payment that is not found, or has failed, is sought in their list, where any try that has not failed counts.
import { DAY } from '../../../shared/time.ts'
import { SKEW_SECONDS } from '../comparison.ts'
import { isPreimageOf } from './bolt11.ts'
import type { LightningWork } from './lightning.ts'
import { hasFailed, LISTED, type LightningNode, type Transaction } from './node.ts'

/** Stands for a payment where the list is too long to be read to its end. */
export const UNREAD: Transaction = { state: 'unknown' }

/** A payment within one service may be settled with no preimage. */
export const isPaid = (hash: string, found?: Transaction): boolean =>
  found?.type !== 'incoming' && (found?.state === 'settled' || isPreimageOf(hash, found?.preimage))

async function findListed(node: LightningNode, work: LightningWork): Promise<Transaction | undefined> {
  const { hash, event, walletTime = event.created_at - DAY / 1000 } = work
  const from = Math.min(walletTime, event.created_at) - SKEW_SECONDS
  let failed: Transaction | undefined
  const seen = new Set<unknown>()
  for (let pages = 0, offset = 0; pages < LISTED; pages++) {
    const page = { type: 'outgoing', unpaid: true, from, limit: LISTED, offset }
    const { transactions } = await node.call('list_transactions', page)
    const tries = transactions.filter(({ payment_hash }) => payment_hash === hash)
    const live = tries.find((each) => isPaid(hash, each)) ?? tries.find((each) => !hasFailed(each))
    failed ??= tries[0]
    // A wallet may give shorter pages than were asked for, or the same one whatever the offset.
    const before = seen.size
    for (const { payment_hash } of transactions) seen.add(payment_hash)
    if (live || (seen.size === before && transactions.length < LISTED)) return live ?? failed
    offset += transactions.length
  }
  return UNREAD
}

/** Only this may be taken to say that a payment was not made. */
export async function findPayment(
  node: LightningNode,
  work: LightningWork,
): Promise<Transaction | undefined> {
  const { methods } = await node.identify()
  const found = await node.lookUp(work.hash)
  const isInDoubt = !found || (hasFailed(found) && methods.includes('list_transactions'))
  if (!isInDoubt || isPaid(work.hash, found)) return found
  return (await findListed(node, work)) ?? found
}
