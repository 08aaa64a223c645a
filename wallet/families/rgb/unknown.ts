// Which of the node's transfers the journal counts. One invoice can have several, since a failed one may be
// tried again, so each proposal owns the transfer that ended it.
import * as v from 'valibot'
import type { ProposalRecord } from '../../core/record.ts'
import { proposalFor } from '../../core/repeats.ts'
import { onceFor, type Rgb, type Transfer, transfersOf } from './node.ts'
import { RgbWork, type TransferWork } from './work.ts'

/** The ids of proposals, by the marks of the transfers to one recipient. */
const Owners = v.record(v.string(), v.string())
type Owners = v.InferOutput<typeof Owners>

/** Another node has the same numbers for other transfers. */
export const markOf = ({ idx, created_at }: Transfer): string => `${idx}/${created_at}`

const ownersKey = (recipientId: string): string => `rgb/owners/${recipientId}`

export const ownersOf = async ({ wallet }: Rgb, recipientId: string): Promise<Owners> =>
  (await wallet.store.get(ownersKey(recipientId), Owners)) ?? {}

/** Call it in a turn. It returns what stages the change, or nothing if another proposal owns the transfer. */
export async function own(
  rgb: Rgb,
  id: string,
  recipientId: string,
  transfer: Transfer,
): Promise<(() => void) | undefined> {
  const owners = await ownersOf(rgb, recipientId)
  if ((owners[markOf(transfer)] ?? id) !== id) return undefined
  return () => rgb.wallet.store.put(ownersKey(recipientId), { ...owners, [markOf(transfer)]: id })
}

export const isLive = ({ kind, status }: Transfer): boolean => kind === 'Send' && status !== 'Failed'

/** Whether a transfer of the work's asset can be what its request made. */
export function couldBe({ recipientId, known, units }: TransferWork, transfer: Transfer): boolean {
  const { idx, kind, recipient_id, requested_assignment } = transfer
  const sent = requested_assignment?.value
  const isOtherAmount = units !== undefined && sent !== undefined && `${sent}` !== units
  return kind === 'Send' && recipient_id === recipientId && !known.includes(`${idx}`) && !isOtherAmount
}

const counts = ({ proposal: { status } }: ProposalRecord): boolean =>
  status === 'submitted' || status === 'confirmed'

/** Among an asset's transfers, those to this recipient that have not failed and that no proposal counts. */
export async function uncounted(
  rgb: Rgb,
  assetId: string,
  recipientId: string,
  transfers: Transfer[],
): Promise<Transfer[]> {
  const { proposals } = rgb.wallet
  const live = transfers.filter((each) => isLive(each) && each.recipient_id === recipientId)
  const [owners, { id } = {}] = await Promise.all([
    ownersOf(rgb, recipientId),
    proposalFor(rgb.wallet, onceFor(recipientId)),
  ])
  // The latest try stands for one transfer even before it owns any.
  const latest = id && !Object.values(owners).includes(id) ? await proposals.find(id) : undefined
  const work = latest && counts(latest) ? v.parse(RgbWork, latest.work) : undefined
  const expected =
    work && 'assetId' in work && work.assetId === assetId
      ? live.findLast((each) => !owners[markOf(each)] && couldBe(work, each))
      : undefined
  const isCounted = await Promise.all(
    live.map(async (each) => {
      const owner = owners[markOf(each)]
      return owner ? counts(await proposals.find(owner)) : each === expected
    }),
  )
  return live.filter((_, at) => !isCounted[at])
}

/** The named assets' transfers that the journal lacks, newest first. */
export async function listUnknown(rgb: Rgb, since: number): Promise<string[]> {
  const lists = rgb.chain.tokens.map(async ({ address = '' }) => {
    const recent = (await transfersOf(rgb, address)).filter(
      (each) => isLive(each) && each.created_at >= since,
    )
    const recipients = [...new Set(recent.flatMap(({ recipient_id }) => recipient_id ?? []))]
    return Promise.all(recipients.map((each) => uncounted(rgb, address, each, recent)))
  })
  return (await Promise.all(lists))
    .flat(2)
    .sort((a, b) => Number(b.idx - a.idx))
    .map(({ idx, recipient_id }) => `transfer ${idx} to ${recipient_id}`)
}
