import * as v from 'valibot'
import type { Work } from '../../core/record.ts'

export const RAIL = 'rgb'

/** How long the recipient has to consent. */
export const CONSENT_SECONDS = 3600

/**
 * `known` are the transfers' numbers, or the asset ids, that the node had before. `along` is in satoshis.
 * `wasTaken` is set once the node has accepted or listed the request.
 * `expiry` is the time in seconds past which the node no longer carries the request out.
 */
export const RgbWork = v.intersect([
  v.object({ node: v.string(), known: v.array(v.string()), wasTaken: v.optional(v.boolean()) }),
  v.union([
    v.object({
      assetId: v.string(),
      recipientId: v.string(),
      units: v.optional(v.string()),
      along: v.string(),
      expiry: v.optional(v.number()),
    }),
    v.object({ ticker: v.string(), name: v.string(), supply: v.string() }),
  ]),
])
export type RgbWork = v.InferOutput<typeof RgbWork>
export type IssueWork = Extract<RgbWork, { ticker: string }>
export type TransferWork = Extract<RgbWork, { assetId: string }>

/** The requests that this run has yet to send. After a restart none is left, since one may have gone out. */
export const unsent = new WeakMap<Work, () => Promise<unknown>>()
