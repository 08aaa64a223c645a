import { setTimeout as sleep } from 'node:timers/promises'
import type { Link } from '../../../shared/messages/link.ts'

const CONFIRM_EVERY_MS = 200

/**
 * Returns what reports a result over this link without waiting for the daemon. Each report is kept until
 * the daemon has confirmed it, and goes to `onLost` if the daemon stops or crashes first.
 */
export function sendReadings(link: Link, onLost: (reading: unknown) => void): (reading: unknown) => void {
  const unconfirmed: unknown[] = []

  async function confirm(): Promise<void> {
    while (unconfirmed.length > 0) {
      await sleep(CONFIRM_EVERY_MS, undefined, { ref: false })
      const sent = unconfirmed.length
      await link.request('gate/sync', {})
      unconfirmed.splice(0, sent)
    }
  }

  link.closed.then(() => {
    for (const reading of unconfirmed.splice(0)) onLost(reading)
  })

  return (reading) => {
    link.notify('gate/read', reading)
    if (unconfirmed.push(reading) === 1) confirm().catch(link.close)
  }
}
