import type { ChildProcess } from 'node:child_process'
import { hasCode } from '../../shared/errors.ts'
import { caller } from '../../shared/messages/api.ts'
import { openLink } from '../../shared/messages/link.ts'
import { secretApi, type Unlocked } from '../../shared/messages/secret-api.ts'
import { pipeOf } from '../daemon/isolate.ts'
import { awaitSocket, notStarted, spawnDaemon } from '../daemon/launch.ts'
import { connectSocket } from '../daemon/socket.ts'
import { isPaired } from '../features/pairing/paired.ts'
import type { Home } from '../home/home.ts'
import type { OwnerKeys } from './keys.ts'

export interface UnlockOptions {
  /** Locks again after this long. */
  seconds?: number
  /** Keeps the daemon as a child of this process. */
  foreground?: boolean
  /** Opens the wallet for the owner's actions alone. */
  ownerOnly?: boolean
}

/**
 * Anything could be listening on the socket, so no secret goes there. The daemon is started afresh, and
 * the key reaches its isolate on an inherited pipe. What the owner is shown comes back the same way.
 */
export async function unlock(
  home: Home,
  keys: OwnerKeys,
  { foreground, ...unlocking }: UnlockOptions = {},
): Promise<{ unlocked: Unlocked; daemon?: ChildProcess }> {
  if (isPaired(home)) {
    const { unlockFromDevice } = await import('../features/pairing/unlock.ts')
    return { unlocked: await unlockFromDevice(home, keys.credentials, unlocking) }
  }
  const daemon = spawnDaemon(home, { ownerPipe: true, foreground })
  const link = openLink(pipeOf(daemon, 3))
  const unlocked = await caller(secretApi, link.request)('unlock', {
    vaultKey: keys.credentials.vaultKey,
    ...unlocking,
  })
    .catch((error) => Promise.reject(hasCode(error, 'connection_lost') ? notStarted(home) : error))
    .finally(link.close)
  const socket = await awaitSocket(home, daemon, () => connectSocket(home))
  socket.destroy()
  return { unlocked, daemon }
}
