import { Duplex } from 'node:stream'
import HyperDHT, { type SecretStream } from 'hyperdht'
import { type Bootstrap, dhtOptions } from '../../../shared/config/swarm.ts'
import { PurserError } from '../../../shared/errors.ts'
import { writeInFrames } from '../../../shared/messages/relay.ts'
import { sleep } from '../../../shared/time.ts'
import type { Home } from '../../home/home.ts'
import { keyPairOf, readDeviceFile } from './device.ts'
import { dial } from './dial.ts'

/** Long enough for a command's next connection, and too short to notice when it ends. */
const LINGER_MS = 50

const nodes = new Map<string, { dht: HyperDHT; users: number }>()

/** Joining the DHT takes seconds, so the connections of one process share a node. */
function borrowDht(bootstrap: Bootstrap): { dht: HyperDHT; release(): void } {
  const id = String(bootstrap)
  const node = nodes.get(id) ?? { dht: new HyperDHT(dhtOptions(bootstrap)), users: 0 }
  nodes.set(id, node)
  node.users += 1
  async function release(): Promise<void> {
    await sleep(LINGER_MS)
    node.users -= 1
    if (node.users > 0) return
    nodes.delete(id)
    await node.dht.destroy()
  }
  return { dht: node.dht, release }
}

function asNodeStream(stream: SecretStream): Duplex {
  const duplex = new Duplex({
    read() {},
    write(chunk, _encoding, done) {
      writeInFrames(stream, chunk)
      done()
    },
    destroy(error, done) {
      stream.destroy()
      done(error)
    },
  })
  stream.on('data', (chunk) => duplex.push(chunk))
  stream.on('end', () => duplex.destroy()).on('close', () => duplex.destroy())
  return duplex
}

/** A paired device's connection to its server's daemon. It carries what the local socket does. */
export async function connectToServer(home: Home): Promise<Duplex> {
  const { hostKey, linkSeed, bootstrap } = readDeviceFile(home)
  const { dht, release } = borrowDht(bootstrap)
  try {
    return asNodeStream((await dial(dht, hostKey, keyPairOf(linkSeed))).on('close', release))
  } catch (cause) {
    release()
    throw new PurserError(
      'unreachable',
      'The paired server does not answer.',
      'Check there that Purser runs, and that `purser devices` still lists this device. If not, join again with a new invite, or run `purser pair --forget` here.',
      cause,
    )
  }
}
