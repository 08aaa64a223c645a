// The connections to other wallets, and the spreading of notices over them.
import c from 'compact-encoding'
import crypto from 'hypercore-crypto'
import type HyperDHT from 'hyperdht'
import type { SecretStream } from 'hyperdht'
import Hyperswarm, { type PeerInfo } from 'hyperswarm'
import Protomux from 'protomux'
import * as v from 'valibot'
import type { KeyPair } from '../../../shared/messages/owner-proof.ts'
import { rateLimit } from '../../../shared/messages/rate-limit.ts'
import { MINUTE, sleep } from '../../../shared/time.ts'
import { type Board, type Entry, SHARES } from './board.ts'
import { Bytes, decode, encode, fromHex, ID_BYTES, isNewer, toHex } from './wire.ts'

export const PROTOCOL = 'purser/market'
const TOPIC = crypto.hash(Buffer.from(PROTOCOL))

const MAX_PEERS = 32
/** With fewer peers than this, the DHT is asked again: two that join at once can miss each other. */
const FEW_PEERS = 3
/** A peer sends at half the rate that it takes, so an honest one is never cut off. */
const SENDING = { perSecond: 250, burst: 2000 }
const TAKING = { perSecond: 500, burst: 4000 }
const MAX_RING_BYTES = 1000
/** With room for the version and the length. */
const MAX_IDS_BYTES = SHARES.source * ID_BYTES + 15

const Ids = v.pipe(
  Bytes,
  v.transform((bytes) => toHex(bytes).match(/.{32}/g) ?? []),
)
const encodeIds = (ids: string[]): Buffer => encode(fromHex(ids.join('')))

export interface Peer {
  key: string
  stream: SecretStream
  /** Sends a message about a room. */
  ring(bytes: Buffer): void
}

export interface Network {
  peers: ReadonlyMap<string, Peer>
  spread(entry: Entry): void
  /** Keeps a connection to these peers, whether or not the board has led to them. */
  seek(keys: ReadonlySet<string>): void
  close(): Promise<void>
}

export interface NetworkOptions {
  dht: HyperDHT
  keyPair: KeyPair
  board: Board
  onPeer(peer: Peer): void
  onRing(peer: Peer, bytes: Buffer): void
  onNotice(entry: Entry): void
  onFailure(error: unknown): void
  maxPeers?: number
}

function bucket({ perSecond, burst }: typeof SENDING): () => boolean {
  const take = rateLimit('messages', perSecond, burst, Date.now)
  return () => {
    try {
      take()
      return true
    } catch {
      return false
    }
  }
}

export function openNetwork(options: NetworkOptions): Network {
  const { dht, keyPair, board, maxPeers = MAX_PEERS, onFailure } = options
  const swarm = new Hyperswarm({ dht, keyPair, maxPeers })
  const peers = new Map<string, Peer & { send(entry: Entry): void }>()
  let sought: ReadonlySet<string> = new Set()
  let closed = false

  function spread(entry: Entry): void {
    for (const peer of peers.values()) if (peer.key !== entry.source) peer.send(entry)
  }

  function greet(stream: SecretStream, info: PeerInfo): void {
    const key = toHex(stream.remotePublicKey)
    const [mayTake, maySend] = [bucket(TAKING), bucket(SENDING)]
    const queue = new Set<Entry>()
    let pumping = false
    // A peer that vanishes is no fault here, and "close" follows.
    stream.on('error', () => {})
    const channel = Protomux.from(stream).createChannel({ protocol: PROTOCOL })
    if (!channel) return

    function ban(): void {
      info.ban(true)
      stream.destroy()
    }

    const listen = (handle: (bytes: Buffer) => void) =>
      channel.addMessage({
        encoding: c.raw,
        onmessage: (bytes) => (stream.destroyed || !mayTake() ? ban() : handle(bytes)),
      })

    /** Each side lists its ids once, and asks once. */
    function listenOnce(handle: (ids: string[]) => void) {
      let heard = false
      return listen((bytes) => {
        if (isNewer(bytes)) return
        const ids = heard || bytes.length > MAX_IDS_BYTES ? undefined : decode(Ids, bytes)
        heard = true
        if (ids) handle(ids)
        else ban()
      })
    }

    const notice = listen((bytes) => {
      const verdict = board.add(bytes, key)
      if (verdict === 'forged') ban()
      if (typeof verdict === 'string') return
      spread(verdict)
      options.onNotice(verdict)
    })
    const have = listenOnce((ids) => want.send(encodeIds(ids.filter((id) => !board.entry(id)))))
    const want = listenOnce((ids) => {
      for (const entry of ids.flatMap((id) => board.entry(id) ?? [])) send(entry)
    })
    const ring = listen((bytes) => (bytes.length > MAX_RING_BYTES ? ban() : options.onRing(peer, bytes)))

    async function pump(): Promise<void> {
      pumping = true
      for (const entry of queue) {
        while (!stream.destroyed && !(channel?.drained && maySend())) await sleep(50)
        if (stream.destroyed) return
        const bytes = await board.bytesOf(entry)
        if (bytes) notice.send(bytes)
        queue.delete(entry)
      }
      pumping = false
    }

    function send(entry: Entry): void {
      if (queue.size < SHARES.source || entry.author === toHex(keyPair.publicKey)) queue.add(entry)
      if (!pumping) pump().catch(() => stream.destroy())
    }

    const peer = { key, stream, send, ring: (bytes: Buffer) => void ring.send(bytes) }
    peers.set(key, peer)
    stream.on('close', () => peers.get(key) === peer && peers.delete(key))
    channel.open()
    have.send(encodeIds(board.offer(SHARES.source)))
    options.onPeer(peer)
  }

  async function discover(): Promise<void> {
    const discovery = swarm.join(TOPIC)
    await discovery.flushed()
    for (let wait = 250; !closed; wait = Math.min(2 * wait, MINUTE)) {
      if (peers.size < FEW_PEERS) await discovery.refresh().catch(onFailure)
      await sleep(wait)
    }
  }

  swarm.on('connection', greet)
  discover().catch(onFailure)

  return {
    peers,
    spread,
    seek(keys) {
      for (const key of sought) if (!keys.has(key)) swarm.leavePeer(fromHex(key))
      for (const key of keys) if (!peers.has(key) || !sought.has(key)) swarm.joinPeer(fromHex(key))
      sought = keys
    },
    close() {
      closed = true
      return swarm.destroy()
    },
  }
}
