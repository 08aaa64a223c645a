import test from 'brittle'
import { setFeedAge, setFeedPrice, setSequencer } from '../../sandbox/feeds.js'
import { startMarket } from '../../sandbox/protocols.js'
import { rulesOf, startTrader } from '../../support/defi.js'
import { eventually, policyWith, recipient } from '../../support/purser.js'
import { startProxy } from '../../support/rpc-proxy.js'

test.configure({ timeout: 240_000 })

const DOLLARS = ['type: max_per_day, symbol: USD, amount: 500']

test('a dollar limit spans assets and kinds of action, also after a restart', async (t) => {
  const wallet = await startTrader(t, {
    limits: [...DOLLARS, 'type: max_fee_per_day, symbol: USD, amount: 20'],
  })
  const paid = await wallet.outcome(await wallet.pay('0.1', recipient(0), { symbol: 'ETH' }))
  t.is(paid.action.usd, '250')
  t.ok(Math.abs(paid.feePaid.usd - paid.feePaid.amount * 2500) < 1e-5)
  t.is((await wallet.limit('max_fee_per_day', 'USD')).spent, paid.feePaid.usd)
  const swapped = await wallet.outcome(await wallet.swap('200', 'USDT', 'XAUT'))
  t.ok(Math.abs(swapped.received.usd - 200) < 1)

  await wallet.kill()
  await wallet.unlock()
  t.alike(rulesOf(await wallet.deposit('51')), ['max_per_day'])
  t.ok((await wallet.simulate({ type: 'payment', amount: '0.02', symbol: 'ETH' })).wouldApprove)
  await setFeedPrice(wallet.chain, 'ETH', 2501)
  t.absent((await wallet.simulate({ type: 'payment', amount: '0.02', symbol: 'ETH' })).wouldApprove)
})

test('with no fresh price a dollar limit blocks', async (t) => {
  const wallet = await startTrader(t, {
    chains: ['ethereum', 'arbitrum'],
    limits: DOLLARS,
    funds: { USDT: '10', ETH: '1' },
  })
  const [ethereum, arbitrum] = wallet.chains
  const decision = async (chain, symbol = 'ETH') =>
    (await wallet.simulate({ type: 'payment', amount: '0.01', symbol, chain, to: recipient(0) })).decision

  await setFeedAge(ethereum, 'ETH', 3600)
  t.is(await decision('ethereum'), 'allow')
  await setFeedAge(ethereum, 'ETH', 4000)
  const refused = await wallet.pay('0.01', recipient(0), { symbol: 'ETH' })
  t.alike([refused.status, rulesOf(refused)], ['rejected', ['max_per_day']])
  t.ok(/no fresh price for ETH/.test(refused.violations[0].message))
  for (const price of [0, -1]) {
    await setFeedPrice(ethereum, 'USDT', price)
    t.is(await decision('ethereum', 'USDT'), 'block', `a price of ${price}`)
  }

  t.is(await decision('arbitrum'), 'allow')
  await setSequencer(arbitrum, { up: false, seconds: 7200 })
  t.is(await decision('arbitrum'), 'block', 'the sequencer is down')
  await setSequencer(arbitrum, { up: true, seconds: 60 })
  t.is(await decision('arbitrum'), 'block', 'it has only just come back')

  const { balances } = await wallet.tool('wallet_balance_all')
  t.alike(
    balances.filter(({ usd }) => usd !== undefined).map(({ chain, symbol }) => `${chain} ${symbol}`),
    ['ethereum XAUT', 'ethereum USDC'],
  )
})

test("a chain without feeds takes another's prices, and waits for them only under a dollar limit", async (t) => {
  const prices = await startProxy(t, await startMarket(t, 'ethereum'))
  const wallet = await startTrader(t, { chains: ['plasma', prices], funds: {} })
  await wallet.chain.fund(wallet.address, { USDT: '100', XPL: '10' })
  const [received] = await eventually(async () => {
    const entries = await wallet.entries('transfer.received')
    return entries.length > 0 && entries
  })
  t.is(received.data.usd, '100')
  t.is((await wallet.tool('wallet_balance', { chain: 'plasma', symbol: 'USDT' })).usd, '100')

  prices.intercept = () => new Promise(() => {})
  prices.requests.length = 0
  const paid = await wallet.pay('5', recipient(0), { chain: 'plasma' })
  t.alike([paid.status, paid.action.usd], ['submitted', '5'])
  t.alike(
    prices.requests.flat().filter(({ method }) => method === 'eth_call'),
    [],
    'no price was asked for',
  )

  const { balances, positions, errors } = await wallet.tool('wallet_balance_all')
  t.alike([balances.length, positions, errors.map(({ chain }) => chain)], [2, [], ['ethereum']])

  await wallet.seal(policyWith(DOLLARS))
  t.alike(rulesOf(await wallet.pay('6', recipient(0), { chain: 'plasma' })), ['max_per_day'])
})

test('balances, positions and prices take one request to each chain, and a price adds none to a payment', async (t) => {
  const node = await startProxy(t, await startMarket(t, 'ethereum'))
  const wallet = await startTrader(t, { chains: [node], limits: DOLLARS })
  await wallet.outcome(await wallet.deposit('10'))
  async function requestsOf(work) {
    node.requests.length = 0
    await work()
    return node.requests.filter((calls) => calls.some(({ method }) => method === 'eth_call')).length
  }
  t.is(await requestsOf(() => wallet.tool('wallet_balance_all')), 1)
  t.is(await requestsOf(() => wallet.pay('1')), 1)
})
