import { lstatSync } from 'node:fs'
import { createConnection } from 'node:net'
import type { Duplex } from 'node:stream'
import type { Home } from '../home/home.ts'

/** A connection to the home's own socket, or undefined where no daemon of this user listens. */
export function connectLocal(home: Home): Promise<Duplex | undefined> {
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
