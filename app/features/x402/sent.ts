// The payment headers whose answers have not come. A seller may know its buyer by a value in the terms that
// the header echoes, and gives new terms each time, so a repeat must send the very same header.
import { join } from 'node:path'
import * as v from 'valibot'
import { messageOf } from '../../../shared/errors.ts'
import { DAY } from '../../../shared/time.ts'
import type { Host } from '../../daemon/feature.ts'
import { lazy } from '../../daemon/lazy.ts'
import { LIMITS, openKeptAnswers } from './kept.ts'

const Sent = v.object({ header: v.record(v.string(), v.string()) })

export interface SentPayments {
  /** The header that was first sent for this payment, or else `fresh`, which is then kept. */
  headerFor(id: string, fresh: Record<string, string>): Promise<Record<string, string>>
  forget(id: string): Promise<void>
}

export function openSentPayments(host: Host): SentPayments {
  const log = (error: unknown): void => host.log(`Sent x402 payments: ${messageOf(error)}`)
  const store = lazy(join(host.home.dir, 'x402-sent'), async (folder) =>
    // Every purchase waits for this write. Unsynced, it outlives all but a power cut.
    openKeptAnswers(folder, Sent, log, { ...LIMITS, safeMs: 0, fsync: false }),
  )
  return {
    async headerFor(id, fresh) {
      // The authorization is the same either way, so a disk that fails does not stop the purchase.
      try {
        const sent = await store.open()
        const earlier = await sent.find(id)
        if (earlier) return earlier.header
        await sent.makeRoom()
        await sent.keep(id, { header: fresh, body: Buffer.alloc(0) }, Date.now() + DAY)
      } catch (error) {
        log(error)
      }
      return fresh
    },
    forget: async (id) => (await store.open()).drop(id),
  }
}
