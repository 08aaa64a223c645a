import { PurserError } from '../errors.ts'

/** A token bucket: the returned function throws once `what` comes faster than `perSecond`, after a burst. */
export function rateLimit(what: string, perSecond: number, burst: number, elapsed: () => number): () => void {
  let tokens = burst
  let filledAt = elapsed()
  return () => {
    const now = elapsed()
    tokens = Math.min(burst, tokens + ((now - filledAt) * perSecond) / 1000)
    filledAt = now
    if (tokens < 1) {
      throw new PurserError(
        'rate_limited',
        `There are more than ${perSecond} ${what} a second.`,
        'Slow down.',
      )
    }
    tokens -= 1
  }
}
