import * as v from 'valibot'
import { otherAmount } from './amounts.ts'
import { inBtc } from './bolt11.ts'
import { hashKey, type Lightning } from './lightning.ts'
import { findListed, isLive, readList, UNREAD_LIST } from './lookup.ts'
import { hasFailed, type Transaction } from './node.ts'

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

const markedKey = ({ payment_hash }: Transaction): string => `lightning/marked/${payment_hash}`
const comparedKey = ({ payment_hash }: Transaction): string => `lightning/compared/${payment_hash}`

/** Whether a comparison has found this hash among the payments that the journal lacks, and it has not failed since. */
export async function wasListed(lightning: Lightning, payment_hash: string): Promise<boolean> {
  if (!(await lightning.wallet.store.get(markedKey({ payment_hash }), v.boolean()))) return false
  const listed = await findListed(lightning.node(), payment_hash, lightning.comparison.since).catch(() => {})
  return !listed || !hasFailed(listed)
}

/**
 * The list is read as far as a payment that an earlier comparison has marked. That the journal has settled one is
 * not enough: the owner may have approved it on top of lost ones, while the list could not be read.
 */
async function readUnknown(
  lightning: Lightning,
  from: number,
  unpaid: boolean,
): Promise<{ unknown: Transaction[]; lastSettled?: Transaction }> {
  const { store } = lightning.wallet
  const unknown: Transaction[] = []
  let lastSettled: Transaction | undefined
  const isRead = await readList(lightning.node(), { from, unpaid }, async (page) => {
    // Electrum adds its own unpaid invoices to any list.
    const payments = page.filter((each) => each.payment_hash && isLive(each))
    const standings = await Promise.all(payments.map((payment) => standingOf(lightning, payment)))
    const lacked = payments.filter((_, at) => standings[at] === 'unknown')
    const settled = payments.filter((_, at) => standings[at] === 'settled')
    const keys = [...lacked.map(markedKey), ...settled.map(comparedKey)]
    unknown.push(...lacked)
    lastSettled ??= settled[0]
    return (await Promise.all(keys.map((key) => store.get(key, v.boolean())))).includes(true)
  })
  if (!isRead && unknown.length === 0 && !lastSettled) throw new Error(UNREAD_LIST)
  return { unknown, lastSettled }
}

/** The list does not say which address was paid, so a lost payment is known by its amount, which may include its fee. */
async function markLost({ wallet: { store }, lost }: Lightning, payment: Transaction): Promise<void> {
  const { payment_hash: txHash, amount, fees_paid = 0n } = payment
  if (!txHash || (await store.get(markedKey(payment), v.boolean()))) return
  store.put(markedKey(payment), true)
  for (const sent of amount ? [amount, amount - fees_paid] : [])
    if (sent > 0n) lost.mark({ amount: inBtc(sent), symbol: 'BTC', to: '', txHash })
}

/** The hashes of the latest payments that the journal lacks. The paid ones are listed apart, since failures are many. */
export async function listUnknown(lightning: Lightning, from: number): Promise<string[]> {
  const lists = await Promise.all([false, true].map((unpaid) => readUnknown(lightning, from, unpaid)))
  const { store } = lightning.wallet
  const unknown = lists.flatMap((list) => list.unknown)
  for (const payment of unknown) await markLost(lightning, payment)
  for (const key of lists.flatMap(({ lastSettled }) => (lastSettled ? comparedKey(lastSettled) : [])))
    if (!(await store.get(key, v.boolean()))) store.put(key, true)
  return unknown.flatMap(({ payment_hash }) => payment_hash ?? [])
}
