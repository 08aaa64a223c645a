import type { Sealed } from '../shared/config/sealed.ts'
import { wallet } from './calls.ts'
import { live, onEvent, RECONNECTED } from './live.ts'

/** The screen that is in view reads first. */
const READ_AHEAD_AFTER_MS = 300

/** A policy with thousands of recipients is megabytes, so the screens share one reading of each version. */
let reading: Promise<{ sealed?: Sealed }> | undefined

/** The policy and the settings that are in force. */
export async function readSealed(): Promise<{ sealed?: Sealed }> {
  const earlier = reading
  const known = await earlier?.catch(() => undefined)
  if (known?.sealed && known.sealed.version === live.status?.policyVersion) return known
  if (!reading || reading === earlier) reading = wallet('sealed', {})
  return reading
}

/** Reads each version before a screen needs it. A failure shows when one does. */
export function keepSealedAtHand(): void {
  onEvent(({ type }) => {
    if (type !== RECONNECTED && !type.startsWith('policy.')) return
    // An event comes before the status that names the new version.
    reading = undefined
    setTimeout(() => readSealed().catch(() => {}), READ_AHEAD_AFTER_MS)
  })
}
