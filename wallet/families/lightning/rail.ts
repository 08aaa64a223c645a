// Follows payments to their end. A preimage proves that one was made. An error proves nothing: relays can
// deliver a request twice or late, and the wallet may pay another copy. So a payment has failed only when the
// wallet shows it unpaid and no copy can be carried out any more. Until then its amount stays reserved.
// One that the wallet was seen to take must be shown as failed: the wallet may have been restored from a backup.

import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { DAY } from '../../../shared/time.ts'
import type { Outcome, Rail, Sighting } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { REQUEST_SECONDS } from '../../keys/lightning.ts'
import { SKEW_SECONDS } from '../comparison.ts'
import { isNearby, noteUnknown, timeWithoutBlocks } from '../nodes.ts'
import { openReleased, withdrawCancel } from '../released.ts'
import { noteTried } from '../tried.ts'
import { countOther, otherAmount } from './amounts.ts'
import { inBtc, isPreimageOf } from './bolt11.ts'
import { lookForReceipts } from './invoices.ts'
import { hashKey, type Lightning, LightningWork, RAIL } from './lightning.ts'
import { findPayment, isLive, isPaid, UNREAD, UNREAD_LIST } from './lookup.ts'
import { hasFailed, type Response, Transaction, wordsOf } from './node.ts'

/** A relay can deliver a request late. Alby Hub ignores the expiration tag, and pays one for six hours. */
const LATEST_SECONDS = DAY / 1000

const WAY_OUT = 'Cancel it if you know that it was not paid.'

interface Attempt {
  work: LightningWork
  response?: Response
}

const lapseOf = ({ expiresAt, event, walletTime = 0 }: LightningWork): number =>
  Math.min(expiresAt / 1000, Math.max(event.created_at, walletTime) + LATEST_SECONDS)

export async function openRail(lightning: Lightning): Promise<Rail> {
  const { wallet, taken } = lightning
  const attempts = new WeakMap<ProposalRecord, Attempt>()
  const released = await openReleased(wallet, lightning.chain, RAIL, async (record) => {
    const work = v.parse(LightningWork, record.work)
    const { hash } = work
    // A connection that has replaced the request's own is often to the same wallet.
    const found = await findPayment(lightning.node(), work)
    if (found === UNREAD) throw new Error(UNREAD_LIST)
    if (!isLive(found) && !isPaid(hash, found)) return false
    // A later proposal for the same invoice has counted it.
    return !(taken.has(hash) || (await wallet.store.get(hashKey(hash), v.string())))
  })

  function attemptOf(record: ProposalRecord): Attempt {
    const attempt = attempts.get(record) ?? { work: v.parse(LightningWork, record.work) }
    attempts.set(record, attempt)
    return attempt
  }

  /** The owner's word will do, unless the request is simply on its way or the wallet shows it under way. */
  const mayCancel = (work: LightningWork): boolean =>
    work.refusal !== undefined ||
    work.wasTaken === true ||
    wallet.clock.now() / 1000 > lapseOf(work) ||
    !lightning.node().isOwn(work.event)

  /** Stages facts about the request. */
  function learn(record: ProposalRecord, facts: Partial<LightningWork>): void {
    wallet.proposals.amend(record, { work: Object.assign(attemptOf(record).work, facts) })
  }

  const secondsOld = ({ event }: LightningWork): number => wallet.clock.now() / 1000 - event.created_at

  /** `other` is what was paid, where that is not the record's amount. A paid one may lack its preimage. */
  function decided(record: ProposalRecord, outcome: Outcome, preimage?: string, other?: bigint): Sighting {
    const { work } = attemptOf(record)
    function stage(): void {
      lightning.node().forget(work.event)
      if (outcome.status === 'confirmed') return
      taken.delete(work.hash)
      wallet.store.put(hashKey(work.hash), undefined)
      released.watch(record, work.hash)
    }
    async function conclude() {
      record.work = { ...work, preimage }
      if (other !== undefined) outcome.note = countOther(wallet, record, other)
      return { outcome, blockTimeMs: timeWithoutBlocks(wallet), stage }
    }
    return { record, state: 'decided', conclude }
  }

  /** It is saved, so that the owner can cancel the payment also after a restart. */
  function noteRefusal(record: ProposalRecord, refusal: string): void {
    const { work } = attemptOf(record)
    const until = new Date(lapseOf(work) * 1000).toISOString()
    const note = `${refusal} It could still pay a copy of the request, so the amount stays reserved until ${until}, unless the owner cancels it.`
    if (record.proposal.status !== 'submitted' || record.proposal.note === note) return
    record.work = Object.assign(work, { refusal })
    wallet.proposals.annotate(record, note)
  }

  async function sight(record: ProposalRecord): Promise<Sighting> {
    const { work, response } = attemptOf(record)
    const { hash } = work
    const node = lightning.node()
    function paid(payment: Transaction, proof = payment.preimage): Sighting {
      const [{ action }, fee] = [record.proposal, payment.fees_paid]
      // A fee that the wallet does not tell counts as what was reserved.
      const feePaid = fee === undefined ? action.fee : { symbol: 'BTC', amount: inBtc(fee) }
      const preimage = isPreimageOf(hash, proof) ? proof.toLowerCase() : undefined
      const note = preimage ? undefined : 'The Lightning wallet says that it is paid, and gives no proof.'
      const outcome: Outcome = { status: 'confirmed', txHash: hash, feePaid, note }
      return decided(record, outcome, preimage, otherAmount(action, payment))
    }

    const result = v.is(Transaction, response?.result) ? v.parse(Transaction, response?.result) : undefined
    if (isPreimageOf(hash, result?.preimage)) {
      const found = result.fees_paid === undefined && (await node.lookUp(hash).catch(() => undefined))
      return paid(found && !hasFailed(found) ? found : result, result.preimage)
    }
    if (
      result &&
      (result.state ?? 'settled') === 'settled' &&
      !response?.error &&
      work.wasCalledPaid === undefined
    ) {
      record.work = Object.assign(work, { wasCalledPaid: true })
      wallet.proposals.annotate(record, 'The Lightning wallet has answered with success, and no proof yet.')
    }
    if (isLive(result) && !response?.error && !work.wasTaken) learn(record, { wasTaken: true })
    const refusal = response?.error && `The Lightning wallet says ${wordsOf(response.error)}.`
    if (refusal && refusal !== work.refusal) noteRefusal(record, refusal)

    await node.identify()
    // Anyone may have set this machine's clock, so the wallet's must agree, and before it is asked.
    const seconds = Math.min(wallet.clock.now() / 1000, node.answeredAt()) - SKEW_SECONDS
    const hasLapsed = seconds > Math.max(lapseOf(work), work.event.created_at + REQUEST_SECONDS)
    const mayFail = hasLapsed || (record.cancelling && mayCancel(work))
    // After a failed try, the lookup may go on showing that one.
    const found = await (mayFail || work.hadFailed ? findPayment(node, work) : node.lookUp(hash))
    if (isLive(found) && !work.wasTaken) learn(record, { wasTaken: true })
    if (found && isPaid(hash, found)) return paid(found)
    if (found?.state === 'pending' && work.wasCalledPaid) learn(record, { wasCalledPaid: false })
    if (isLive(found) && record.cancelling)
      withdrawCancel(wallet, record, 'The Lightning wallet is still paying it.')
    const isShownFailed = found !== undefined && hasFailed(found)
    const mayEnd = mayFail && !isLive(found)
    // Its own word that it has paid outweighs that it lists nothing, or only an earlier try.
    const isContradicted = work.wasCalledPaid && isShownFailed && !work.hadFailed
    if (mayEnd && work.wasCalledPaid && !isContradicted) return paid(result ?? {})
    if (mayEnd && record.cancelling)
      return decided(record, { status: 'failed', note: 'The owner cancelled it as unpaid.' })
    if (!node.isOwn(work.event))
      throw new Error(
        'Another connection was asked to pay it. Connect that one again, or cancel it if that wallet has not paid it.',
      )
    if (isContradicted)
      throw new Error(`The Lightning wallet answered with success, and shows it as failed. ${WAY_OUT}`)
    if (isShownFailed && !work.wasCalledPaid)
      noteRefusal(record, work.refusal ?? 'The Lightning wallet could not pay it.')
    if (mayEnd && hasLapsed) {
      if (found === UNREAD) throw new Error(`${UNREAD_LIST} ${WAY_OUT}`)
      if (work.wasTaken && !isShownFailed)
        throw new Error(`The Lightning wallet took it, and no longer lists it. ${WAY_OUT}`)
      const why = work.refusal ?? 'The Lightning wallet never got the request.'
      return decided(record, { status: 'failed', note: `Nothing was paid. ${why}` })
    }
    const isUnheard = !found && !response && !work.refusal && !work.wasTaken
    const isMissing = isUnheard && secondsOld(work) < REQUEST_SECONDS
    return { record, state: 'unmined', isMissing, hasStalled: false }
  }

  return {
    ...lightning.comparison.rail,
    name: RAIL,
    firstLookMs: 1000,
    stalledNote:
      'The Lightning wallet has not taken it up. Its amount stays reserved until the outcome is known.',
    hold(record) {
      const { hash } = attemptOf(record).work
      taken.set(hash, record.proposal.id)
      wallet.store.put(hashKey(hash), record.proposal.id)
      noteTried(wallet, record.proposal.action, hash)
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
      await lightning.node().send(attempt.work.event, (response) => {
        if (!attempt.response?.result) attempt.response = response
        lightning.follower().wake(0)
      })
      return undefined
    },
    async reprice(record, { cancel }) {
      const { work } = attemptOf(record)
      if (cancel && mayCancel(work) && !isLive(await findPayment(lightning.node(), work)))
        return () => [{ record, sign: async () => {} }]
      const message = `${record.proposal.id} is with the Lightning wallet, so it can be neither sped up nor cancelled.`
      throw new PurserError('not_replaceable', message, 'Wait until it is paid or has failed.')
    },
    // Nothing undoes a Lightning payment that was made.
    check: async (anchors) => [
      ...[...anchors.keys()].map((id) => ({ id, state: 'final' as const })),
      ...(await released.check()),
    ],
    reopen: async (record) => () => {
      released.reopen(record)
      record.work = Object.assign(attemptOf(record).work, { wasTaken: true })
    },
  }
}
