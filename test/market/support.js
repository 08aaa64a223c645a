// Wallets on one local chain and DHT, and a peer whose every move a test chooses.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Wallet } from 'ethers'
import { built } from '../../app/home/install.ts'
import { STATEMENT_DOMAIN } from '../../shared/families/evm/typed-data.ts'
import { progressOf, termsOf } from '../../shared/market/room.ts'
import { marketWorkerApi } from '../../shared/market/worker-api.ts'
import { caller } from '../../shared/messages/api.ts'
import { openLink } from '../../shared/messages/link.ts'
import { DAY } from '../../shared/time.ts'
import { signParty, signTerms } from '../../wallet/actions/deal/signatures.ts'
import { tokenAt } from '../sandbox/contract.js'
import { addRegistries } from '../sandbox/registries.js'
import { bare } from '../support/bare.js'
import { startChain } from '../support/chain.js'
import { startDht } from '../support/dht.js'
import { eventually, policyWith, startWallet } from '../support/purser.js'

export const LIMITS = [
  'type: max_per_tx, symbol: USDT, amount: 20',
  'type: max_per_day, symbol: USDT, amount: 1000',
  'type: max_unvouched_per_day, symbol: USDT, amount: 1000',
  'type: ask_above, symbol: USDT, amount: 10',
]

export const LISTING = {
  category: 'seller',
  title: 'Notes',
  description: 'Good notes',
  minPrice: '1',
  maxPrice: '50',
  symbol: 'USDT',
}

/** A `t` for what several tests share. Call `end()` in the file's last test. */
export function sharedScope() {
  const steps = []
  return {
    teardown: (step) => steps.push(step),
    async end() {
      for (const step of steps.reverse()) await step()
    },
  }
}

export async function startWorld(t) {
  const [chain, { bootstrap }] = await Promise.all([startChain(t), startDht(t)])
  const usdt = tokenAt(chain, chain.tokens.USDT)
  const balanceOf = async ({ address }) => Number(await usdt.read('balanceOf', address)) / 1e6
  return { chain, bootstrap, usdt, balanceOf, ...(await addRegistries(chain)) }
}

export async function startTrader(t, { chain, bootstrap }, { limits = LIMITS, rpc = [chain.url] } = {}) {
  const config = { swarm: { enabled: true, bootstrap }, chains: { [chain.name]: { rpc } } }
  const wallet = await startWallet(t, { chains: [chain], config, policy: policyWith(limits) })
  const on = (name) => (announcementId, args) => wallet.tool(name, { announcementId, ...args })
  const room = on('swarm_room_state')
  const sees = (id) => eventually(() => room(id).catch(() => false))
  return {
    ...wallet,
    room,
    sees,
    post: async (args) => (await wallet.tool('swarm_announce', { ...LISTING, ...args })).announcementId,
    bid: (id, price, reason = 'A bid') =>
      sees(id).then(() => on('swarm_bid')(id, { price, symbol: 'USDT', reason })),
    counter: on('swarm_counter_offer'),
    accept: on('swarm_accept_bid'),
    deliver: (id, args = { result: 'The goods' }) => on('swarm_deliver_result')(id, args),
    submit: on('swarm_submit_payment'),
    cancel: on('swarm_cancel_room'),
    /** Waits for a status, or for the room to pass a check. */
    reaches: (id, wanted) =>
      eventually(async () => {
        const view = await room(id)
        return (typeof wanted === 'string' ? view.status === wanted : wanted(view)) && view
      }),
  }
}

/** Posts, bids and accepts. */
export async function agree(creator, bidder, price, listing) {
  const id = await creator.post(listing)
  await bidder.bid(id, price)
  await creator.reaches(id, 'negotiating')
  await creator.accept(id)
  await bidder.reaches(id, 'accepted')
  return id
}

export const refusal = (call) =>
  call.then(
    () => ({}),
    (error) => error,
  )

/** A key that signs cards and terms as the isolate does. */
export function newSigner() {
  const key = Wallet.createRandom()
  const evm = {
    signer: {
      signStatement: (_grant, types, message) => key.signTypedData(STATEMENT_DOMAIN, types, message),
    },
  }
  return {
    address: key.address.toLowerCase(),
    async card(fields) {
      const party = { address: key.address.toLowerCase(), agentId: '', ...fields }
      return { party, signature: await signParty(evm, undefined, party) }
    },
    sign: (terms) => signTerms(evm, undefined, terms),
  }
}

/** The real swarm worker with the test in the daemon's place, and a key in place of the isolate. */
export async function startStranger(t, { chain, bootstrap }) {
  const dir = mkdtempSync(join(tmpdir(), 'purser-stranger-'))
  const child = spawn(bare, [built('workers', 'swarm.js'), dir, JSON.stringify(bootstrap)], {
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
  })
  const exited = once(child, 'exit')
  t.teardown(async () => {
    child.kill('SIGKILL')
    await exited
    rmSync(dir, { recursive: true, force: true })
  })
  const rooms = new Map()
  const link = openLink(
    child.stdio[3],
    (method, room) => method === 'market/room' && rooms.set(room.listing.id, room),
  )
  const worker = caller(marketWorkerApi, link.request)
  const { key } = await worker('market/start', {})
  const signer = newSigner()
  const move = (id, made) =>
    worker('market/move', { listing: rooms.get(id).listing, peer: rooms.get(id).peer, move: made })
  const progress = (id, check) =>
    eventually(() => {
      const now = rooms.has(id) && progressOf(rooms.get(id), Date.now())
      return now && check(now) && now
    })

  return {
    ...signer,
    key,
    dir,
    pid: child.pid,
    worker,
    move,
    progress,
    peerOf: (id) => rooms.get(id).peer,
    async post({ party, ...fields } = {}) {
      const times = { createdAt: Date.now(), expiresAt: Date.now() + DAY, settleMs: DAY }
      const currency = { chainId: 1, token: chain?.tokens.USDT.toLowerCase() ?? signer.address }
      const card = await signer.card({ key, ...party })
      return (await worker('market/post', { ...LISTING, tags: [], card, ...currency, ...times, ...fields }))
        .id
    },
    async bid(id, price, { signedPrice = price } = {}) {
      const listing = await eventually(async () => (await worker('market/listing', { id })).listing)
      const card = await signer.card({ key })
      const signature = await signer.sign(termsOf(listing, { card, price: signedPrice }))
      const made = { type: 'bid', price, reason: '', at: Date.now(), card, signature }
      await worker('market/move', { listing, peer: listing.card.party.key, move: made })
    },
    /** `alter` changes the terms that it signs. */
    async accept(id, alter = (terms) => terms) {
      const { bids } = await progress(id, ({ bids }) => bids.length > 0)
      const signature = await signer.sign(alter(termsOf(rooms.get(id).listing, bids[0])))
      await move(id, { type: 'accept', bid: 0, signature, at: Date.now() })
    },
  }
}
