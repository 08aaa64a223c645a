import { messageOf } from '../../../shared/errors.ts'
import type { Progress } from './deliveries.ts'
import type { Answer, Incoming } from './exchange.ts'
import type { Outcome } from './outcome.ts'

const MAX_ANSWER_BYTES = 64 * 1024 * 1024

/** Reads a body to its end or its failure, and meanwhile shows what there is. */
export async function download(
  { status, headers, read }: Incoming,
  { show }: Progress,
  outcomeOf: (answer: Answer) => Outcome,
): Promise<{ outcome: Outcome; failure?: unknown }> {
  const chunks: Buffer[] = []
  const soFar = (): Outcome => outcomeOf({ status, headers, body: Buffer.concat(chunks) })
  show(() => ({ ...soFar(), cut: true }))
  try {
    await read(chunks, MAX_ANSWER_BYTES)
    return { outcome: soFar() }
  } catch (failure) {
    return {
      outcome: { ...soFar(), cut: true, note: `${messageOf(failure)} Only its start is here.` },
      failure,
    }
  }
}
