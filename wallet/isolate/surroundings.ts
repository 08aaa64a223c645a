import type { Entry } from '../../shared/messages/ledger.ts'
import type { Clock } from '../core/clock.ts'

/** What the isolate's process gives to the wallet. */
export interface Surroundings {
  home: string
  clock: Clock
  announce(entry: Entry): void
  /** Tells the daemon that this process takes no more work, and is about to end. */
  ending(): void
  log(message: string): void
  /** Ends the process, and so locks the wallet. */
  exit(error?: unknown): void
}
