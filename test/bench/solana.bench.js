// A token payment on Solana, on a node 100 ms away: Purser through its daemon, beside WDK in this process.
import { generateMnemonic } from '@scure/bip39'
import { wordlist } from '@scure/bip39/wordlists/english.js'
import { WalletAccountSolana } from '@tetherto/wdk-wallet-solana'
import { sleep } from '../../shared/time.ts'
import { startSolanaWallet } from '../solana/wallet.js'
import { benchmark, median, report, residentMb, timed } from './measure.js'

const PAYMENTS = 9
const ROUND_TRIP_MS = 100

await benchmark(async (t) => {
  const wallet = await startSolanaWallet(t)
  const { node, payees } = wallet
  const peer = await WalletAccountSolana.at(generateMnemonic(wordlist), "0'/0'", { rpcUrl: node.url })
  await node.fund(await peer.getAddress(), { USDT: '100', SOL: '1' })
  await node.fund(payees[0], { USDT: '1' })
  node.beforeAnswer = () => sleep(ROUND_TRIP_MS)

  // Each returns once a node has taken the transaction.
  const payers = {
    Purser: (amount) => wallet.pay(`${amount}`),
    WDK: (amount) => peer.transfer({ token: node.tokens.USDT, recipient: payees[0], amount: amount * 1e6 }),
  }
  const ms = {}
  for (const [name, pay] of Object.entries(payers)) {
    const before = node.mined.length
    const times = []
    for (let amount = 1; amount <= PAYMENTS; amount++) times.push(await timed(() => pay(amount)))
    if (node.mined.length !== before + PAYMENTS) throw new Error(`${name} did not land every payment`)
    ms[name] = median(times)
  }
  const detail = `Purser ${ms.Purser.toFixed(0)} ms, WDK ${ms.WDK.toFixed(0)} ms`
  report("One payment, as a share of WDK's time", detail, ms.Purser / ms.WDK, { atMost: 0.5 })
  const { pids } = await wallet.status()
  console.log(`MB after paying: ${(residentMb(pids.daemon) + residentMb(pids.wallet)).toFixed(0)}`)
})
