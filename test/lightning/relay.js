// A Nostr relay (NIP-01) that stores only wallets' info events, as relays treat Nostr Wallet Connect.
import { once } from 'node:events'
import { WebSocketServer } from 'ws'

const matches = ({ kinds, authors, '#p': tagged }, { kind, pubkey, tags }) =>
  (kinds?.includes(kind) ?? true) &&
  (authors?.includes(pubkey) ?? true) &&
  (!tagged || tags.some(([name, value]) => name === 'p' && tagged.includes(value)))

/** Set `drops` to `(event) => boolean` to lose events, and `isDown` to refuse connections. */
export async function startRelay() {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, verifyClient: () => !relay.isDown })
  const subscriptions = new Map()
  const infos = new Map()
  const send = (socket, ...message) => socket.send(JSON.stringify(message))

  function publish(event) {
    if (relay.drops?.(event)) return
    if (event.kind === 13194) infos.set(event.pubkey, event)
    for (const [socket, own] of subscriptions)
      for (const [id, filters] of own)
        if (filters.some((filter) => matches(filter, event))) send(socket, 'EVENT', id, event)
  }

  server.on('connection', (socket) => {
    const own = new Map()
    subscriptions.set(socket, own)
    socket.on('error', () => {}).on('close', () => subscriptions.delete(socket))
    socket.on('message', (data) => {
      const [type, subject, ...filters] = JSON.parse(data)
      if (type === 'CLOSE') own.delete(subject)
      if (type === 'REQ') {
        own.set(subject, filters)
        for (const info of infos.values())
          if (filters.some((filter) => matches(filter, info))) send(socket, 'EVENT', subject, info)
        send(socket, 'EOSE', subject)
      }
      if (type !== 'EVENT') return
      send(socket, 'OK', subject.id, true, '')
      publish(subject)
    })
  })
  await once(server, 'listening')

  const relay = {
    url: `ws://127.0.0.1:${server.address().port}`,
    publish,
    drops: undefined,
    isDown: false,
    /** Whether a wallet listens for requests. */
    isServed: () =>
      [...subscriptions.values()].some((own) =>
        [...own.values()].flat().some(({ kinds }) => kinds?.includes(23194)),
      ),
    close() {
      for (const socket of server.clients) socket.terminate()
      server.close()
    },
  }
  return relay
}
