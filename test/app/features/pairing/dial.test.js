import test from 'brittle'
import crypto from 'hypercore-crypto'
import HyperDHT from 'hyperdht'
import { dial } from '../../../../app/features/pairing/dial.ts'
import { dhtOptions } from '../../../../shared/config/swarm.ts'
import { startDht } from '../../../support/dht.js'

test('a connection that opens but carries nothing is dialled again', async (t) => {
  const { bootstrap } = await startDht(t)
  const [near, far] = [1, 2].map(() => new HyperDHT(dhtOptions(bootstrap)))
  t.teardown(() => Promise.all([near.destroy(), far.destroy()]), { order: -1 })
  const server = far.createServer((stream) => stream.on('error', () => {}).pipe(stream))
  await server.listen()

  // The first connection's packets name a stream that the far end does not have.
  let made = 0
  const createRawStream = near.createRawStream.bind(near)
  near.createRawStream = (options) => {
    const raw = createRawStream(options)
    const connect = raw.connect.bind(raw)
    if (made++ === 0) raw.connect = (socket, id, ...address) => connect(socket, (id ^ 1) >>> 0, ...address)
    return raw
  }

  const stream = await dial(near, server.publicKey.toString('hex'), crypto.keyPair())
  const echo = new Promise((resolve) => stream.once('data', resolve))
  stream.write('hello')
  t.is(String(await echo), 'hello')
  t.ok(made >= 2)
  stream.destroy()
})
