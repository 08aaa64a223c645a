import type { Time } from './clock.ts'

/** Runs a job again and again, never two at once. The job returns how long to wait before the next run. */
export interface Poller {
  /** Brings the next run forward, to at most this many milliseconds from now. */
  wake(withinMs: number): void
  stop(): void
}

const AFTER_FAILURE_MS = 2000

export function createPoller(
  job: () => Promise<number>,
  { elapsed, after }: Time,
  onError: (error: unknown) => void,
): Poller {
  let callOff: (() => void) | undefined
  let dueAt = Number.POSITIVE_INFINITY
  let state: 'idle' | 'running' | 'stopped' = 'idle'
  let failures = 0

  function wake(withinMs: number): void {
    const at = elapsed() + withinMs
    if (state === 'stopped' || (callOff && at >= dueAt)) return
    dueAt = Math.min(dueAt, at)
    callOff?.()
    if (state === 'idle') callOff = after(Math.max(0, dueAt - elapsed()), run)
  }

  async function run(): Promise<void> {
    state = 'running'
    callOff = undefined
    dueAt = Number.POSITIVE_INFINITY
    let pause: number
    try {
      pause = await job()
      failures = 0
    } catch (error) {
      // One line for each outage, and not for each try.
      if (failures++ === 0) onError(error)
      pause = AFTER_FAILURE_MS * Math.min(failures, 15)
    }
    if (state === 'running') state = 'idle'
    wake(pause)
  }

  return {
    wake,
    stop() {
      state = 'stopped'
      callOff?.()
    },
  }
}
