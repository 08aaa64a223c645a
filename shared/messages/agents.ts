import * as v from 'valibot'
import { DEFAULT_AGENT, OWNER } from '../money/proposal.ts'
import { hex } from '../schema.ts'

/** The name under which strategies act. */
export const AUTOPILOT = 'autopilot'

export const AgentName = v.pipe(
  v.string(),
  v.trim(),
  v.toLowerCase(),
  v.regex(/^[a-z0-9][a-z0-9_-]{0,31}$/, 'A name has up to 32 letters, digits, "-" and "_"'),
  v.notValues([OWNER, DEFAULT_AGENT, AUTOPILOT], (issue) => `The name ${issue.received} is built in`),
)

/** An agent that the owner added. Only the digest of its token is kept. */
export const Agent = v.object({
  name: v.string(),
  tokenDigest: hex(32),
  addedAt: v.number(),
  revokedAt: v.optional(v.number()),
  /** Set after a restore or a rollback, until the owner reinstates it. */
  suspended: v.optional(v.boolean()),
})
export type Agent = v.InferOutput<typeof Agent>
