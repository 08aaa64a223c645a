// Purser (policy, a synced journal, MCP over stdio) beside WDK's own transfer() and anvil's own rate.
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { Wallet } from 'ethers'
import { sleep } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import { connectClient, overStdio } from '../support/mcp.js'
import { eventually, policyWith, recipient, startWallet } from '../support/purser.js'
import { startProxy } from '../support/rpc-proxy.js'
import { benchmark, median, report, residentMb, timed } from './measure.js'

const [ROUNDS, CLIENTS, EACH] = [60, 16, 60]
const REST_MS = 20_000
const policy = policyWith([
  'type: max_per_day, symbol: USDT, amount: 100000',
  'type: max_fee_per_day, symbol: ETH, amount: 1',
])
const funds = { USDT: '100000', ETH: '10' }
const inParallel = (work) => Promise.all(Array.from({ length: CLIENTS }, (_, client) => work(client)))

let made = 0
async function pay(client) {
  const amount = (1 + ++made / 1e6).toFixed(6)
  const args = {
    amount,
    symbol: 'USDT',
    chain: 'ethereum',
    to: recipient(0),
    reason: 'Benchmark',
    confidence: 1,
  }
  const result = await client.callTool({ name: 'propose_payment', arguments: args })
  if (!['submitted', 'confirmed'].includes(result.structuredContent?.status))
    throw new Error(result.content[0].text)
}

async function latency(t, wallet) {
  const other = Wallet.createRandom()
  await wallet.chain.fund(other.address, funds)
  const args = ['test/bench/wdk-server.js', wallet.chain.url, wallet.chain.tokens.USDT, other.mnemonic.phrase]
  const baseline = await connectClient(t, new StdioClientTransport({ command: process.execPath, args }))
  const purser = await overStdio(t, wallet.home)
  const times = { purser: [], baseline: [] }
  for (let round = 0; round < ROUNDS; round++) {
    times.baseline.push(
      await timed(() =>
        baseline.callTool({ name: 'transfer', arguments: { to: recipient(0), amount: '1' } }),
      ),
    )
    await sleep(150)
    times.purser.push(await timed(() => pay(purser)))
    // WDK reuses a nonce that it read within the last 250 ms.
    await sleep(150)
  }
  const [ours, theirs] = [median(times.purser), median(times.baseline)]
  report('Median payment', `${ours.toFixed(1)} ms against WDK's ${theirs.toFixed(1)} ms`, ours / theirs, {
    atMost: 0.15,
  })
}

/** Pre-signed transfers sent straight to anvil, by as many clients. */
async function floorRate(t) {
  const chain = await startChain(t)
  const signer = Wallet.createRandom()
  await chain.fund(signer.address, funds)
  const data = `0xa9059cbb${recipient(0).slice(2).padStart(64, '0')}${'1'.padStart(64, '0')}`
  const transfer = {
    to: chain.tokens.USDT,
    data,
    chainId: 1,
    gasLimit: 100_000,
    maxFeePerGas: 10n ** 9n,
    maxPriorityFeePerGas: 1n,
  }
  const signed = await Promise.all(
    Array.from({ length: CLIENTS * EACH }, (_, nonce) => signer.signTransaction({ ...transfer, nonce })),
  )
  const ms = await timed(async () => {
    await inParallel(async () => {
      while (signed.length > 0) await chain.rpc('eth_sendRawTransaction', signed.shift())
    })
    // Anvil can leave unmined a transaction that came before the one with the nonce below it.
    while ((await chain.nonceOf(signer.address)) < CLIENTS * EACH) await chain.rpc('evm_mine')
  })
  return (CLIENTS * EACH * 1000) / ms
}

async function throughput(t) {
  const wallet = await startWallet(t, { policy, funds })
  const clients = await inParallel(() => overStdio(t, wallet.home))
  const floor = await floorRate(t)
  const ms = await timed(async () => {
    await inParallel(async (client) => {
      for (let n = 0; n < EACH; n++) await pay(clients[client])
    })
    await eventually(async () => (await wallet.status()).proposals.confirmed === CLIENTS * EACH)
  })
  const rate = (CLIENTS * EACH * 1000) / ms
  const landed = `${await wallet.chain.nonceOf(wallet.address)} of ${CLIENTS * EACH} landed`
  report(
    `${CLIENTS} clients`,
    `${landed}, ${rate.toFixed(0)}/s against anvil's ${floor.toFixed(0)}/s`,
    rate / floor,
    { atLeast: 0.5 },
  )
}

async function roundTrips(t) {
  const delay = 200
  const node = await startProxy(t, await startChain(t))
  const client = await overStdio(t, (await startWallet(t, { chains: [node], policy, funds })).home)
  node.intercept = (calls, forward) => sleep(delay).then(() => forward(calls))
  const times = []
  for (let round = 0; round < 5; round++) times.push(await timed(() => pay(client)))
  report(
    'Round trips in sequence',
    `${median(times).toFixed(0)} ms on a node that takes ${delay} ms`,
    Math.floor(median(times) / delay),
    { atMost: 2 },
  )
}

await benchmark(async (t) => {
  const wallet = await startWallet(t, { policy, funds })
  const { pids } = await wallet.status()
  function memory(when, atMost) {
    const [daemon, isolate] = [residentMb(pids.daemon), residentMb(pids.wallet)]
    report(`MB ${when}`, `daemon ${daemon.toFixed(0)}, isolate ${isolate.toFixed(0)}`, daemon + isolate, {
      atMost,
    })
  }
  await sleep(REST_MS)
  memory('at rest after unlock', 120)
  await wallet.outcome(await wallet.pay('1'))
  memory('just after a payment', 150)
  await latency(t, wallet)
  memory(`just after ${ROUNDS} more`, 150)
  await sleep(REST_MS)
  memory('at rest after those', 120)
})
await benchmark(throughput)
await benchmark(roundTrips)
