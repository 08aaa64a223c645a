import test from 'brittle'
import { sleep } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import { eventually, startWallet } from '../support/purser.js'
import { answering, refusal, startProxy } from '../support/rpc-proxy.js'
import { newOfficialBuyer, startFacilitator } from './official.js'
import { offerOn, settle, startBuyer, startSeller } from './support.js'

const changing = (method, change) =>
  answering((call, answer) => call.method === method && change(answer, call))

const cappedLogs = changing('eth_getLogs', (answer, { params: [{ fromBlock, toBlock }] }) =>
  toBlock - fromBlock < 10 ? answer : refusal(answer, 'block range is too wide'),
)

test('buying through a poor node', { timeout: 240_000 }, async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'base'), startSeller(t)])
  const node = await startProxy(t, chain)
  const wallet = await startBuyer(t, [node], [seller])
  const buy = async (path) => (await wallet.fetch(seller.sell(path, [offerOn(chain)]))).payment

  await t.test(
    'a node whose height trails its blocks is followed, and not asked without a pause',
    async (t) => {
      const payment = await buy('/trailing')
      let readings = 0
      node.intercept = changing('eth_blockNumber', (answer) => {
        readings++
        return { ...answer, result: `0x${(answer.result - 1).toString(16)}` }
      })
      await settle(chain, seller.payments('/trailing')[0])
      await eventually(() => readings > 0)
      await sleep(1000)
      t.ok(readings < 40, `${readings} readings`)
      await chain.rpc('evm_mine')
      t.is((await wallet.outcome(payment)).status, 'confirmed')
    },
  )

  await t.test(
    'a purchase is confirmed although the node lacks the state at the confirmation depth',
    async (t) => {
      const deep = await startBuyer(t, [node], [seller], {
        config: { chains: { base: { confirmations: 5 } } },
      })
      let mined = Number.POSITIVE_INFINITY
      node.intercept = changing('eth_call', (answer, { params: [, block] }) =>
        block < mined ? refusal(answer, 'missing trie node') : answer,
      )
      const { payment } = await deep.fetch(seller.sell('/deep', [offerOn(chain)]))
      await settle(chain, seller.payments('/deep')[0])
      await chain.rpc('anvil_mine', 5)
      mined = Number(await chain.rpc('eth_blockNumber'))
      t.is((await deep.outcome(payment)).status, 'confirmed')
    },
  )

  await t.test('a backlog is settled although the node refuses many calls at once', async (t) => {
    const payments = []
    while (payments.length < 30) payments.push(await buy('/many'))
    await wallet.stop()
    for (const payment of seller.payments('/many')) await settle(chain, payment)
    node.intercept = (calls, forward) => (calls.length > 25 ? 429 : forward(calls))
    await wallet.unlock()
    for (const payment of payments) t.is((await wallet.outcome(payment)).status, 'confirmed')
  })

  await t.test("a node that lacks an earlier purchase's block holds up no new one", async (t) => {
    node.intercept = changing('eth_getBlockByNumber', (answer, { params: [block] }) =>
      block === 'latest' ? answer : { ...answer, result: null },
    )
    await wallet.unlock()
    t.is((await buy('/next')).status, 'submitted')
  })
})

async function startShop(t, facilitated) {
  const [chain, upstream] = await Promise.all([startChain(t, 'base'), startSeller(t)])
  const node = await startProxy(t, chain)
  const slow = upstream.route('/slow', async (_call, response) => {
    await chain.rpc('anvil_mine', 25)
    response.end('goods')
  })
  const facilitator = facilitated ? (await startFacilitator(t, chain)).url : undefined
  const wallet = await startWallet(t, {
    chains: [node],
    funds: { ETH: '1' },
    config: { x402: { facilitator, services: { slow: { price: '0.25', upstream: slow } } } },
  })
  const buyer = await newOfficialBuyer(chain)
  async function sell() {
    const answer = await buyer.fetch(`${(await wallet.status()).url}/x402/slow`)
    return [answer.status, await answer.text(), (await wallet.tool('x402_status')).totalEarned]
  }
  return { chain, node, sell }
}

const SOLD = [200, 'goods', { USDC: '0.25' }]

test("a buyer gets its answer on the wallet's own receipt, while the node's logs lag", async (t) => {
  const { chain, node, sell } = await startShop(t, false)
  node.intercept = changing('eth_getLogs', (answer) => ({ ...answer, result: [] }))
  t.alike(await sell(), SOLD)

  await chain.rpc('evm_setAutomine', false)
  const selling = sell()
  await eventually(async () => Number((await chain.rpc('txpool_status')).pending) > 0)
  let looks = 0
  node.intercept = answering(({ method }, answer) => {
    if (method === 'eth_call') looks++
    if (method !== 'eth_getBlockByNumber' || !answer.result) return answer
    const timestamp = `0x${(Number(answer.result.timestamp) + 4000).toString(16)}`
    return { ...answer, result: { ...answer.result, timestamp } }
  })
  await Promise.race([selling, eventually(() => looks > 3)])
  node.intercept = undefined
  await chain.rpc('evm_mine')
  t.alike(await selling, [200, 'goods', { USDC: '0.5' }], 'and is not refused on a wrong block time')
})

test("a facilitator's settlement is found through a node that serves logs ten blocks at a time", async (t) => {
  const { node, sell } = await startShop(t, true)
  node.intercept = cappedLogs
  t.alike(await sell(), SOLD)
})

test('a settlement that the token shows and the logs do not yet is waited for', async (t) => {
  const { node, sell } = await startShop(t, true)
  let hidden = 0
  node.intercept = changing('eth_getLogs', (answer, { params: [{ topics }] }) =>
    Array.isArray(topics[0]) && hidden++ < 3 ? { ...answer, result: [] } : answer,
  )
  t.alike([await sell(), hidden > 3], [SOLD, true])
})
