// A request to the node is not safe to repeat. So each is sent once, and its outcome is looked up.

import * as v from 'valibot'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Outcome, Rail, Sighting } from '../../core/rail.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { SKEW_SECONDS } from '../comparison.ts'
import { noteUnknown, timeWithoutBlocks } from '../nodes.ts'
import { openReleased, withdrawCancel } from '../released.ts'
import { noteTried } from '../tried.ts'
import { findIssued, ownIssued } from './issued.ts'
import { ask, isDeclined, type Rgb, type Transfer, transfersOf } from './node.ts'
import { openReceipts } from './receipts.ts'
import { proveTime } from './time.ts'
import { couldBe, isLive, markOf, own, ownersOf, uncounted } from './unknown.ts'
import { CONSENT_SECONDS, RAIL, RgbWork, type TransferWork, unsent } from './work.ts'

/** The node serves one request at a time, so by then its lists show any that has reached it. */
const ARRIVAL_MS = 3 * MINUTE

/** Of several for one request, one that has not failed counts, and the one that the proposal owns comes first. */
async function findTransfer(rgb: Rgb, work: TransferWork, id: string): Promise<Transfer | undefined> {
  const [transfers, owners] = await Promise.all([
    transfersOf(rgb, work.assetId),
    ownersOf(rgb, work.recipientId),
  ])
  const ownerOf = (transfer: Transfer): string | undefined => owners[markOf(transfer)]
  const found = transfers.filter((each) => couldBe(work, each) && (ownerOf(each) ?? id) === id)
  const live = found.filter(isLive)
  return live.find(ownerOf) ?? live.find(({ status }) => status === 'Settled') ?? live[0] ?? found[0]
}

function requireSameNode({ chain }: Rgb, { node }: RgbWork): void {
  if (node === chain.rpc[0]) return
  const message = `It was sent to ${node}. Connect that node again, or cancel it if that node is gone for good.`
  throw new PurserError('node_wrong', message, '')
}

const FORGOTTEN = 'forgotten'

/** A node that answers, if only with an error, can still tell, unless it has lost the request. */
const isGone = ({ chain }: Rgb, { node }: RgbWork, error: unknown): boolean =>
  node !== chain.rpc[0] || hasCode(error, 'chain_unreachable', FORGOTTEN)

type Found = (Outcome & { transfer?: Transfer; issued?: string }) | 'pending' | undefined

/** Undefined where the node knows nothing of it. */
async function lookUp(rgb: Rgb, work: RgbWork, { proposal }: ProposalRecord): Promise<Found> {
  if ('ticker' in work) {
    requireSameNode(rgb, work)
    const issued = await findIssued(rgb, work, proposal.id)
    const note = `Its asset id is ${issued}. The owner names it with \`purser rgb add\`.`
    return issued === undefined ? undefined : { status: 'confirmed', note, issued }
  }
  // The node broadcasts only once a refresh has found the recipient's consent.
  await ask(rgb, 'refreshtransfers', { asset_id: work.assetId, filter: [], skip_sync: false }).catch(() => {})
  const transfer = await findTransfer(rgb, work, proposal.id)
  // Another URL may be the same node's, so what it shows counts. What it lacks proves nothing.
  if (!transfer) requireSameNode(rgb, work)
  if (transfer?.status === 'Failed')
    return { status: 'failed', note: 'The recipient refused it, or did not answer in time.', transfer }
  // No refresh ends one that the recipient never answers. This has the node fail all that have expired.
  const isLate =
    Number(transfer?.expiration_timestamp ?? Number.POSITIVE_INFINITY) * 1000 < rgb.wallet.clock.now()
  if (transfer?.status === 'WaitingCounterparty' && isLate)
    await ask(rgb, 'failtransfers', {
      batch_transfer_idx: null,
      no_asset_only: false,
      skip_sync: false,
    }).catch(() => {})
  if (transfer?.status !== 'Settled') return transfer && 'pending'
  // A fee that the node does not tell counts as what was reserved.
  const listed = await ask(rgb, 'listtransactions', { skip_sync: true }).catch(() => undefined)
  const fee = listed?.transactions.find(({ txid }) => txid === transfer.txid)?.fee
  const feePaid =
    fee === undefined
      ? proposal.action.fee
      : { symbol: 'BTC', amount: formatAmount(fromBaseUnits(fee + BigInt(work.along), rgb.chain.coin)) }
  return { status: 'confirmed', txHash: transfer.txid ?? undefined, feePaid, transfer }
}

export async function openRail(rgb: Rgb): Promise<Rail> {
  const { clock } = rgb.wallet
  const released = await openReleased(rgb.wallet, rgb.chain, RAIL, async (record) => {
    const work = v.parse(RgbWork, record.work)
    if ('ticker' in work) return false
    const { assetId, recipientId } = work
    const found = await uncounted(rgb, assetId, recipientId, await transfersOf(rgb, assetId))
    const [{ id }, owners] = [record.proposal, await ownersOf(rgb, recipientId)]
    return found.some((each) => couldBe(work, each) && (owners[markOf(each)] ?? id) === id)
  })
  const lookForReceipts = openReceipts(rgb)
  /** `since` is on the steady clock. `refusal` is the node's own, after which it does nothing more. */
  const waits = new WeakMap<ProposalRecord, { since: number; refusal?: string }>()

  const confirmed = new WeakMap<ProposalRecord, Found>()

  /** A transfer that was once seen settled stays so, whatever becomes of the node. */
  async function find(record: ProposalRecord, work: RgbWork): Promise<Found> {
    const found = confirmed.get(record) ?? (await lookUp(rgb, work, record))
    if (found !== 'pending' && found?.transfer?.status === 'Settled') confirmed.set(record, found)
    if (found === 'pending') noteTaken(record)
    if (found || !work.wasTaken) return found
    const message =
      'The RGB node took it, and no longer lists it. Cancel it if you know that it was not carried out.'
    throw new PurserError(FORGOTTEN, message, '')
  }

  /** From then on, that the node lacks it proves nothing: it may have been restored from a backup. */
  function noteTaken(record: ProposalRecord): void {
    if (record.work && !record.work.wasTaken && record.proposal.status === 'submitted')
      rgb.wallet.proposals.amend(record, { work: { ...record.work, wasTaken: true } })
  }

  /** Anyone may have set this machine's clock, so blocks or the steady clock must bear it out. */
  function hasExpired({ proposal }: ProposalRecord, work: TransferWork, waitedMs: number): boolean {
    const { expiry = (proposal.approval?.at ?? proposal.createdAt) / 1000 + CONSENT_SECONDS } = work
    const time = waitedMs / 1000 > CONSENT_SECONDS + SKEW_SECONDS ? clock.now() : clock.proven()
    return time / 1000 > expiry + SKEW_SECONDS
  }

  async function sight(record: ProposalRecord): Promise<Sighting[]> {
    const work = v.parse(RgbWork, record.work)
    if (record.work && unsent.has(record.work)) return []
    const { since, refusal } = waits.get(record) ?? { since: clock.elapsed() }
    if (!waits.has(record)) waits.set(record, { since })
    const waitedMs = clock.elapsed() - since
    const hasLapsed = waitedMs > ARRIVAL_MS && ('ticker' in work || hasExpired(record, work, waitedMs))
    const isOver = refusal !== undefined || hasLapsed
    // An asset that looks like that of a declined issue is another's.
    const finding =
      refusal !== undefined && 'ticker' in work ? Promise.resolve(undefined) : find(record, work)
    const found = await finding.catch((error): Found => {
      if (!record.cancelling || !isGone(rgb, work, error)) throw error
      return { status: 'failed', note: 'The owner cancelled it as unpaid, since its node is gone.' }
    })
    if (found === 'pending' || (!found && !isOver)) {
      // The owner's cancel was for a node that was gone, and must not wait for its next outage.
      if (record.cancelling)
        withdrawCancel(rgb.wallet, record, 'The RGB node is back, so it is not cancelled.')
      return []
    }
    const { transfer, issued, ...outcome } = found ?? {
      status: 'failed' as const,
      note: refusal ?? 'The RGB node never got the request.',
    }
    async function conclude() {
      const stageOwner =
        transfer && 'recipientId' in work && (await own(rgb, record.proposal.id, work.recipientId, transfer))
      const stageIssuer = issued && (await ownIssued(rgb, record.proposal.id, issued))
      if (transfer && !stageOwner) confirmed.delete(record)
      if ((issued && !stageIssuer) || (transfer && !stageOwner)) return undefined
      function stage(): void {
        if (stageIssuer) stageIssuer()
        if (stageOwner) stageOwner()
        if (outcome.status === 'failed' && 'recipientId' in work) released.watch(record, work.recipientId)
      }
      return { outcome, blockTimeMs: timeWithoutBlocks(rgb.wallet), stage }
    }
    return [{ record, state: 'decided', conclude }]
  }

  return {
    ...rgb.comparison.rail,
    name: RAIL,
    firstLookMs: 200,
    hold(record) {
      const work = v.parse(RgbWork, record.work)
      if ('recipientId' in work) noteTried(rgb.wallet, record.proposal.action, work.recipientId)
    },
    async observe(open) {
      rgb.comparison.retry()
      // Without it, budgets only age more slowly.
      await proveTime(rgb).catch(() => {})
      const looks = open.map((record) => sight(record).catch((error) => noteUnknown(record, error)))
      const [sightings] = await Promise.all([Promise.all(looks), lookForReceipts()])
      return { sightings: sightings.flat(), pauseMs: open.length > 0 ? 10_000 : MINUTE }
    },
    // The node never takes a settled transfer back.
    check: async (anchors) => [
      ...[...anchors.keys()].map((id) => ({ id, state: 'final' as const })),
      ...(await released.check()),
    ],
    reopen: async (record) => () => {
      released.reopen(record)
      record.work &&= { ...record.work, wasTaken: true }
    },
    async send(record) {
      const send = record.work && unsent.get(record.work)
      if (!record.work || !send) return undefined
      unsent.delete(record.work)
      const refusal = await send().then(
        () => void noteTaken(record),
        (error) => (isDeclined(error) ? messageOf(error) : undefined),
      )
      waits.set(record, { since: clock.elapsed(), refusal })
      return undefined
    },
    async reprice(record, { cancel }) {
      const work = v.parse(RgbWork, record.work)
      const cannotTell = () =>
        find(record, work).then(
          () => false,
          (error) => isGone(rgb, work, error),
        )
      // Where the node can no longer tell, the owner's word will do. It signs nothing.
      if (cancel && (await cannotTell())) return () => [{ record, sign: async () => {} }]
      const message = `${record.proposal.id} is with the RGB node, so it can be neither sped up nor cancelled.`
      throw new PurserError(
        'not_replaceable',
        message,
        'Wait until it has ended. It can be cancelled only if the node cannot be reached.',
      )
    },
  }
}
