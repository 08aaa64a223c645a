import test from 'brittle'
import { startMarket } from '../../sandbox/protocols.js'
import { startRelayer } from '../../sandbox/relayer.js'
import { startTrader } from '../../support/defi.js'
import { eventually } from '../../support/purser.js'
import { answering, limitedTo, prunedLogs, refusal, startProxy } from '../../support/rpc-proxy.js'

const QUOTE = '0xc6a5026a'

test('swaps and bridges through poor nodes', { timeout: 400_000 }, async (t) => {
  const chains = [await startMarket(t, 'ethereum'), await startMarket(t, 'arbitrum')]
  const [ethereum, arbitrum] = [await startProxy(t, chains[0]), await startProxy(t, chains[1])]
  const wallet = await startTrader(t, { chains: [ethereum, arbitrum] })
  const swap = (toSymbol) => wallet.simulate({ type: 'swap', amount: '50', toSymbol })
  const relayer = startRelayer(t, chains)

  async function bridge(amount) {
    await relayer.pause()
    const proposal = await wallet.bridge(amount)
    await eventually(async () =>
      /has left/.test((await wallet.tool('proposal_status', { id: proposal.id })).note),
    )
    return proposal
  }

  await t.test('a route is found at 25 calls a second', async (t) => {
    ethereum.intercept = limitedTo(25)
    t.is((await swap('XAUT')).decision, 'allow')
  })

  await t.test("a node's failure to quote one pool does not choose a worse one", async (t) => {
    const isQuote = ({ method, params: [call] }) =>
      method === 'eth_call' && call.data.startsWith(QUOTE) && Number(`0x${call.data.slice(202, 266)}`) === 500
    ethereum.intercept = answering((call) => isQuote(call) && refusal(call, 'request timed out'))
    const { decision, violations } = await swap('ETH')
    t.alike([decision, /request timed out/.test(violations[0].message)], ['block', true])
    ethereum.intercept = undefined
  })

  const statusOf = async ({ id }) => (await wallet.tool('proposal_status', { id })).status
  const isHead = ({ method, params }) => method === 'eth_getBlockByNumber' && params[0] === 'latest'
  const raising = (field, by) =>
    answering((call, answer) => {
      if (!isHead(call)) return undefined
      const raised = `0x${(Number(answer.result[field]) + by).toString(16)}`
      return { ...answer, result: { ...answer.result, [field]: raised } }
    })

  await t.test("a block's time that is not borne out does not stretch a swap's deadline", async (t) => {
    const early = raising('timestamp', 3000)
    // The wallet asks each node in a request of its own.
    ethereum.intercept = (calls, forward) => (calls.length > 1 ? early(calls, forward) : forward(calls))
    const { txHash } = await wallet.outcome(await wallet.swap('0.01', 'ETH', 'USDT'))
    ethereum.intercept = undefined
    const { input } = await ethereum.rpc('eth_getTransactionByHash', txHash)
    t.ok(Number(`0x${input.slice(10, 74)}`) < Date.now() / 1000 + 30 * 60)
  })

  await t.test('heads that are too high hide neither an arrival nor the reorg that undoes it', async (t) => {
    await arbitrum.rpc('anvil_mine', 1)
    arbitrum.intercept = raising('number', 100_000)
    const proposal = await bridge('10')
    arbitrum.intercept = undefined
    const before = await arbitrum.rpc('evm_snapshot')
    await relayer.deliverNow()
    t.is((await wallet.outcome(proposal)).status, 'confirmed')

    // The arrival is looked at by asking for the head alone.
    const looks = () => arbitrum.requests.filter((calls) => calls.length === 1 && isHead(calls[0])).length
    const seen = looks()
    arbitrum.intercept = raising('number', 100_000)
    await eventually(() => looks() >= seen + 2)
    arbitrum.intercept = undefined
    await arbitrum.rpc('evm_revert', before)
    await arbitrum.rpc('anvil_mine', 5)
    await eventually(async () => (await statusOf(proposal)) === 'submitted')
    const another = startRelayer(t, chains)
    t.is((await wallet.outcome(proposal)).status, 'confirmed')
    await another.stop()
  })

  await t.test('an arrival is seen by a node that keeps 100 blocks of logs', async (t) => {
    arbitrum.intercept = prunedLogs(arbitrum)
    const proposal = await bridge('11')
    await arbitrum.rpc('anvil_mine', 150)
    await relayer.deliverNow()
    t.is((await wallet.outcome(proposal)).status, 'confirmed')
  })

  await t.test(
    'an arrival that the logs first lacked is found by the second reading',
    { timeout: 200_000 },
    async (t) => {
      let lagging = true
      let readUpTo = 0
      arbitrum.intercept = answering((call, answer) => {
        if (call.method !== 'eth_getLogs') return undefined
        const [{ fromBlock, toBlock, topics }] = call.params
        if (toBlock - fromBlock >= 100) return refusal(call, 'block range is too wide')
        // Of the wallet's filters, only the bridge's names two values.
        if (topics[2] && topics[1]) readUpTo = Number(toBlock)
        return lagging && { ...answer, result: [] }
      })
      const proposal = await bridge('12')
      await relayer.deliverNow()
      await arbitrum.rpc('anvil_mine', 100)
      const head = Number(await arbitrum.rpc('eth_blockNumber'))
      await eventually(() => readUpTo === head)
      lagging = false
      await arbitrum.rpc('anvil_mine', 500)
      // A second reading that came in the middle of those blocks is followed by the next a minute later.
      t.ok(await eventually(async () => (await wallet.outcome(proposal)).status === 'confirmed', 120_000))
    },
  )
})
