import Pipe from 'bare-pipe'
import crypto from 'hypercore-crypto'
import type { SecretStream, Server } from 'hyperdht'
import { PurserError } from '../../../shared/errors.ts'
import { dispatcher } from '../../../shared/messages/api.ts'
import { type Handler, type Link, openLink } from '../../../shared/messages/link.ts'
import { linkOver, relayApi } from '../../../shared/messages/relay.ts'
import type { OpenPart } from '../part.ts'

const MAX_CONNECTIONS_PER_DEVICE = 32

const passTo =
  (link: () => Link): Handler =>
  (method, params, id) => {
    // Nothing could start the daemon again from the other end.
    if (method === 'purser/stop') {
      throw new PurserError('not_over_link', 'A device cannot stop the server.', 'Use `purser lock`.')
    }
    return id === undefined ? link().notify(method, params) : link().request(method, params)
  }

/** Makes a device one more client of the daemon's socket, with no more rights than any other. */
function relay(stream: SecretStream, socket: string): void {
  const device: Link = linkOver(
    stream,
    passTo(() => daemon),
  )
  const daemon: Link = openLink(
    new Pipe(socket),
    passTo(() => device),
  )
  device.closed.then(daemon.close)
  daemon.closed.then(device.close)
}

export const openDeviceLink: OpenPart = ({ dht }) => {
  const connections = new Set<SecretStream>()
  let admitted = new Set<string>()
  let listening: { seed: string; server: Promise<Server> } | undefined
  const isAdmitted = (key: Buffer): boolean => admitted.has(key.toString('hex'))

  async function listen(seed: string, socket: string): Promise<Server> {
    const server = dht.createServer({ firewall: (key) => !isAdmitted(key) }, (stream) => {
      const key = stream.remotePublicKey
      const own = [...connections].filter(({ remotePublicKey }) => remotePublicKey.equals(key))
      connections.add(stream)
      stream.on('close', () => connections.delete(stream))
      relay(stream, socket)
      // A device may have been revoked during its handshake.
      if (!isAdmitted(key) || own.length >= MAX_CONNECTIONS_PER_DEVICE) stream.destroy()
    })
    await server.listen(crypto.keyPair(Buffer.from(seed, 'hex')))
    return server
  }

  const dispatch = dispatcher(relayApi, {
    async 'devices/admit'({ seed, socket, linkKeys }) {
      admitted = new Set(linkKeys)
      for (const stream of connections) if (!isAdmitted(stream.remotePublicKey)) stream.destroy()
      if (listening?.seed !== seed) {
        listening?.server.then((server) => server.close())
        listening = { seed, server: listen(seed, socket) }
      }
      await listening.server
      return {}
    },
  })

  return {
    handle: (method, params) => dispatch(method, params),
    async close() {
      admitted.clear()
      for (const stream of connections) stream.destroy()
      await (await listening?.server)?.close()
    },
  }
}
