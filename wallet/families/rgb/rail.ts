// A request to the node is not safe to repeat. So each is sent once, and its outcome is looked up.

import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Outcome, Rail, Sighting } from '../../core/rail.ts'
import type { ProposalRecord, Work } from '../../core/record.ts'
import { SKEW_SECONDS } from '../comparison.ts'
import { noteUnknown, timeWithoutBlocks } from '../nodes.ts'
import { openReleased } from '../released.ts'
import { ask, EVERY_ASSET, isDeclined, type Rgb, type Transfer, transfersOf } from './node.ts'
import { openReceipts } from './receipts.ts'
import { proveTime } from './time.ts'
import { isRecorded } from './unknown.ts'

export const RAIL = 'rgb'

/** The node serves one request at a time, so by then its lists show any that has reached it. */
const ARRIVAL_MS = 3 * MINUTE

/**
 * `known` are the transfers' numbers, or the asset ids, that the node had before. `along` is in satoshis.
 * `expiry` is the time in seconds past which the node no longer carries the request out.
 */
const RgbWork = v.intersect([
  v.object({ node: v.string(), known: v.array(v.string()) }),
  v.union([
    v.object({
      assetId: v.string(),
      recipientId: v.string(),
      along: v.string(),
      expiry: v.optional(v.number()),
    }),
    v.object({ ticker: v.string(), name: v.string(), supply: v.string() }),
  ]),
])
export type RgbWork = v.InferOutput<typeof RgbWork>

/** The requests that this run has yet to send. After a restart none is left, since one may have gone out. */
export const unsent = new WeakMap<Work, () => Promise<unknown>>()

/** Of several for one request, one that has not failed counts. */
async function findTransfer(
  rgb: Rgb,
  work: Extract<RgbWork, { assetId: string }>,
): Promise<Transfer | undefined> {
  const own = (await transfersOf(rgb, work.assetId)).filter(
    ({ idx, kind, recipient_id }) =>
      kind === 'Send' && recipient_id === work.recipientId && !work.known.includes(`${idx}`),
  )
  return (
    own.find(({ status }) => status === 'Settled') ?? own.find(({ status }) => status !== 'Failed') ?? own[0]
  )
}

/** Undefined where the node knows nothing of it. */
async function lookUp(
  rgb: Rgb,
  work: RgbWork,
  { proposal }: ProposalRecord,
): Promise<Outcome | 'pending' | undefined> {
  if ('ticker' in work) {
    const issued = (await ask(rgb, 'listassets', EVERY_ASSET)).nia.find(
      ({ asset_id, ticker, name, issued_supply }) =>
        !work.known.includes(asset_id) &&
        ticker === work.ticker &&
        name === work.name &&
        `${issued_supply}` === work.supply,
    )
    return (
      issued && {
        status: 'confirmed',
        note: `Its asset id is ${issued.asset_id}. The owner names it with \`purser rgb add\`.`,
      }
    )
  }
  // The node broadcasts only once a refresh has found the recipient's consent.
  await ask(rgb, 'refreshtransfers', { asset_id: work.assetId, filter: [], skip_sync: false }).catch(() => {})
  const transfer = await findTransfer(rgb, work)
  if (transfer?.status === 'Failed')
    return { status: 'failed', note: 'The recipient refused it, or did not answer in time.' }
  // No refresh ends one that the recipient never answers. This has the node fail all that have expired.
  const isLate =
    Number(transfer?.expiration_timestamp ?? Number.POSITIVE_INFINITY) * 1000 < rgb.wallet.clock.now()
  if (transfer?.status === 'WaitingCounterparty' && isLate)
    await ask(rgb, 'failtransfers', { batch_transfer_idx: null, no_asset_only: false, skip_sync: false })
  if (transfer?.status !== 'Settled') return transfer && 'pending'
  const { transactions } = await ask(rgb, 'listtransactions', { skip_sync: true })
  const fee = transactions.find(({ txid }) => txid === transfer.txid)?.fee
  const feePaid =
    fee === undefined
      ? proposal.action.fee
      : { symbol: 'BTC', amount: formatAmount(fromBaseUnits(fee + BigInt(work.along), rgb.chain.coin)) }
  return { status: 'confirmed', txHash: transfer.txid ?? undefined, feePaid }
}

export async function openRail(rgb: Rgb): Promise<Rail> {
  const { clock } = rgb.wallet
  const released = await openReleased(rgb.wallet, rgb.chain, RAIL, async (record) => {
    const work = v.parse(RgbWork, record.work)
    if ('ticker' in work || work.node !== rgb.chain.rpc[0]) return false
    const { status = 'Failed' } = (await findTransfer(rgb, work)) ?? {}
    // A later proposal for the same invoice has counted it.
    return status !== 'Failed' && !(await isRecorded(rgb, work.recipientId))
  })
  const lookForReceipts = openReceipts(rgb)
  /** `since` is on the steady clock. `refusal` is the node's own, after which it does nothing more. */
  const waits = new WeakMap<ProposalRecord, { since: number; refusal?: string }>()

  async function sight(record: ProposalRecord): Promise<Sighting[]> {
    const work = v.parse(RgbWork, record.work)
    if (record.work && unsent.has(record.work)) return []
    if (work.node !== rgb.chain.rpc[0])
      throw new PurserError('node_wrong', `It was sent to ${work.node}. Connect that node again.`, '')
    const { since, refusal } = waits.get(record) ?? { since: clock.elapsed() }
    if (!waits.has(record)) waits.set(record, { since })
    const hasExpired = 'ticker' in work || clock.now() / 1000 > (work.expiry ?? 0) + SKEW_SECONDS
    const isOver = refusal !== undefined || (hasExpired && clock.elapsed() - since > ARRIVAL_MS)
    const found = await lookUp(rgb, work, record)
    if (found === 'pending' || (!found && !isOver)) return []
    const outcome: Outcome = found ?? {
      status: 'failed',
      note: refusal ?? 'The RGB node never got the request.',
    }
    function stage(): void {
      if (outcome.status === 'failed' && 'recipientId' in work) released.watch(record, work.recipientId)
    }
    const conclude = async () => ({ outcome, blockTimeMs: timeWithoutBlocks(rgb.wallet), stage })
    return [{ record, state: 'decided', conclude }]
  }

  return {
    ...rgb.comparison.rail,
    name: RAIL,
    firstLookMs: 200,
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
    reopen: async (record) => () => released.reopen(record),
    async send(record) {
      const send = record.work && unsent.get(record.work)
      if (!record.work || !send) return undefined
      unsent.delete(record.work)
      const refusal = await send().then(
        () => undefined,
        (error) => (isDeclined(error) ? messageOf(error) : undefined),
      )
      waits.set(record, { since: clock.elapsed(), refusal })
      return undefined
    },
    async reprice({ proposal }) {
      const message = `${proposal.id} is with the RGB node, so it can be neither sped up nor cancelled.`
      throw new PurserError('not_replaceable', message, 'Wait until it has ended.')
    },
  }
}
