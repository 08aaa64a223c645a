import { PurserError } from '../../shared/errors.ts'
import { DAY } from '../../shared/time.ts'
import type { Clock } from './clock.ts'

/** For all agents together. With the stores' own overhead, that is under 1 GB on disk. */
const BYTES_A_DAY = 300e6
const BYTES_AT_ONCE = 24e6
/** More than the owner can add. Any further names share one quota. */
const MAX_AGENTS = 300

/** Bounds the disk that an agent can fill for free: with refusals, questions and unused authorizations. */
export interface Quotas {
  charge(agent: string, bytes: number): void
  /** Throws while the agent has used up its share. */
  admit(agent: string): void
}

export function createQuotas(clock: Clock): Quotas {
  const buckets = new Map<string, { bytes: number; at: number }>()

  /** Each agent that has used any gets an equal share. */
  function bucketOf(agent: string): { bytes: number } {
    const name = buckets.has(agent) || buckets.size < MAX_AGENTS ? agent : ''
    const now = clock.elapsed()
    const bucket = buckets.get(name) ?? { bytes: BYTES_AT_ONCE, at: now }
    const { size } = buckets.set(name, bucket)
    bucket.bytes = Math.min(
      BYTES_AT_ONCE / size,
      bucket.bytes + ((now - bucket.at) * BYTES_A_DAY) / DAY / size,
    )
    bucket.at = now
    return bucket
  }

  return {
    charge(agent, bytes) {
      bucketOf(agent).bytes -= bytes
    },
    admit(agent) {
      if (!buckets.has(agent) && buckets.size < MAX_AGENTS) return
      if (bucketOf(agent).bytes > 0) return
      const message =
        'Too many proposals of this agent were refused or asked about, so this one was not recorded.'
      throw new PurserError('rate_limited', message, 'Slow down, and try simulate_proposal first.')
    },
  }
}
