import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { bitcoinSuite, startBitcoinWallet } from '../../support/bitcoin.js'
import { startChain } from '../../support/chain.js'
import { startElectrum } from '../../support/electrum.js'
import { configFor, createHome, eventually } from '../../support/purser.js'

const BIP84_PHRASE = `${'abandon '.repeat(11)}about`

function selfSigned(subjectAltName) {
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=test -addext subjectAltName=${subjectAltName}`
  const pem = execFileSync('openssl', args.split(' '), { encoding: 'utf8', stdio: 'pipe' })
  const split = pem.indexOf('-----BEGIN CERTIFICATE')
  return { key: pem.slice(0, split), cert: pem.slice(split) }
}

await bitcoinSuite('Electrum servers', (node, test) => {
  /** Changes the true answers to one method. */
  function lie(method, change) {
    node.electrum.intercept = async (asked, params, answer) =>
      asked === method ? change(await answer(), ...params) : answer()
  }

  test('the mainnet address is BIP-84’s, and a server of another network is refused', async (t) => {
    const config = { chains: { bitcoin: { rpc: [node.url] } } }
    const wallet = await createHome(t, { config, phrase: BIP84_PHRASE })
    await wallet.unlock()
    const { address } = await wallet.tool('wallet_address', { chain: 'bitcoin' })
    t.is(address, 'bc1qcr8te4kr609gcawutmrza0j4xv80jy8z306fyu')
    const { errors } = await wallet.tool('wallet_balance_all')
    t.ok(/serves another network than mainnet/.test(errors[0].message))
  })

  test('TLS checks the server’s certificate and its name', async (t) => {
    const [right, misnamed] = [selfSigned('IP:127.0.0.1'), selfSigned('DNS:other.invalid')]
    const servers = await Promise.all([right, misnamed].map((tls) => startElectrum(node.rpc, tls)))
    for (const server of servers) t.teardown(server.close)
    const wallet = await startBitcoinWallet(t, node, { settings: { rpc: [servers[0].url] } })
    async function use(rpc, certificate) {
      const bitcoin = { network: 'regtest', rpc, certificate }
      writeFileSync(wallet.home.config, JSON.stringify(configFor([], { chains: { bitcoin } })))
      await wallet.seal()
    }
    await t.exception(wallet.balance(), /certificate/i, 'one that no authority signed')
    await use([servers[1].url], misnamed.cert)
    await t.exception(wallet.balance(), /certificate/i, 'one for another name')
    await use([servers[1].url, servers[0].url], right.cert)
    t.is((await wallet.balance()).balance, '1', 'the next server is used')
    const sent = await wallet.pay('0.1')
    await node.mine()
    t.is((await wallet.outcome(sent)).status, 'confirmed')
  })

  test('while the server is silent a payment is one request, and a lost notice refuses nothing', async (t) => {
    const wallet = await startBitcoinWallet(t, node)
    const asked = []
    node.electrum.intercept = (method, _, answer) => asked.push(method) && answer()
    // A second look begins only when the first has ended.
    const sinceNews = () => asked.slice(asked.lastIndexOf('scripthash.listunspent') + 1)
    await eventually(() => sinceNews().filter((method) => method === 'estimatefee').length >= 3)
    // A look that ends between the signature and the broadcast reads the coins too, so the next one is held up.
    let release
    node.electrum.intercept = async (method, _, answer) => {
      if (method === 'scripthash.subscribe' && !release) await new Promise((resolve) => (release = resolve))
      return asked.push(method) && answer()
    }
    await eventually(() => release)
    asked.length = 0
    t.is((await wallet.pay('0.1')).status, 'submitted')
    release()
    t.ok(asked.includes('transaction.broadcast'))
    t.absent(asked.slice(0, asked.indexOf('transaction.broadcast')).includes('scripthash.listunspent'))

    await node.rpc('sendtoaddress', wallet.address, '2')
    await node.rpc('generatetoaddress', 6, await node.newAddress())
    t.is((await wallet.pay('1.5')).status, 'submitted', 'with a coin of which the server did not tell')
    await node.mine()
  })

  test('a server’s word is not taken for a coin’s value, a confirmation or an absurd fee', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { coins: [] })
    lie('transaction.get', (raw) => raw.replace('00e1f505', '00c2eb0b'))
    await node.fund(wallet.address, '1')
    await t.exception(wallet.pay('1.5'), /gave other bytes/)
    lie('scripthash.listunspent', (coins) => coins.map((coin) => ({ ...coin, value: coin.value * 2 })))
    t.is((await wallet.pay('1.5')).violations[0].rule, 'insufficient_funds')
    node.electrum.intercept = undefined
    node.electrum.rate = 50_000
    await t.exception(wallet.pay('0.1'), /more than 1000 sat\/vB/)

    node.electrum.rate = 2
    const sent = await wallet.pay('0.1')
    await node.mineOnly()
    const height = await node.rpc('getblockcount')
    let asked = 0
    node.electrum.intercept = async (method, _, answer) => {
      if (method === 'transaction.get_merkle' && ++asked) return { pos: 1, merkle: [sent.txHash] }
      if (method !== 'scripthash.get_history') return answer()
      return (await answer()).map((entry) => (entry.height > 0 ? entry : { ...entry, height }))
    }
    await eventually(() => asked > 1)
    t.is((await wallet.look(sent)).status, 'submitted')
    node.electrum.intercept = undefined
    await node.mine()
    t.is((await wallet.outcome(sent)).status, 'confirmed')
  })

  test('a server that finds the history too long is left for the next one', async (t) => {
    const strict = await startElectrum(node.rpc)
    t.teardown(strict.close)
    strict.intercept = (method, _, answer) =>
      method === 'scripthash.get_history' ? Promise.reject(new Error('Too many history entries')) : answer()
    const wallet = await startBitcoinWallet(t, node, { settings: { rpc: [strict.url, node.url] } })
    const sent = await wallet.pay('0.1')
    await node.mine()
    t.is((await wallet.outcome(sent)).status, 'confirmed')
  })

  test('a server that swallows a payment is left for the next one, and one with no estimate still serves', async (t) => {
    const mute = await startElectrum(node.rpc)
    t.teardown(mute.close)
    mute.intercept = (method, _, answer) => {
      if (method === 'estimatefee') throw new Error('cannot estimate fee for 3 blocks')
      return method === 'transaction.broadcast' ? '0'.repeat(64) : answer()
    }
    const wallet = await startBitcoinWallet(t, node, { settings: { rpc: [mute.url, node.url] } })
    const sent = await wallet.pay('0.1')
    t.is(sent.action.details.feeRate, '1 sat/vB')
    await wallet.relayed(sent)
    await node.mine()
    t.is((await wallet.outcome(sent)).status, 'confirmed')
  })

  test('false heights do not blind the wallet to what a later server shows', async (t) => {
    const wallet = await startBitcoinWallet(t, node)
    const arrivals = async () => (await wallet.entries('transfer.received')).length
    await eventually(async () => (await arrivals()) === 1)
    const raised = (entry) => ({ ...entry, height: entry.height + 1e6 })
    let readings = 0
    node.electrum.intercept = async (method, _, answer) => {
      if (method === 'scripthash.subscribe') return `${readings}`
      if (method === 'scripthash.get_history' && ++readings) return (await answer()).map(raised)
      return method === 'headers.subscribe' ? raised(await answer()) : answer()
    }
    await eventually(() => readings > 1)
    node.electrum.intercept = undefined
    await node.fund(wallet.address, '0.5')
    await eventually(async () => (await arrivals()) === 2)
    t.pass()
  })

  test('a payment from a coin that was spent long ago fails once a server shows that', async (t) => {
    const wallet = await startBitcoinWallet(t, node)
    const past = {}
    node.electrum.intercept = async (method, _, answer) => {
      if (!/get_history|listunspent/.test(method)) return answer()
      past[method] ??= await answer()
      return answer()
    }
    const first = await wallet.pay('0.1')
    await node.mine(110)
    await wallet.outcome(first)
    await node.fund(wallet.address, '0.01')
    await eventually(async () => (await wallet.entries('transfer.received')).length === 2)

    node.electrum.intercept = (method, _, answer) => past[method] ?? answer()
    const stale = await wallet.pay('0.95')
    t.is(stale.status, 'submitted')
    node.electrum.intercept = undefined
    t.is((await wallet.outcome(stale)).status, 'failed')
    t.is((await wallet.limit('max_per_day', 'BTC')).spent, '0.1')
  })

  test('a lost reply pays once, and a silent server is named in errors beside the other chains', async (t) => {
    const wallet = await startBitcoinWallet(t, node, { chains: [await startChain(t)] })
    lie('transaction.broadcast', () => undefined)
    const sent = await wallet.pay('0.1')
    t.is(sent.status, 'submitted')
    await node.mine()
    t.is((await wallet.outcome(sent)).status, 'confirmed')
    t.is(await node.received(wallet.payees[0]), 0.1)

    node.electrum.intercept = () => new Promise(() => {})
    const { balances, errors } = await wallet.tool('wallet_balance_all')
    t.ok(balances.some(({ chain }) => chain === 'ethereum'))
    t.alike(
      errors.map(({ chain, message }) => [chain, message]),
      [['bitcoin', 'No node of bitcoin answered in time.']],
    )
  })
})
