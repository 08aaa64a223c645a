// The Nostr relays (NIP-01) between Purser and the owner's Lightning wallet. They are trusted with nothing.
import { Socket } from 'bare-ws'
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { quote } from '../../../shared/wording/text.ts'
import { NostrEvent } from '../../keys/lightning.ts'

const CONNECT_MS = 8000
const MAX_MESSAGE_BYTES = 1024 * 1024

const Message = v.pipe(
  v.string(),
  v.parseJson(),
  v.union([
    v.looseTuple([v.literal('EVENT'), v.string(), NostrEvent]),
    v.looseTuple([v.picklist(['EOSE', 'CLOSED']), v.string()]),
  ]),
)

export interface Relays {
  /** Resolves once a relay has sent what it has stored. */
  reach(): Promise<void>
  /** Resolves once a relay has been handed the event. Those that connect later get it too. */
  publish(event: NostrEvent): Promise<void>
  /** Ends the connections. The next event makes new ones. */
  hangUp(): void
}

/** A relay may refuse to serve `info`, and must serve `responses`. */
type Filters = Record<'info' | 'responses', object>

/** Each connection subscribes before it carries anything, so that no response is missed. */
export function openRelays(urls: string[], filters: Filters, onEvent: (event: NostrEvent) => void): Relays {
  const connections = new Map<string, { socket: Socket; ready: Promise<void> }>()

  function connect(url: string) {
    const socket = new Socket(url, { maxPayload: MAX_MESSAGE_BYTES })
    const unanswered = new Set(Object.keys(filters))
    const ready = new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => end(new Error('it is silent')), CONNECT_MS)
      function end(error: unknown): void {
        clearTimeout(timer)
        if (connections.get(url)?.socket === socket) connections.delete(url)
        socket.destroy()
        reject(new Error(`${new URL(url).host}: ${quote(messageOf(error))}`))
      }
      socket.on('error', end).on('close', () => end(new Error('it hung up')))
      socket.on('data', (data) => {
        const { success, output } = v.safeParse(Message, String(data))
        if (!success) return
        if (output[0] === 'EVENT') return onEvent(output[2])
        const [type, name] = output
        if (type === 'CLOSED' && name !== 'info') return end(new Error('it ended the subscription'))
        unanswered.delete(name)
        if (unanswered.size > 0) return
        clearTimeout(timer)
        resolve()
      })
    })
    for (const [name, filter] of Object.entries(filters)) socket.write(JSON.stringify(['REQ', name, filter]))
    connections.set(url, { socket, ready })
    return { socket, ready }
  }

  async function onEach(use?: (socket: Socket) => void): Promise<void> {
    const used = urls.map(async (url) => {
      const { socket, ready } = connections.get(url) ?? connect(url)
      await ready
      use?.(socket)
    })
    await Promise.any(used).catch(({ errors }: AggregateError) => {
      const message = `No relay of the Lightning wallet can be reached (${errors.map(messageOf).join('; ')}).`
      throw new PurserError('chain_unreachable', message, 'Check the connection, and try again.')
    })
  }

  return {
    reach: () => onEach(),
    publish: (event) => onEach((socket) => socket.write(JSON.stringify(['EVENT', event]))),
    hangUp() {
      for (const { socket } of connections.values()) socket.destroy()
      connections.clear()
    },
  }
}
