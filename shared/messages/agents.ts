import * as v from 'valibot'
import { DEFAULT_AGENT, OWNER } from '../money/proposal.ts'
import { Task } from '../policy/task.ts'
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
  ...v.pick(Task, ['budget', 'tools']).entries,
  /** When its time is up, by the machine's clock and by blocks. */
  endsAt: v.optional(v.number()),
  endsAtBlockTime: v.optional(v.number()),
  /** Set once the isolate has seen its time pass, so that no clock brings it back. */
  ended: v.optional(v.boolean()),
  revokedAt: v.optional(v.number()),
  /** Set after a restore or a rollback, until the owner reinstates it. */
  suspended: v.optional(v.boolean()),
})
export type Agent = v.InferOutput<typeof Agent>

export function stateOfAgent(agent: Agent, now: number): 'active' | 'revoked' | 'ended' | 'suspended' {
  const { revokedAt, ended, endsAt = Number.POSITIVE_INFINITY, suspended } = agent
  if (revokedAt !== undefined) return 'revoked'
  if (ended || now >= endsAt) return 'ended'
  return suspended ? 'suspended' : 'active'
}
