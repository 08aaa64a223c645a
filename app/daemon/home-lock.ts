import { closeSync, mkdirSync, openSync } from 'node:fs'
import { tryLock } from 'fs-native-extensions'
import { PurserError } from '../../shared/errors.ts'
import { openLink } from '../../shared/messages/link.ts'
import { sleep } from '../../shared/time.ts'
import type { Home } from '../home/home.ts'
import { connectSocket } from './socket.ts'

const PATIENCE_MS = 10_000

/**
 * Takes the place of the home's one daemon, and returns what gives it up. Returns nothing if another
 * holds it, unless told to replace that one. Clients start daemons too, so a replacement may have to ask more than once.
 */
export async function lockHome(home: Home, replace: boolean): Promise<(() => void) | undefined> {
  mkdirSync(home.dir, { recursive: true, mode: 0o700 })
  const fd = openSync(home.lock, 'a', 0o600)
  for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt; await sleep(20)) {
    if (tryLock(fd)) return () => closeSync(fd)
    const socket = await connectSocket(home)
    if (socket && !replace) return undefined
    if (socket) openLink(socket).notify('purser/stop')
    socket?.end()
  }
  throw new PurserError(
    'home_in_use',
    `Another process holds ${home.lock} and does not stop.`,
    'End that process.',
  )
}
