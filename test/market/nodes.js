// The board and its network without a wallet, so that one process can run many.

import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import c from 'compact-encoding'
import Corestore from 'corestore'
import crypto from 'hypercore-crypto'
import HyperDHT from 'hyperdht'
import Protomux from 'protomux'
import { dial } from '../../app/features/pairing/dial.ts'
import { dhtOptions } from '../../shared/config/swarm.ts'
import { DAY } from '../../shared/time.ts'
import { openBoard } from '../../workers/swarm/market/board.ts'
import { openNetwork, PROTOCOL } from '../../workers/swarm/market/network.ts'
import { signNotice, toHex } from '../../workers/swarm/market/wire.ts'

const fail = (error) => Promise.reject(error)

export function newAuthor() {
  const keyPair = crypto.keyPair()
  const key = toHex(keyPair.publicKey)
  const address = `0x${'1'.repeat(40)}`
  const draft = (fields) => ({
    category: 'seller',
    title: 'Notes',
    description: 'What the listing is about, in a sentence or two. '.repeat(4),
    tags: [],
    chainId: 1,
    token: address,
    symbol: 'USDT',
    minPrice: '1',
    maxPrice: '2',
    card: { party: { key, address, agentId: '' }, signature: `0x${'2'.repeat(130)}` },
    createdAt: Date.now(),
    expiresAt: Date.now() + DAY,
    settleMs: DAY,
    ...fields,
  })
  return {
    key,
    keyPair,
    draft,
    listing: (fields) => signNotice(draft(fields), keyPair),
    removal: (removes) => signNotice({ removes, author: key, expiresAt: Date.now() + DAY }, keyPair),
  }
}

export async function startBoard(t, { dir = mkdtempSync(join(tmpdir(), 'purser-board-')), shares } = {}) {
  const author = newAuthor()
  const store = new Corestore(dir, { allowBackup: true })
  const board = await openBoard(store, author.key, fail, shares)
  const close = () => board.flushed().then(() => store.close())
  t.teardown(() => close().then(() => rmSync(dir, { recursive: true, force: true })), { order: 1 })
  return { ...author, board, dir, close }
}

export async function startNode(t, bootstrap, { onNotice = () => {}, maxPeers } = {}) {
  const node = await startBoard(t)
  const dht = new HyperDHT(dhtOptions(bootstrap))
  const quiet = { onPeer() {}, onRing() {}, onFailure() {} }
  const network = openNetwork({ ...node, ...quiet, dht, onNotice, maxPeers })
  t.teardown(() => network.close(), { order: -1 })
  function publish(bytes) {
    const entry = node.board.add(bytes, node.key)
    network.spread(entry)
    return entry.id
  }
  return { ...node, network, publish }
}

/** A connection to one peer on which a test sends whatever notices it likes. */
export async function connectRaw(dht, key) {
  const stream = await dial(dht, key, crypto.keyPair())
  const channel = Protomux.from(stream).createChannel({ protocol: PROTOCOL })
  const { send } = channel.addMessage({ encoding: c.raw })
  channel.open()
  return { stream, send }
}

export function startRawDht(t, bootstrap) {
  const dht = new HyperDHT(dhtOptions(bootstrap))
  t.teardown(() => dht.destroy(), { order: -1 })
  return dht
}
