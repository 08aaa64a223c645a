import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { freePort } from '../../app/sandbox/wallet.ts'
import { startElectrum } from './electrum.js'
import { postJson } from './post.js'
import { eventually } from './purser.js'

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'purser/bitcoind')

/** The bitcoind on the PATH or the one that .ci/bitcoind installed, if any. */
export const BITCOIND = [...process.env.PATH.split(delimiter), CACHE]
  .map((dir) => join(dir, 'bitcoind'))
  .find(existsSync)

// Only Bitcoin Knots knows `corepolicy`. In the configuration file, Bitcoin Core ignores it.
const SETTINGS = `corepolicy=1 networkactive=0 listen=0 dnsseed=0 fixedseeds=0 natpmp=0 listenonion=0 discover=0
  txindex=1 fallbackfee=0.0001 printtoconsole=0 unsafesqlitesync=1 dbcache=16 keypool=10 rpcuser=test rpcpassword=test`

/** A regtest bitcoind with coins of its own, behind an Electrum server. With `t`, teardown stops both. */
export async function startBitcoin(t) {
  const dir = mkdtempSync(join(tmpdir(), 'purser-bitcoind-'))
  writeFileSync(join(dir, 'bitcoin.conf'), SETTINGS.replace(/\s+/g, '\n'))
  const port = await freePort(0)
  const child = spawn(BITCOIND, ['-regtest', '-connect=0', `-datadir=${dir}`, `-rpcport=${port}`], {
    stdio: 'ignore',
  })
  const exited = once(child, 'exit')
  let electrum
  async function stop() {
    electrum?.close()
    child.kill('SIGKILL')
    await exited
    rmSync(dir, { recursive: true, force: true })
  }
  t?.teardown(stop, { order: 1 })

  async function rpc(method, ...params) {
    const headers = { authorization: `Basic ${btoa('test:test')}` }
    const { result, error } = await postJson(`http://127.0.0.1:${port}`, { id: 1, method, params }, headers)
    if (error) throw new Error(error.message)
    return result
  }

  await eventually(() => rpc('getbestblockhash').catch(() => undefined), 60_000)
  await rpc('createwallet', 'others')
  const miner = await rpc('getnewaddress')
  await rpc('generatetoaddress', 10, miner)
  await rpc('generatetodescriptor', 100, 'raw(51)')
  electrum = await startElectrum(rpc)

  async function mine(blocks = 1) {
    const hashes = await rpc('generatetodescriptor', blocks, 'raw(51)')
    electrum.announce()
    return hashes
  }

  return {
    name: 'bitcoin',
    url: electrum.url,
    electrum,
    rpc,
    stop,
    mine,
    /** Mines a block with just these transactions, given raw or by id. */
    async mineOnly(transactions = []) {
      const { hash } = await rpc('generateblock', 'raw(51)', transactions)
      electrum.announce()
      return hash
    },
    async fund(address, amount) {
      const txid = await rpc('sendtoaddress', address, amount)
      await mine()
      return txid
    },
    /** An address of the node's own wallet. */
    newAddress: (type = 'bech32') => rpc('getnewaddress', '', type),
    /** What such an address has been paid in blocks, in BTC. */
    received: (address) => rpc('getreceivedbyaddress', address, 1),
  }
}
