// Two Electrum nodes on regtest with a channel between them. The owner's serves Nostr Wallet Connect.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { freePort } from '../../app/sandbox/wallet.ts'
import { BITCOIND, startBitcoin } from '../support/bitcoind.js'
import { startElectrum } from '../support/electrum.js'
import { eventually } from '../support/purser.js'
import { startRelay } from './relay.js'

const ELECTRUM = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'purser/electrum/electrum')
const PATIENCE_MS = 180_000

/** Why the nodes cannot run here, if they cannot. */
export const MISSING =
  BITCOIND && existsSync(ELECTRUM)
    ? undefined
    : 'no Lightning node: .ci/bitcoind and .ci/electrum install one'

/** An Electrum server for one client, with what Electrum itself needs beyond the wallet's methods. */
async function startServer({ rpc }) {
  const server = await startElectrum(rpc)
  const watched = new Map()
  const headerAt = async (height) => rpc('getblockheader', await rpc('getblockhash', height), false)
  const methods = {
    'server.features': async () => ({ genesis_hash: await rpc('getblockhash', 0) }),
    'server.ping': () => null,
    'server.banner': () => '',
    'server.donation_address': () => '',
    'server.peers.subscribe': () => [],
    'mempool.get_fee_histogram': () => [],
    async 'block.headers'(start, wanted) {
      const count = Math.min(wanted, (await rpc('getblockcount')) + 1 - start)
      let hex = ''
      for (let at = 0; at < count; at++) hex += await headerAt(start + at)
      return { hex, count, max: 2016 }
    },
  }
  server.intercept = (method, params, answer) => {
    if (method === 'scripthash.subscribe') watched.set(params[0], answer)
    return methods[method] ? methods[method](...params) : answer()
  }
  return {
    ...server,
    async announce() {
      await server.announce()
      for (const [hash, status] of watched) server.notify('scripthash.subscribe', [hash, await status()])
    },
  }
}

async function startNode(bitcoin, relay, defer) {
  const server = await startServer(bitcoin)
  const dir = mkdtempSync(join(tmpdir(), 'purser-electrum-'))
  const [rpcport, port] = [await freePort(0), await freePort(0)]
  const config = {
    // An older file would be upgraded, and its server changed to TLS.
    config_version: 3,
    server: `${new URL(server.url).host}:t`,
    oneserver: true,
    auto_connect: false,
    rpchost: '127.0.0.1',
    rpcport,
    rpcuser: 'test',
    rpcpassword: 'test',
    lightning_listen: `127.0.0.1:${port}`,
    // Without gossip Electrum opens channels only to well-known nodes. Regtest has no seeds to call.
    use_gossip: true,
    nostr_relays: relay.url,
    plugins: { nwc: { enabled: true, relay: relay.url } },
  }
  mkdirSync(join(dir, 'regtest'))
  writeFileSync(join(dir, 'regtest/config'), JSON.stringify(config))
  const child = spawn(ELECTRUM, ['daemon', '--regtest', '--dir', dir], { stdio: 'ignore' })
  const exited = once(child, 'exit')
  process.once('exit', () => child.kill('SIGKILL'))
  defer(async () => {
    child.kill('SIGKILL')
    server.close()
    await exited
    rmSync(dir, { recursive: true, force: true })
  })

  async function call(method, params = {}) {
    const response = await fetch(`http://127.0.0.1:${rpcport}`, {
      method: 'POST',
      headers: { authorization: `Basic ${btoa('test:test')}`, connection: 'close' },
      body: JSON.stringify({ id: 1, method, params }),
    })
    const { result, error } = await response.json()
    if (error) throw new Error(`${method}: ${JSON.stringify(error)}`)
    return result
  }

  await eventually(async () => (await call('getinfo').catch(() => {}))?.connected, PATIENCE_MS)
  await call('create')
  await call('load_wallet')
  const [id] = (await call('nodeid')).split('@')
  return {
    id,
    call,
    uri: `${id}@127.0.0.1:${port}`,
    announce: server.announce,
    /** An invoice for this many BTC, and its payment hash. */
    async invoice(amount, more) {
      const { lightning_invoice, rhash } = await call('add_request', { amount, lightning: true, ...more })
      return { invoice: lightning_invoice, hash: rhash }
    },
    /** The payment hashes of what it has been paid. */
    received: async () =>
      (await call('lightning_history'))
        .filter(({ amount_msat }) => amount_msat > 0)
        .flatMap((each) => each.payment_hash ?? []),
  }
}

/** `connection` is the string that connects to `owner`, who can pay `payee` about 0.05 BTC and be paid as much. */
export async function startLightning() {
  const cleanUps = []
  const defer = (cleanUp) => cleanUps.unshift(cleanUp)
  async function stop() {
    for (const cleanUp of cleanUps.splice(0)) await cleanUp()
  }
  try {
    const [bitcoin, relay] = await Promise.all([startBitcoin(), startRelay()])
    process.once('exit', bitcoin.stop)
    defer(bitcoin.stop)
    defer(relay.close)
    const nodes = await Promise.all([0, 1].map(() => startNode(bitcoin, relay, defer)))
    const [owner, payee] = nodes
    const announce = () => Promise.all(nodes.map((node) => node.announce()))
    const connection = await owner.call('nwc_add_connection', { name: 'purser' })

    await bitcoin.fund(await owner.call('getunusedaddress'), '1')
    await eventually(
      async () => (await announce()) && Number((await owner.call('getbalance')).confirmed),
      PATIENCE_MS,
    )
    await owner.call('open_channel', { connection_string: payee.uri, amount: '0.1', push_amount: '0.05' })
    await eventually(async () => (await bitcoin.rpc('getrawmempool')).length > 0, PATIENCE_MS)
    await bitcoin.mine(3)
    const isOpen = async (node) => (await node.call('list_channels'))[0]?.state === 'OPEN'
    await eventually(async () => (await announce()) && (await isOpen(owner)) && isOpen(payee), PATIENCE_MS)
    await eventually(relay.isServed, PATIENCE_MS)
    return { owner, payee, relay, connection, stop }
  } catch (error) {
    await stop()
    throw error
  }
}
