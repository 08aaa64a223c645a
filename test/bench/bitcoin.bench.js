// Bitcoin on regtest: Purser through its daemon, beside WDK's own account called in this process.
import '../support/wdk-btc.js'
import { generateMnemonic } from '@scure/bip39'
import { wordlist } from '@scure/bip39/wordlists/english.js'
import { spend } from '../../app/owner/actions.ts'
import { sleep } from '../../shared/time.ts'
import { startBitcoinWallet } from '../support/bitcoin.js'
import { BITCOIND, startBitcoin } from '../support/bitcoind.js'
import { benchmark, median, report, residentMb, timed } from './measure.js'

const PAYMENTS = 10
const SWEPT_COINS = 200
const SETTLE_MS = 6000

async function startPeer(t, node) {
  const { WalletAccountBtc } = await import('@tetherto/wdk-wallet-btc')
  const clientConfig = { host: '127.0.0.1', port: Number(new URL(node.url).port) }
  const config = { network: 'regtest', client: { type: 'electrum', clientConfig } }
  const account = new WalletAccountBtc(generateMnemonic(wordlist), "0'/0/0", config)
  t.teardown(() => account.dispose())
  await node.fund(await account.getAddress(), '1')
  return (to, value) => account.sendTransaction({ to, value, feeRate: 2 })
}

async function measure(t) {
  const node = await startBitcoin(t)
  const payees = await Promise.all(Array.from({ length: PAYMENTS }, () => node.newAddress()))
  const wallet = await startBitcoinWallet(t, node, { payees, coins: [] })
  async function memory() {
    await sleep(SETTLE_MS)
    const { pids } = await wallet.status()
    return residentMb(pids.daemon) + residentMb(pids.wallet)
  }
  await wallet.balance()
  report('MB at rest', 'daemon and isolate, Bitcoin watched and unused', await memory(), { atMost: 150 })

  await node.fund(wallet.address, '1')
  const first = await timed(() => wallet.pay('0.0001'))
  console.log(`The first payment, which loads the libraries: ${first.toFixed(0)} ms`)
  const payers = {
    Purser: (to, value) => wallet.pay(`${value / 1e8}`, to),
    WDK: await startPeer(t, node),
  }
  await payers.WDK(payees[0], 10_000)

  const figures = {}
  for (const [name, pay] of Object.entries(payers)) {
    await node.mine()
    const times = []
    for (const to of payees) times.push(await timed(() => pay(to, 20_000)))
    await node.mine()
    const ms = await timed(() => Promise.allSettled(payees.map((to) => pay(to, 30_000))))
    figures[name] = { one: median(times), ms, landed: (await node.rpc('getrawmempool')).length }
  }
  const { Purser: ours, WDK: theirs } = figures
  const both = (show) => `Purser ${show(ours)}, WDK ${show(theirs)}`
  const rate = ({ landed, ms }) => landed / ms
  report(
    'One payment, times as fast',
    both(({ one }) => `${one.toFixed(1)} ms`),
    theirs.one / ours.one,
    { atLeast: 2 },
  )
  report(
    `${PAYMENTS} at once from one coin, times as many landed per second`,
    both(({ landed, ms }) => `${landed} in ${ms.toFixed(0)} ms`),
    rate(ours) / rate(theirs),
    { atLeast: 2 },
  )
  node.electrum.intercept = (_method, _params, answer) => sleep(100).then(answer)
  for (const [when, restMs] of [
    ['100 ms away', 1500],
    ['100 ms away, just after a block', 0],
  ]) {
    const far = { Purser: [], WDK: [] }
    for (const to of payees) {
      await node.mine()
      await sleep(restMs)
      for (const [name, pay] of Object.entries(payers))
        far[name].push(await timed(() => pay(to, 40_000 + restMs)))
    }
    const [oursFar, theirsFar] = [median(far.Purser), median(far.WDK)]
    const detail = `Purser ${oursFar.toFixed(0)} ms, WDK ${theirsFar.toFixed(0)} ms`
    report(`One payment, ${when}`, detail, oursFar / theirsFar, { atMost: 0.5 })
  }
  node.electrum.intercept = undefined
  console.log(`MB at rest after paying: ${(await memory()).toFixed(0)}`)

  for (let coin = 0; coin < SWEPT_COINS; coin++) {
    await node.rpc('sendtoaddress', wallet.address, '0.001')
    if (coin % 20 === 19) await node.mine()
  }
  const all = { type: 'payment', chain: 'bitcoin', symbol: 'BTC', amount: 'all', to: payees[0] }
  const sweep = await timed(() => wallet.asOwner((owner) => spend(owner, all)))
  console.log(`Sending all of ${SWEPT_COINS} coins: ${sweep.toFixed(0)} ms`)

  node.electrum.intercept = () => new Promise(() => {})
  const silent = await timed(() => wallet.tool('wallet_balance_all'))
  report('Seconds for all balances', 'with a silent Electrum server', silent / 1000, { atMost: 3 })
}

if (BITCOIND) await benchmark(measure)
else console.log('Skipped: there is no bitcoind. .ci/bitcoind installs one.')
