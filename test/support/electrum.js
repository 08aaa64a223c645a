// An Electrum server (protocol 1.4) over bitcoind's RPC, with the methods that the wallet uses.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { createInterface } from 'node:readline'
import { createServer as createTlsServer } from 'node:tls'
import mutexify from 'mutexify/promise.js'

const sha256 = (bytes) => createHash('sha256').update(bytes).digest()
const scriptHashOf = (hex) => sha256(Buffer.from(hex, 'hex')).reverse().toString('hex')
const pairUp = (left, right) =>
  sha256(sha256(Buffer.from(right + left, 'hex').reverse()))
    .reverse()
    .toString('hex')

const digest = ({ txid, vin, vout }) => ({
  txid,
  inputs: vin.map((input) => `${input.txid}:${input.vout}`),
  outputs: vout.map(({ value, scriptPubKey }) => ({
    value: Math.round(value * 1e8),
    scriptHash: scriptHashOf(scriptPubKey.hex),
  })),
})

/** Returns a function that gives the blocks and the mempool as they are now. */
function createIndex(rpc) {
  const blocks = new Map()
  const waiting = new Map()
  const lock = mutexify()
  let next

  async function read() {
    const [best, txids] = await Promise.all([rpc('getbestblockhash'), rpc('getrawmempool')])
    const chain = []
    for (let hash = best; hash; hash = blocks.get(hash).parent) {
      if (!blocks.has(hash)) {
        const { previousblockhash: parent, tx } = await rpc('getblock', hash, 2)
        blocks.set(hash, { hash, parent, transactions: tx.map(digest) })
      }
      chain.unshift(blocks.get(hash))
    }
    for (const txid of txids) {
      if (!waiting.has(txid)) waiting.set(txid, digest(await rpc('getrawtransaction', txid, true)))
    }
    if (best !== (await rpc('getbestblockhash'))) return read()
    return { chain, mempool: txids.map((txid) => waiting.get(txid)) }
  }

  return () => {
    next ??= lock().then((release) => {
      next = undefined
      // A transaction can be replaced between two calls.
      return read().catch(read).finally(release)
    })
    return next
  }
}

function activityOf({ chain, mempool }, scriptHash) {
  const all = [
    ...chain.flatMap(({ transactions }, height) => transactions.map((each) => ({ ...each, height }))),
    ...mempool.map((each) => {
      const hasWaitingParent = mempool.some(({ txid }) => each.inputs.some((input) => input.startsWith(txid)))
      return { ...each, height: hasWaitingParent ? -1 : 0 }
    }),
  ]
  const coins = new Map()
  for (const { txid, outputs, height } of all) {
    for (const [index, { value, scriptHash: owner }] of outputs.entries()) {
      const coin = { tx_hash: txid, tx_pos: index, height: Math.max(0, height), value }
      if (owner === scriptHash) coins.set(`${txid}:${index}`, coin)
    }
  }
  const history = []
  const balance = { confirmed: 0, unconfirmed: 0 }
  const unspent = new Map(coins)
  for (const { txid, inputs, outputs, height } of all) {
    const moves = [
      ...inputs.flatMap((input) => (unspent.delete(input) ? [-coins.get(input).value] : [])),
      ...outputs.flatMap(({ value, scriptHash: owner }) => (owner === scriptHash ? [value] : [])),
    ]
    if (moves.length > 0) history.push({ tx_hash: txid, height })
    for (const value of moves) balance[height > 0 ? 'confirmed' : 'unconfirmed'] += value
  }
  return { history, balance, unspent: [...unspent.values()] }
}

function branchOf(txids, position) {
  if (txids.length === 1) return []
  const above = txids.flatMap((txid, at) => (at % 2 ? [] : [pairUp(txid, txids[at + 1] ?? txid)]))
  return [txids[position ^ 1] ?? txids[position], ...branchOf(above, position >> 1)]
}

/**
 * `rate` is its fee estimate in sat/vB. Set `intercept` to `async (method, params, answer) => result` to
 * make it misbehave: `answer()` gives the true result, and returning nothing drops the connection.
 */
export async function startElectrum(rpc, tls) {
  const index = createIndex(rpc)
  const activity = async (scriptHash) => activityOf(await index(), scriptHash)
  const headerOf = (hash) => rpc('getblockheader', hash, false)
  let rate = 2
  let lastTip
  const methods = {
    'server.version': () => ['adapter', '1.4'],
    'block.header': async (height) => headerOf(await rpc('getblockhash', height)),
    async 'headers.subscribe'() {
      const { chain } = await index()
      lastTip = { height: chain.length - 1, hex: await headerOf(chain.at(-1).hash) }
      return lastTip
    },
    estimatefee: () => (electrum.rate ? electrum.rate / 1e5 : -1),
    relayfee: async () => (await rpc('getnetworkinfo')).relayfee,
    async 'scripthash.subscribe'(scriptHash) {
      const text = (await activity(scriptHash)).history.map(({ tx_hash, height }) => `${tx_hash}:${height}:`)
      return text.length === 0 ? null : sha256(text.join('')).toString('hex')
    },
    'scripthash.get_balance': async (scriptHash) => (await activity(scriptHash)).balance,
    'scripthash.get_history': async (scriptHash) => (await activity(scriptHash)).history,
    'scripthash.listunspent': async (scriptHash) => (await activity(scriptHash)).unspent,
    'transaction.get': (txid) => rpc('getrawtransaction', txid),
    async 'transaction.get_merkle'(txid, height) {
      const txids = (await index()).chain[height].transactions.map((each) => each.txid)
      const pos = txids.indexOf(txid)
      if (pos === -1) throw new Error(`${txid} is not in block ${height}`)
      return { block_height: height, pos, merkle: branchOf(txids, pos) }
    },
    'transaction.broadcast': (raw) => rpc('sendrawtransaction', raw),
  }

  const sockets = new Set()
  const send = (socket, message) => socket.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)

  async function serve(socket, { id, method: fullName, params = [] }) {
    const method = fullName.replace('blockchain.', '')
    const answer = () => methods[method](...params)
    try {
      const result = await (electrum.intercept ? electrum.intercept(method, params, answer) : answer())
      if (result === undefined) socket.destroy()
      else send(socket, { id, result })
    } catch (error) {
      send(socket, { id, error: { code: 1, message: error.message } })
    }
  }

  function accept(socket) {
    sockets.add(socket.setNoDelay())
    socket.on('close', () => sockets.delete(socket))
    createInterface(socket)
      .on('error', () => socket.destroy())
      .on('line', (line) => serve(socket, JSON.parse(line)))
    socket.on('error', () => socket.destroy())
  }

  const server = tls ? createTlsServer(tls, accept) : createServer(accept)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const electrum = {
    url: `${tls ? 'ssl' : 'tcp'}://127.0.0.1:${server.address().port}`,
    get rate() {
      return rate
    },
    /** A node's estimate changes with a block, of which a server tells. */
    set rate(next) {
      rate = next
      if (lastTip) electrum.notify('headers.subscribe', [lastTip])
    },
    intercept: undefined,
    /** Tells every client of the latest block. */
    async announce() {
      const tip = await methods['headers.subscribe']().catch(() => undefined)
      if (tip) electrum.notify('headers.subscribe', [tip])
    },
    notify(method, params) {
      for (const socket of sockets) send(socket, { method: `blockchain.${method}`, params })
    },
    close() {
      server.close()
      for (const socket of sockets) socket.destroy()
    },
  }
  return electrum
}
