import { proposalFor } from '../../core/repeats.ts'
import { onceFor, type Rgb, transfersOf } from './node.ts'

/** Whether the journal has a payment to this recipient. */
export async function isRecorded({ wallet }: Rgb, recipientId: string): Promise<boolean> {
  const status = (await proposalFor(wallet, onceFor(recipientId)))?.status
  return status === 'submitted' || status === 'confirmed'
}

/** The recipients of the named assets' transfers that the journal lacks, newest first. */
export async function listUnknown(rgb: Rgb, since: number): Promise<string[]> {
  const lists = await Promise.all(rgb.chain.tokens.map(({ address = '' }) => transfersOf(rgb, address)))
  const recipients = lists
    .flat()
    .filter(({ kind, status, created_at }) => kind === 'Send' && status !== 'Failed' && created_at >= since)
    .sort((a, b) => Number(b.idx - a.idx))
    .flatMap(({ recipient_id }) => recipient_id ?? [])
  const known = await Promise.all(recipients.map((each) => isRecorded(rgb, each)))
  return recipients.filter((_, at) => !known[at])
}
