// A seller's offers, as the isolate is asked about them.
import type { Params } from '../../../shared/messages/api.ts'
import type { Evidence } from '../../../shared/messages/origin.ts'
import type { X402IsolateApi } from '../../../shared/x402/isolate-api.ts'
import type { Tracer } from '../../daemon/feature.ts'
import { digestOfCall, type Outgoing } from './exchange.ts'
import type { Offer } from './terms.ts'

const RECORDED_URL = 500

export type Traced = Params<X402IsolateApi, 'x402/authorize'>['offers']

export const recordedUrl = ({ origin, pathname }: URL): string => (origin + pathname).slice(0, RECORDED_URL)

/**
 * The recipient comes from the seller's own terms and not from the agent, so it does not matter where else
 * the agent has read it, as in a directory. What it resembles still does.
 */
export function namedBySeller(evidence: Evidence | undefined): Evidence | undefined {
  const to = evidence?.origins.to
  if (!to) return evidence
  return { ...evidence, origins: { ...evidence.origins, to: { label: 'unknown', near: to.near } } }
}

/** `first` is the agent's request, and `url` is where it ended after any redirects. */
export function traceOffers(
  tracer: Tracer,
  offers: Offer[],
  { first, url, maxAmount }: { first: Outgoing; url: URL; maxAmount?: string },
): Promise<Traced> {
  const fetch = { type: 'x402', url: recordedUrl(url), call: digestOfCall(first), maxAmount } as const
  return Promise.all(
    offers.map(async ({ price }) => ({
      request: { ...fetch, ...price },
      evidence: namedBySeller(await tracer.trace({ to: price.to, amount: price.amount })),
    })),
  )
}
