import { lstatSync } from 'node:fs'
import { createConnection } from 'node:net'
import type { Duplex } from 'node:stream'
import { isPaired } from '../features/pairing/paired.ts'
import type { Home } from '../home/home.ts'

/** A connection to the home's daemon, or undefined where none listens. One that is elsewhere throws instead. */
export function connectSocket(home: Home): Promise<Duplex | undefined> {
  const { remote } = home
  if (remote) return import('./remote.ts').then(({ connectRemote }) => connectRemote(remote, home.token))
  if (isPaired(home))
    return import('../features/pairing/connection.ts').then(({ connectToServer }) => connectToServer(home))
  // A long home has its socket in /tmp, where another user could have put one first.
  const owner =
    process.getuid && !home.socket.startsWith(home.dir)
      ? lstatSync(home.socket, { throwIfNoEntry: false })?.uid
      : undefined
  if (owner !== undefined && owner !== process.getuid?.()) return Promise.resolve(undefined)
  return new Promise((resolve) => {
    const socket = createConnection(home.socket, () => resolve(socket))
    socket.once('error', () => resolve(undefined))
  })
}

/** Connects, and first starts the daemon, locked, if it is not running. */
export async function ensureSocket(home: Home): Promise<Duplex> {
  const socket = await connectSocket(home)
  if (socket) return socket
  const { awaitSocket, spawnDaemon } = await import('./launch.ts')
  return awaitSocket(home, spawnDaemon(home), () => connectSocket(home))
}
