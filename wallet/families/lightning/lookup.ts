// What the owner's wallet shows of a payment. Some wallets look up only their own invoices, or only one of several
// tries. So a payment that is not found, or has failed, is sought in their list, where any try that has not failed counts.
import { DAY } from '../../../shared/time.ts'
import { SKEW_SECONDS } from '../comparison.ts'
import { isPreimageOf } from './bolt11.ts'
import type { LightningWork } from './lightning.ts'
import { hasFailed, type LightningNode, type Transaction } from './node.ts'

const PAGE_LENGTH = 20
const MAX_PAGES = 50

/** Stands for a payment where the list cannot be read to its end. */
export const UNREAD: Transaction = { state: 'unknown' }
export const UNREAD_LIST = "The Lightning wallet's list of payments cannot be read to its end."

/** A payment within one service may be settled with no preimage. */
export const isPaid = (hash: string, found?: Transaction): boolean =>
  found?.type !== 'incoming' && (found?.state === 'settled' || isPreimageOf(hash, found?.preimage))

/** Whether the wallet shows it as paid or under way. Some give no state. */
export const isLive = (found?: Transaction): boolean =>
  found !== undefined && found !== UNREAD && found.type !== 'incoming' && !hasFailed(found)

/**
 * Reads payments, newest first, until `isEnough` says so or the list ends, and returns false if neither happens.
 * Only an empty page ends it: wallets give short pages, and pages that overlap.
 */
export async function readList(
  node: LightningNode,
  filter: { from: number; unpaid: boolean },
  isEnough: (page: Transaction[]) => boolean | Promise<boolean>,
): Promise<boolean> {
  for (let pages = 0, offset = 0; pages < MAX_PAGES; pages++) {
    const page = { type: 'outgoing', ...filter, limit: PAGE_LENGTH, offset }
    const { transactions } = await node.call('list_transactions', page)
    if (transactions.length === 0 || (await isEnough(transactions))) return true
    offset += transactions.length
  }
  return false
}

export async function findListed(
  node: LightningNode,
  hash: string,
  from: number,
): Promise<Transaction | undefined> {
  const tries: Transaction[] = []
  const live = () => tries.find((each) => isPaid(hash, each)) ?? tries.find(isLive)
  const isRead = await readList(node, { from, unpaid: true }, (page) => {
    tries.push(...page.filter(({ payment_hash }) => payment_hash === hash))
    return live() !== undefined
  })
  return isRead ? (live() ?? tries[0]) : UNREAD
}

/** Only this may be taken to say that a payment was not made. */
export async function findPayment(
  node: LightningNode,
  work: LightningWork,
): Promise<Transaction | undefined> {
  const { hash, event, walletTime = event.created_at - DAY / 1000 } = work
  const { methods } = await node.identify()
  const found = await node.lookUp(hash)
  const isInDoubt = !found || (hasFailed(found) && methods.includes('list_transactions'))
  if (!isInDoubt || isPaid(hash, found)) return found
  return (await findListed(node, hash, Math.min(walletTime, event.created_at) - SKEW_SECONDS)) ?? found
}
