// Follows payments to their end. A preimage proves that one was made. One has failed only when the wallet
// says so and the request can no longer be carried out. Until then its amount stays reserved.

import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { DAY } from '../../../shared/time.ts'
import type { Outcome, Rail, Sighting } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { REQUEST_SECONDS } from '../../keys/lightning.ts'
import { SKEW_SECONDS } from '../comparison.ts'
import { isNearby, noteUnknown, timeWithoutBlocks } from '../nodes.ts'
import { inBtc, isPreimageOf } from './bolt11.ts'
import { lookForReceipts } from './invoices.ts'
import { hashKey, type Lightning, LightningWork, RAIL } from './lightning.ts'
import { hasFailed, LISTED, type Response, Transaction, wordsOf } from './node.ts'

/** A relay can deliver a request late. Alby Hub ignores the expiration tag, and pays one for six hours. */
const LATEST_SECONDS = DAY / 1000
/**
 * The errors with which a wallet declines every copy of a request. Relays can deliver one twice, so a used-up
 * balance, quota or rate is not among them: the first copy may be what has used it up.
 */
const DECLINED = ['NOT_IMPLEMENTED', 'RESTRICTED', 'UNAUTHORIZED', 'UNSUPPORTED_ENCRYPTION']

interface Attempt {
  work: LightningWork
  /** How often the request may have been sent. After a restart, it may have been sent already. */
  sends: number
  response?: Response
}

export function openRail(lightning: Lightning): Rail & { started(): void } {
  const { wallet, taken } = lightning
  const attempts = new WeakMap<ProposalRecord, Attempt>()
  let isStarted = false

  function attemptOf(record: ProposalRecord): Attempt {
    const attempt = attempts.get(record) ?? {
      work: v.parse(LightningWork, record.work),
      sends: isStarted ? 0 : 1,
    }
    attempts.set(record, attempt)
    return attempt
  }

  const secondsOld = ({ event }: LightningWork): number => wallet.clock.now() / 1000 - event.created_at

  function decided(record: ProposalRecord, outcome: Outcome, preimage?: string): Sighting {
    const { work } = attemptOf(record)
    function stage(): void {
      lightning.node().forget(work.event)
      if (preimage) return
      taken.delete(work.hash)
      wallet.store.put(hashKey(work.hash), undefined)
    }
    async function conclude() {
      record.work = { ...work, preimage }
      return { outcome, blockTimeMs: timeWithoutBlocks(wallet), stage }
    }
    return { record, state: 'decided', conclude }
  }

  /** Some wallets look up only their own invoices, so a payment that is not found is sought in their list. */
  async function findListed({ hash, event }: LightningWork): Promise<Transaction | undefined> {
    const from = event.created_at - SKEW_SECONDS
    const node = lightning.node()
    for (let offset = 0; offset < LISTED * LISTED; offset += LISTED) {
      const page = { type: 'outgoing', unpaid: true, from, limit: LISTED, offset }
      const { transactions } = await node.call('list_transactions', page)
      const found = transactions.find(({ payment_hash }) => payment_hash === hash)
      if (found || transactions.length < LISTED) return found
    }
    return { state: 'unknown' }
  }

  async function sight(record: ProposalRecord): Promise<Sighting> {
    const { work, sends, response } = attemptOf(record)
    const { hash } = work
    const node = lightning.node()
    const failed = (why: string) => decided(record, { status: 'failed', note: `Nothing was paid. ${why}` })
    function paid(preimage: string, fee?: bigint): Sighting {
      // A fee that the wallet does not tell counts as what was reserved.
      const feePaid = fee === undefined ? record.proposal.action.fee : { symbol: 'BTC', amount: inBtc(fee) }
      return decided(record, { status: 'confirmed', txHash: hash, feePaid }, preimage.toLowerCase())
    }

    const result = v.is(Transaction, response?.result) ? v.parse(Transaction, response?.result) : undefined
    if (isPreimageOf(hash, result?.preimage))
      return paid(
        result.preimage,
        result.fees_paid ?? (await node.lookUp(hash).catch(() => undefined))?.fees_paid,
      )
    // An error may answer a second copy of the request, while the first is being paid.
    const refusal = sends === 1 ? response?.error : undefined
    const words = response?.error && `The Lightning wallet says ${wordsOf(response.error)}.`
    if (refusal && DECLINED.includes(refusal.code)) return failed(`${words}`)

    await node.identify()
    // Anyone may have set this machine's clock, so the wallet's must agree, and before it is asked.
    const seconds = Math.min(wallet.clock.now() / 1000, node.answeredAt()) - SKEW_SECONDS
    const { created_at: signedAt } = work.event
    const isOld = Boolean(refusal) || seconds > signedAt + REQUEST_SECONDS
    const found = (await node.lookUp(hash)) ?? (isOld ? await findListed(work) : undefined)
    if (found?.type !== 'incoming' && isPreimageOf(hash, found?.preimage))
      return paid(found.preimage, found.fees_paid)
    if (!node.isOwn(work.event) && !record.cancelling)
      throw new PurserError(
        'node_wrong',
        'Another connection was asked to pay it. Connect that one again, or cancel it if that wallet has not paid it.',
        '',
      )
    const wasTakenUp = response !== undefined || (found !== undefined && !work.isRetry)
    const hasLapsed = seconds > Math.min(work.expiresAt / 1000, signedAt + LATEST_SECONDS)
    if (isOld && (wasTakenUp || hasLapsed) && (!found || hasFailed(found))) {
      if (record.cancelling)
        return decided(record, { status: 'failed', note: 'The owner cancelled it as unpaid.' })
      return failed(words ?? `The Lightning wallet ${found ? 'could not pay it' : 'never got the request'}.`)
    }
    const isMissing = !found && !response && secondsOld(work) < REQUEST_SECONDS
    return { record, state: 'unmined', isMissing, hasStalled: false }
  }

  return {
    ...lightning.comparison.rail,
    name: RAIL,
    firstLookMs: 1000,
    stalledNote:
      'The Lightning wallet has not taken it up. Its amount stays reserved until the outcome is known.',
    started() {
      isStarted = true
    },
    hold(record) {
      const { hash } = attemptOf(record).work
      taken.set(hash, record.proposal.id)
      wallet.store.put(hashKey(hash), record.proposal.id)
    },
    async observe(open) {
      lightning.comparison.retry()
      const looks = open.map((record) => sight(record).catch((error) => noteUnknown(record, error)))
      const receipts = lookForReceipts(lightning).catch((error) => wallet.log(`${RAIL}: ${messageOf(error)}`))
      const [sightings] = await Promise.all([Promise.all(looks), receipts])
      return { sightings: sightings.flat(), pauseMs: isNearby(lightning.chain) ? 1000 : 10_000 }
    },
    async send(record) {
      if (record.cancelling) return undefined
      const attempt = attemptOf(record)
      attempt.sends += 1
      await lightning.node().send(attempt.work.event, (response) => {
        if (!attempt.response?.result) attempt.response = response
        lightning.follower().wake(0)
      })
      return undefined
    },
    async reprice(record, { cancel }) {
      // Where its connection is gone, the owner's word stands in for the wallet's. It signs nothing.
      if (cancel && !lightning.node().isOwn(attemptOf(record).work.event))
        return () => [{ record, sign: async () => {} }]
      const message = `${record.proposal.id} is with the Lightning wallet, so it can be neither sped up nor cancelled.`
      throw new PurserError('not_replaceable', message, 'Wait until it is paid or has failed.')
    },
    // Nothing undoes a Lightning payment.
    check: async (anchors) => [...anchors.keys()].map((id) => ({ id, state: 'final' })),
  }
}
