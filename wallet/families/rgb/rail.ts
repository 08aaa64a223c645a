// A request to the node is not safe to repeat. So each is sent once, and its outcome is looked up.

import * as v from 'valibot'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import { formatAmount, fromBaseUnits } from '../../../shared/money/amount.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Outcome, Rail, Sighting } from '../../core/rail.ts'
import type { ProposalRecord, Work } from '../../core/record.ts'
import { noteUnknown, timeWithoutBlocks } from '../nodes.ts'
import { ask, EVERY_ASSET, type Rgb, transfersOf } from './node.ts'
import { openReceipts } from './receipts.ts'
import { proveTime } from './time.ts'

export const RAIL = 'rgb'

/** The node serves one request at a time, so by then its lists show any that has reached it. */
const ARRIVAL_MS = 3 * MINUTE

/** `known` are the transfers' numbers, or the asset ids, that the node had before. `along` is in satoshis. */
const RgbWork = v.intersect([
  v.object({ node: v.string(), known: v.array(v.string()) }),
  v.union([
    v.object({ assetId: v.string(), recipientId: v.string(), along: v.string() }),
    v.object({ ticker: v.string(), name: v.string(), supply: v.string() }),
  ]),
])
export type RgbWork = v.InferOutput<typeof RgbWork>

/** The requests that this run has yet to send. After a restart none is left, since one may have gone out. */
export const unsent = new WeakMap<Work, () => Promise<unknown>>()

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
  const transfer = (await transfersOf(rgb, work.assetId)).find(
    ({ idx, kind, recipient_id }) =>
      kind === 'Send' && recipient_id === work.recipientId && !work.known.includes(`${idx}`),
  )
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

export function openRail(rgb: Rgb): Rail {
  const { clock } = rgb.wallet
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
    const isOver = refusal !== undefined || clock.elapsed() - since > ARRIVAL_MS
    const found = await lookUp(rgb, work, record)
    if (found === 'pending' || (!found && !isOver)) return []
    const outcome: Outcome = found ?? {
      status: 'failed',
      note: refusal ?? 'The RGB node never got the request.',
    }
    return [
      {
        record,
        state: 'decided',
        conclude: async () => ({ outcome, blockTimeMs: timeWithoutBlocks(rgb.wallet) }),
      },
    ]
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
    check: async (anchors) => [...anchors.keys()].map((id) => ({ id, state: 'final' })),
    async send(record) {
      const send = record.work && unsent.get(record.work)
      if (!record.work || !send) return undefined
      unsent.delete(record.work)
      const refusal = await send().then(
        () => undefined,
        (error) => (hasCode(error, 'node_refused') ? messageOf(error) : undefined),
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
