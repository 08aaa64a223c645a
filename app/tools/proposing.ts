import * as v from 'valibot'
import { splitBitcoinUri } from '../../shared/families/bitcoin/network.ts'
import { readEvmRecipient } from '../../shared/families/evm/recipient.ts'
import type { Submission } from '../../shared/messages/wallet-api.ts'
import { Proposal, Status } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import { messageFor } from '../../shared/wording/proposal.ts'
import { nextEvent } from '../daemon/events.ts'
import type { Host, Tracer } from '../daemon/feature.ts'

/** A proposal without the excerpts of untrusted content that were traced for the owner. */
export const ProposalResult = v.object({
  ...v.omit(Proposal, ['evidence', 'payments']).entries,
  /** What the status does not say: that nothing new was done, what is waited for, or what would help. */
  message: v.optional(v.string()),
})
export type ProposalResult = v.InferOutput<typeof ProposalResult>

/** Where a result may be a batch, whose payments are proposals too. */
export const BatchResult = v.object({
  ...ProposalResult.entries,
  payments: v.optional(v.array(v.looseObject({ id: v.string(), status: Status }))),
})

export function forAgent({ evidence: _, ...proposal }: Proposal): ProposalResult {
  // A deal's reason is its listing's title: a stranger's words, which only the marketplace's tools trace.
  if (proposal.action.type === 'deal') delete proposal.reason
  if (proposal.payments) proposal.payments = proposal.payments.map(({ evidence: _, ...payment }) => payment)
  const message = messageFor(proposal)
  return message === undefined ? proposal : { message, ...proposal }
}

/** Adds the gate's report on where the request's values came from. */
export async function traced(tracer: Tracer, submission: Omit<Submission, 'evidence'>): Promise<Submission> {
  return { ...submission, evidence: await tracer.trace(valuesOf(submission.request)) }
}

/** What is paid is the address, however it was wrapped. A URI that cannot be read is refused by the wallet. */
function unwrapped(to: string): string {
  try {
    return splitBitcoinUri(to)?.address ?? readEvmRecipient(to).target
  } catch {
    return to
  }
}

function valuesOf(request: Request): Record<string, string> {
  const fields: Record<string, unknown> =
    request.type === 'payment' ? { ...request, to: unwrapped(request.to) } : request
  return Object.fromEntries(
    ['to', 'amount'].flatMap((name) => (typeof fields[name] === 'string' ? [[name, fields[name]]] : [])),
  )
}

/** How every tool proposes. */
export async function propose(
  host: Host,
  tracer: Tracer,
  submission: Omit<Submission, 'evidence'>,
): Promise<ProposalResult> {
  return forAgent(await host.wallet('propose', await traced(tracer, submission)))
}

/** The proposal once it has ended, or as it stands when the time is up. */
export async function awaitOutcome(
  host: Host,
  id: string,
  ms: number,
  signal: AbortSignal,
): Promise<ProposalResult> {
  const ended = (status: unknown): boolean => ['confirmed', 'failed', 'rejected'].includes(String(status))
  const endsAt = performance.now() + ms
  const early = new AbortController()
  const done = AbortSignal.any([signal, early.signal])
  const isEnding: Parameters<typeof nextEvent>[1] = ({ data }) =>
    (data?.id === id || data?.batch === id) && ended(data.status)
  try {
    // A batch has an ending for each of its payments.
    for (;;) {
      const left = endsAt - performance.now()
      // Listening starts before the look, so an outcome between the two is not missed.
      const end = nextEvent(host.events, isEnding, Math.max(0, left), done)
      const now = await host.wallet('proposal', { id })
      if (left < 1 || ended(now.status) || signal.aborted) return forAgent(now)
      await end
    }
  } finally {
    early.abort()
  }
}
