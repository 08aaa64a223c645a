import { connectDaemon, ensureDaemon, stopDaemon } from '../daemon/client.ts'
import type { Home } from '../home/home.ts'
import type { Owner } from './actions.ts'
import type { OwnerKeys } from './keys.ts'
import { unlock } from './unlock.ts'

/**
 * Runs the owner's work on an open wallet. A locked one is opened for the owner alone, with agents still
 * shut out, and is left as it was found: locked, or not running.
 */
export async function asOwner<T>(
  home: Home,
  keys: OwnerKeys,
  work: (owner: Owner) => Promise<T>,
): Promise<T> {
  const { signing } = keys
  const found = await connectDaemon(home)
  try {
    if (found && !(await found.wallet('state', {})).locked) return await work({ daemon: found, signing })
  } finally {
    found?.link.close()
  }

  await unlock(home, keys, { ownerOnly: true })
  const daemon = await ensureDaemon(home)
  try {
    return await work({ daemon, signing })
  } finally {
    await (found ? daemon.wallet('lock', {}) : stopDaemon(home)).finally(daemon.link.close)
  }
}

/**
 * The wallet records a new passphrase when it is next opened, so this opens it for a moment. Where that
 * fails the passphrase is set all the same, and the next unlock records it or says what is wrong.
 */
export const recordNewPassphrase = (home: Home, keys: OwnerKeys): Promise<void> =>
  asOwner(home, keys, async () => {}).catch(() => {})
