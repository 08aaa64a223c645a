// The marketplace's half in the swarm worker: it moves signed bytes, and decides nothing about money.
import path from 'bare-path'
import Corestore from 'corestore'
import { messageOf, PurserError } from '../../shared/errors.ts'
import type { Post } from '../../shared/market/listing.ts'
import { roomId } from '../../shared/market/room.ts'
import { marketWorkerApi } from '../../shared/market/worker-api.ts'
import { dispatcher } from '../../shared/messages/api.ts'
import { explainFullDisk, isStoreFailure } from '../../shared/store/write-failure.ts'
import { sleep, within } from '../../shared/time.ts'
import { openBoard, SHARES } from './market/board.ts'
import { type Network, openNetwork } from './market/network.ts'
import { openRecords } from './market/records.ts'
import { openRooms } from './market/rooms.ts'
import { idOf, signNotice, toHex } from './market/wire.ts'
import type { OpenPart, Part, Surroundings } from './part.ts'

const TEND_EVERY_MS = 5000
/** One room that will not open must not keep the rest from starting. */
const RECOVERY_PATIENCE_MS = 5000
const LOCK_PATIENCE_MS = 10_000
const READS = ['market/network', 'market/search', 'market/listing', 'market/acknowledged']

/** The worker of a daemon that was killed holds the store's lock for a moment longer. */
async function openStore(dir: string, giveUpAt = Date.now() + LOCK_PATIENCE_MS): Promise<Corestore> {
  const store = new Corestore(dir, { allowBackup: true })
  try {
    await store.ready()
    return store
  } catch (error) {
    if (Date.now() > giveUpAt || !/lock/i.test(messageOf(error))) throw error
    await sleep(100)
    return openStore(dir, giveUpAt)
  }
}

async function open({ home, dht, daemon, log }: Surroundings): Promise<Part> {
  let closed = false
  // After a failed write no call writes again, since memory and disk no longer agree.
  let failedWrite: unknown
  function onFailure(error: unknown): void {
    if (isStoreFailure(error)) failedWrite ??= error
    if (!closed) log(`Marketplace: ${messageOf(error)}`)
  }
  const store = await openStore(path.join(home, 'market', 'store'))
  const keyPair = await store.createKeyPair('identity')
  const key = toHex(keyPair.publicKey)
  const [board, records] = await Promise.all([openBoard(store, key, onFailure), openRecords(store)])
  const { posts } = records
  let boardChanged = false
  // A room is reported only after the posts, without which the daemon would misjudge it.
  let started = false

  const rooms = openRooms({
    store,
    ...records,
    peerOf: (peer) => network.peers.get(peer),
    onChange: (room) => started && daemon.notify('market/room', room),
    onFailure,
  })
  await within(RECOVERY_PATIENCE_MS, rooms.recover().catch(onFailure))
  const network: Network = openNetwork({
    dht,
    keyPair,
    board,
    onPeer: rooms.onPeer,
    onRing: rooms.onRing,
    onNotice() {
      if (!boardChanged) daemon.notify('market/board', {})
      boardChanged = true
    },
    onFailure,
  })

  /** Puts a post's listing, or its removal, on the board. Signing is deterministic, so it can be repeated. */
  function publish({ listing, withdrawn }: Post): boolean {
    const { id, expiresAt } = listing
    const entry = board.add(
      signNotice(withdrawn ? { removes: id, author: key, expiresAt } : listing, keyPair),
      key,
    )
    if (typeof entry !== 'string') network.spread(entry)
    return typeof entry !== 'string'
  }

  async function keep(post: Post): Promise<void> {
    await posts.save(post.listing.id, post)
    daemon.notify('market/posted', post)
  }

  function tend(): void {
    if (boardChanged) daemon.notify('market/board', {})
    boardChanged = false
    board.sweep()
    rooms.tend()
    network.seek(rooms.wantedPeers())
  }
  const timer = setInterval(tend, TEND_EVERY_MS)
  for (const post of posts.values()) publish(post)
  tend()

  const dispatch = dispatcher(marketWorkerApi, {
    'market/start'() {
      started = true
      for (const post of posts.values()) daemon.notify('market/posted', post)
      for (const { room } of records.rooms.values()) daemon.notify('market/room', room)
      return { key }
    },
    'market/network': () => ({ peers: [...network.peers.keys()], listings: board.count() }),
    'market/search': board.search,
    'market/listing': async ({ id }) => ({ listing: await board.listing(id) }),
    async 'market/post'({ actor, ...draft }) {
      const post = { listing: { id: idOf(signNotice(draft, keyPair)), ...draft }, withdrawn: false, ...actor }
      if (!publish(post)) {
        const message = `A wallet has at most ${SHARES.author} listings and removals on the board.`
        throw new PurserError('too_many_listings', message, 'Wait for some to expire.')
      }
      await keep(post).catch((error) => {
        publish({ ...post, withdrawn: true })
        throw error
      })
      return post.listing
    },
    async 'market/withdraw'({ id }) {
      const post = posts.get(id)
      if (!post) return {}
      await keep({ ...post, withdrawn: true })
      publish({ ...post, withdrawn: true })
      return {}
    },
    async 'market/move'({ listing, peer, move, actor }) {
      await rooms.move(listing, peer, move, actor)
      if (!network.peers.has(peer)) network.seek(rooms.wantedPeers())
      return {}
    },
    'market/deliver': ({ id, peer, parcel, path }) =>
      rooms.deliver(roomId(id, peer), parcel, path).then(() => ({})),
    'market/download': ({ id, peer, path }) => rooms.download(roomId(id, peer), path).then(() => ({})),
    'market/acknowledged': ({ id, peer }) => rooms.acknowledged(roomId(id, peer)).then(() => ({})),
    'market/rated': ({ id, peer }) => rooms.markRated(roomId(id, peer)).then(() => ({})),
  })

  return {
    async handle(method, params) {
      try {
        if (failedWrite && !READS.includes(method)) throw failedWrite
        return await dispatch(method, params)
      } catch (error) {
        if (isStoreFailure(error)) failedWrite ??= error
        // An Autobase that failed to write says only that it is closing.
        return explainFullDisk(error instanceof PurserError ? error : (failedWrite ?? error))
      }
    },
    async close() {
      closed = true
      clearInterval(timer)
      await Promise.all([network.close(), rooms.close(), board.flushed()])
      await store.close()
    },
  }
}

export const openMarket: OpenPart = (surroundings) => open(surroundings).catch(explainFullDisk)
