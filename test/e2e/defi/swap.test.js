import test from 'brittle'
import { parseAmount } from '../../../shared/money/amount.ts'
import { setFeedAge } from '../../sandbox/feeds.js'
import { setPrice } from '../../sandbox/protocols.js'
import { setPoolPrice } from '../../sandbox/uniswap.js'
import { rulesOf, setAllowance, startTrader, TRADING, uniswap } from '../../support/defi.js'
import { eventually } from '../../support/purser.js'

test.configure({ timeout: 240_000 })

test('swaps move exactly what they report, and each return is in the journal once', async (t) => {
  const wallet = await startTrader(t)
  const done = []
  for (const [amount, from, to, route] of [
    ['400', 'USDT', 'XAUT', /^USDT to XAUT \(0.05% pool\)$/],
    ['1', 'USDT', 'ETH', /0.01% pool/],
    ['500', 'USDT', 'ETH', /0.05% pool/],
    ['0.1', 'ETH', 'USDT', /^ETH to USDT/],
    ['0.1', 'ETH', 'XAUT', /^ETH to USDT .* to XAUT/],
    ['0.1', 'xaut0', 'eth', /^XAUT to USDT .* to ETH/],
  ]) {
    const symbols = ['USDT', 'XAUT', 'ETH']
    const before = await Promise.all(symbols.map((symbol) => wallet.holds(symbol)))
    const swap = await wallet.outcome(await wallet.swap(amount, from, to))
    const { status, action, received, feePaid } = swap
    t.is(status, 'confirmed', action.summary)
    t.ok(route.test(action.details.route), action.details.route)
    t.ok(parseAmount(received.amount) >= parseAmount(action.receive.amount))
    t.ok(parseAmount(feePaid.amount) <= parseAmount(action.fee.amount))
    for (const [at, symbol] of symbols.entries()) {
      const part = (money) => (money.symbol === symbol ? parseAmount(money.amount) : 0n)
      t.is(await wallet.holds(symbol), before[at] + part(received) - part(action) - part(feePaid), symbol)
    }
    done.push(received)
  }
  t.is(await wallet.allowance(uniswap.router), 0n)
  t.is((await wallet.limit('max_per_day')).spent, '901', 'what comes out refunds nothing')

  await eventually(async () => (await wallet.entries('transfer.received')).length >= done.length)
  const rows = (list) => list.map(({ txHash, amount, symbol }) => `${txHash} ${amount} ${symbol}`).sort()
  t.alike(rows((await wallet.entries('transfer.received')).map(({ data }) => data)), rows(done))
})

test('a standing USDT allowance is cleared first, with all three fees in the quote', async (t) => {
  const wallet = await startTrader(t)
  const trial = { type: 'swap', amount: '5', toSymbol: 'XAUT' }
  const plain = await wallet.simulate(trial)
  await setAllowance(wallet, uniswap.router, 1_000_000)
  t.is(await wallet.allowance(uniswap.router), 1_000_000n)
  const quote = await wallet.simulate(trial)
  t.is(quote.action.details.steps, 'clear the old allowance, allow the exact amount, swap')
  t.ok(parseAmount(quote.fee.amount) > parseAmount(plain.fee.amount))
  t.is(await wallet.chain.nonceOf(wallet.address), 0, 'simulating sends nothing')

  const { status, feePaid } = await wallet.outcome(await wallet.swap('5', 'USDT', 'XAUT'))
  t.is(status, 'confirmed')
  t.is(await wallet.chain.nonceOf(wallet.address), 3)
  t.is(await wallet.holds('ETH'), parseAmount('1') - parseAmount(feePaid.amount))
  t.ok(parseAmount(feePaid.amount) <= parseAmount(quote.fee.amount))
  t.is(await wallet.allowance(uniswap.router), 0n)
})

test('a rigged pool is refused, and a quote with no fresh price is asked about', async (t) => {
  const wallet = await startTrader(t)
  await setPoolPrice(wallet.chain, 'ETH', 2460)
  t.is(
    (await wallet.simulate({ type: 'swap', amount: '0.1', symbol: 'ETH', toSymbol: 'USDT' })).decision,
    'allow',
  )
  await setPoolPrice(wallet.chain, 'ETH', 2440)
  const rigged = await wallet.swap('0.1', 'ETH', 'USDT')
  t.is(rigged.status, 'rejected')
  t.alike(rulesOf(rigged), ['bad_price'])

  await setFeedAge(wallet.chain, 'XAUT', 90_000)
  for (const symbol of ['XAUT', 'USAT']) {
    const asked = await wallet.swap('10', 'USDT', symbol)
    t.is(asked.status, 'pending_approval')
    t.alike(rulesOf(asked), ['no_fresh_price'])
  }
  t.is(await wallet.chain.nonceOf(wallet.address), 0)
})

test('an approved swap never promises less than the owner was shown', async (t) => {
  const limits = [...TRADING, 'type: ask_above, symbol: USDT, amount: 1', 'type: max_slippage, percent: 1']
  const wallet = await startTrader(t, { limits })
  const [first, second] = [await wallet.swap('400', 'USDT', 'XAUT'), await wallet.swap('401', 'USDT', 'XAUT')]
  const { receive, details } = first.action
  t.is(receive.amount, (Math.floor(Number.parseFloat(details.quote) * 0.99e6) / 1e6).toString())

  await setPrice(wallet.chain, 'XAUT', 4020)
  await wallet.approve(first.id)
  const done = await wallet.outcome(first)
  t.is(done.status, 'confirmed')
  t.is(done.action.receive.amount, receive.amount)

  await setPrice(wallet.chain, 'XAUT', 4100)
  await wallet.approve(second.id)
  t.alike(rulesOf(await wallet.outcome(second)), ['quote_moved'])
  t.is(await wallet.holds('USDT'), parseAmount('600'))
})

test('parallel swaps, deposits and payments all land, within the limit', async (t) => {
  const wallet = await startTrader(t, {
    limits: ['type: max_per_day, symbol: USDT, amount: 90', ...TRADING.slice(1)],
  })
  // Each has an amount of its own, or it would be a twin of the others.
  const kinds = [(amount) => wallet.swap(amount, 'USDT', 'XAUT'), wallet.deposit]
  const proposals = await Promise.all([
    wallet.pay('10'),
    ...Array.from({ length: 11 }, (_, n) => kinds[n % 2](`9.9${n + 10}`)),
  ])
  const ended = await Promise.all(proposals.map(wallet.outcome))
  const statuses = ended.map(({ status }) => status)
  const spent = ended.flatMap(({ status, action }) =>
    status === 'confirmed' ? parseAmount(action.amount) : [],
  )
  t.alike(statuses.sort(), [...Array(9).fill('confirmed'), ...Array(3).fill('rejected')])
  t.is(
    await wallet.holds('USDT'),
    spent.reduce((left, each) => left - each, parseAmount('1000')),
  )
  t.is(await wallet.allowance(uniswap.router), 0n)
})

test('a swap that cannot work is refused with its cause, and nothing is sent', async (t) => {
  const wallet = await startTrader(t, {
    rest: 'rules: [{ id: no-gold, match: { sink: swap }, when: { arg: toSymbol, equals: XAUT }, action: block }]',
  })
  await t.exception(wallet.swap('1', 'USDT', 'usdt0'), /for itself/)
  await t.exception(wallet.swap('1', 'USDT', 'BTC'), /not an asset on ethereum/)
  await t.exception(wallet.swap('0.0000001', 'USDT', 'ETH'), /more decimals/)
  await t.exception(wallet.swap('0.000000000000000001', 'ETH', 'USDT'), /No Uniswap pool/)
  t.alike(rulesOf(await wallet.swap('2', 'ETH', 'USDT')), ['insufficient_funds'])
  t.alike(rulesOf(await wallet.swap('1', 'USDT', 'XAUT')), ['no-gold'])
  t.alike(rulesOf(await wallet.simulate({ type: 'swap', amount: '1001' })), ['max_per_day'])

  await wallet.chain.rpc('anvil_setCode', uniswap.router, '0x')
  await t.exception(wallet.swap('0.1', 'ETH', 'USDT'), /no Uniswap router/)
  t.is(await wallet.chain.nonceOf(wallet.address), 0)
})
