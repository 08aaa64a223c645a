// One batch over MCP beside WDK's transfer() in a loop, both on a node that is 100 ms away.
import './tuned-ethers.js'
import WDK from '@tetherto/wdk'
import WalletManagerEvm from '@tetherto/wdk-wallet-evm'
import { Wallet } from 'ethers'
import { sleep } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import { overStdio } from '../support/mcp.js'
import { policyWith, recipient, startWallet } from '../support/purser.js'
import { isBroadcast, startProxy } from '../support/rpc-proxy.js'
import { benchmark, median, report, timed } from './measure.js'

const [PAYMENTS, DELAY_MS, ROUNDS] = [100, 100, 3]
const funds = { USDT: '100000', ETH: '10' }
const limits = [
  'type: max_per_day, symbol: USDT, amount: 100000',
  'type: max_fee_per_day, symbol: ETH, amount: 1',
]

/** The longest chain of requests, each made after the answer to the one before. */
function inSequence(requests) {
  let [count, free] = [0, 0]
  for (const { start, end } of requests.toSorted((a, b) => a.end - b.end))
    if (start >= free) [count, free] = [count + 1, end]
  return count
}

await benchmark(async (t) => {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, {
    chains: [node],
    policy: policyWith(limits, { trusted: PAYMENTS }),
    funds,
  })
  const client = await overStdio(t, wallet.home)
  let requests = []
  node.intercept = async (calls, forward) => {
    const start = performance.now()
    const answers = await sleep(DELAY_MS).then(() => forward(calls))
    if (calls.some((call) => isBroadcast(call) || call.method === 'eth_estimateGas'))
      requests.push({ start, end: performance.now() })
    return answers
  }

  const [times, trips] = [[], []]
  for (let round = 1; round <= ROUNDS; round++) {
    const payment = (_, n) => ({ to: recipient(n), amount: `${round}`, symbol: 'USDT', chain: 'ethereum' })
    const args = { payments: Array.from({ length: PAYMENTS }, payment), reason: 'Benchmark', confidence: 1 }
    let batch
    requests = []
    times.push(
      await timed(async () => (batch = await client.callTool({ name: 'propose_batch', arguments: args }))),
    )
    trips.push(inSequence(requests))
    if ((await wallet.outcome(batch.structuredContent)).status !== 'confirmed')
      throw new Error(batch.content[0].text)
  }
  await wallet.stop()

  const other = Wallet.createRandom()
  await node.fund(other.address, funds)
  const wdk = new WDK(other.mnemonic.phrase).registerWallet('ethereum', WalletManagerEvm, {
    provider: node.url,
    chainId: 1,
  })
  const account = await wdk.getAccount('ethereum', 0)
  const theirs = await timed(async () => {
    for (let n = 0; n < PAYMENTS; n++)
      await account.transfer({ token: node.tokens.USDT, recipient: recipient(n), amount: 1_000_000n })
  })
  const ours = median(times)
  report('Round trips in sequence', `${PAYMENTS} payments`, Math.max(...trips), { atMost: 4 })
  report('A batch', `${ours.toFixed(0)} ms against WDK's ${theirs.toFixed(0)} ms`, ours / theirs, {
    atMost: 0.05,
  })
})
