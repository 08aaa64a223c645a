import os from 'bare-os'

const CHECK_EVERY_MS = 2000
const SLACK_BYTES = 4 * 1024 * 1024

/** V8's own, present under `bare --expose-gc`. */
declare const gc: ((options: { type: 'major'; flavor: 'last-resort' }) => void) | undefined

/**
 * Bare has no idle collector, so its heap stays at its peak, about 40 MB above what is in use.
 * This shrinks it in a quiet moment. Call the returned function on each request.
 */
export function returnMemoryWhenIdle(): () => void {
  let quiet = true
  let settled = os.memoryUsage().heapTotal
  setInterval(() => {
    if (quiet && typeof gc === 'function' && os.memoryUsage().heapTotal > settled + SLACK_BYTES) {
      gc({ type: 'major', flavor: 'last-resort' })
      settled = os.memoryUsage().heapTotal
    }
    quiet = true
  }, CHECK_EVERY_MS)
  return () => {
    quiet = false
  }
}
