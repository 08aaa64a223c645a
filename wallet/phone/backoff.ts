import { RelayError } from '../../shared/phone/transport.ts'

const FIRST_RETRY_MS = 250
const LAST_RETRY_MS = 30_000

export interface Backoff {
  wait(error: unknown): Promise<void>
  /** Ends the wait that is under way. */
  skip(): void
  reset(): void
}

export function backoff(): Backoff {
  let ms = 0
  let skip = (): void => {}
  return {
    skip: () => skip(),
    reset() {
      ms = 0
    },
    wait(error) {
      ms = Math.min(Math.max(FIRST_RETRY_MS, ms * 2), LAST_RETRY_MS)
      const asked = (error instanceof RelayError && error.retryAfterMs) || 0
      return new Promise((resolve) => {
        skip = resolve
        setTimeout(resolve, Math.max(ms, asked))
      })
    },
  }
}
