import type { Duplex } from 'node:stream'
import { isPaired } from '../features/pairing/paired.ts'
import type { Home } from '../home/home.ts'
import { readTokenFile } from '../home/token.ts'
import { connectLocal } from './connect-local.ts'

/** A connection to the home's daemon, or undefined where none listens. One that is elsewhere throws instead. */
export function connectSocket(home: Home): Promise<Duplex | undefined> {
  const { remote } = home
  // The token is read anew at each connection.
  if (remote)
    return import('./remote.ts').then(({ connectRemote }) => connectRemote(remote, readTokenFile(home.token)))
  if (isPaired(home))
    return import('../features/pairing/connection.ts').then(({ connectToServer }) => connectToServer(home))
  return connectLocal(home)
}

/** Connects, and first starts the daemon, locked, if it is not running. */
export async function ensureSocket(home: Home): Promise<Duplex> {
  const socket = await connectSocket(home)
  if (socket) return socket
  const { awaitSocket, spawnDaemon } = await import('./launch.ts')
  return awaitSocket(home, spawnDaemon(home), () => connectSocket(home))
}
