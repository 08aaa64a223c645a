import { writeFileSync } from 'node:fs'
import test from 'brittle'
import { ZERO_ADDRESS } from '../../shared/families/evm/address.ts'
import { assetsOf, KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { sleep } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import {
  configFor,
  createHome,
  eventually,
  policyWith,
  ROOMY,
  recipient,
  rules,
  startWallet,
  TEN_A_DAY,
} from '../support/purser.js'
import { startProxy } from '../support/rpc-proxy.js'

const times = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)))

test('a daily limit outlasts a restart and a new policy version', async (t) => {
  const wallet = await startWallet(t, { policy: policyWith(TEN_A_DAY) })
  t.is((await wallet.outcome(await wallet.pay('6'))).status, 'confirmed')
  await wallet.stop()
  await wallet.unlock()
  t.alike(rules(await wallet.pay('6', recipient(1))), ['max_per_day'])
  t.is(await wallet.seal(policyWith(TEN_A_DAY, { trusted: 4 })), 2)
  t.alike(rules(await wallet.pay('6', recipient(1))), ['max_per_day'])
  t.is((await wallet.limit('max_per_day')).remaining, '4')
})

test('of 50 parallel payments on a slow node, exactly the limit lands', async (t) => {
  const node = await startProxy(t, await startChain(t))
  node.intercept = (calls, forward) => sleep(100 + Math.random() * 200).then(() => forward(calls))
  const wallet = await startWallet(t, { chains: [node], policy: policyWith(TEN_A_DAY, { trusted: 50 }) })
  const outcomes = await times(
    50,
    async (n) => (await wallet.outcome(await wallet.pay('1', recipient(n)))).status,
  )
  t.is(outcomes.filter((status) => status === 'confirmed').length, 10)
  t.is(outcomes.filter((status) => status === 'rejected').length, 40)
  t.is(await node.balanceOf(wallet.address, 'USDT'), '990')
})

test('payments back to back and 16 at once all land, on consecutive nonces', async (t) => {
  const wallet = await startWallet(t)
  const proposals = [
    await wallet.pay('0.5'),
    await wallet.pay('0.25'),
    ...(await times(16, (n) => wallet.pay(`${n + 1}`))),
  ]
  const nonces = []
  for (const proposal of proposals) {
    const { txHash } = await wallet.outcome(proposal)
    nonces.push(Number((await wallet.chain.rpc('eth_getTransactionByHash', txHash)).nonce))
  }
  t.alike(
    nonces.sort((a, b) => a - b),
    [...proposals.keys()],
  )
  t.is(await wallet.chain.balanceOf(recipient(0), 'USDT'), '136.75')
})

test('a recipient has one budget in any letter case, and a wrong checksum is refused', async (t) => {
  const wallet = await startWallet(t, {
    policy: policyWith([...ROOMY, 'type: max_per_recipient_per_day, symbol: USDT, amount: 6']),
  })
  const address = recipient(0)
  t.is((await wallet.pay('1', address.toLowerCase())).status, 'submitted')
  t.is((await wallet.pay('2', `0x${address.slice(2).toUpperCase()}`)).status, 'submitted')
  t.is((await wallet.pay('3', 'payee 0')).action.to, address)
  t.alike(rules(await wallet.pay('0.1', address)), ['max_per_recipient_per_day'])
  await t.exception(
    wallet.pay(
      '1',
      address.replace(/[a-f]/, (letter) => letter.toUpperCase()),
    ),
    /wrong checksum/,
  )
})

test('bad input is refused with its cause, and nothing moves', async (t) => {
  const wallet = await startWallet(t, { funds: { USDT: '1000', XAUT: '1', ETH: '1' } })
  await t.exception(wallet.pay('1', recipient(0), { symbol: 'BTC' }), /"BTC" is not an asset on ethereum/)
  await t.exception(wallet.pay('1', recipient(0), { chain: 'solana' }), /no chain named "solana"/)
  await t.exception(wallet.pay('1', 'Nobody'), /Nor is it a name/)
  const amounts = ['-1', '0', '', '1e3', '0x10', '1.2.3', '1,5', '1,000', '0.0000001', 'all']
  for (const amount of amounts) await t.exception(wallet.pay(amount), /The amount ".*" (is|has) /, amount)
  t.alike((await wallet.status()).proposals, {}, 'malformed calls are not even recorded')

  const message = async (proposing) =>
    (await proposing).violations.find(({ decision }) => decision === 'block').message
  t.ok(
    /XAUT/.test(await message(wallet.pay('0.1', recipient(0), { symbol: 'xaut0' }))),
    'an asset with no limit',
  )
  t.ok(/zero address/.test(await message(wallet.pay('1', ZERO_ADDRESS))))
  t.ok(/own contract/.test(await message(wallet.pay('1', wallet.chain.tokens.USDT))))
  t.is((await wallet.pay('1000000')).action.amount, '1000000')
  t.is(await wallet.chain.nonceOf(wallet.address), 0)

  for (const amount of [' 1.50 ', '.5']) await wallet.outcome(await wallet.pay(amount))
  t.is(await wallet.chain.balanceOf(recipient(0), 'USDT'), '2')
})

test('a broken policy is an error with its line, and the sealed one stays in force', async (t) => {
  const wallet = await startWallet(t, { policy: policyWith(TEN_A_DAY) })
  await t.exception(wallet.seal(policyWith(['type: max_per_dya, symbol: USDT, amount: 99'])), /line 2/i)
  await t.exception(wallet.seal('schema: purser/policy@1\nlimits: [\n'), /line \d/i)
  await wallet.unlock()
  t.alike(rules(await wallet.pay('11')), ['max_per_day'])
})

test('a simulation names what would stop a payment, and reserves nothing', async (t) => {
  const wallet = await startWallet(t, { funds: { USDT: '5', ETH: '1' } })
  const simulate = (more) =>
    wallet.tool('simulate_proposal', {
      type: 'payment',
      amount: '1',
      symbol: 'USDT',
      chain: 'ethereum',
      confidence: 1,
      ...more,
    })
  t.alike(rules(await simulate({ to: '0x123' })), ['invalid_address'])
  const short = await simulate({ to: recipient(0), amount: '6' })
  t.is(short.wouldApprove, false)
  t.ok(/1 USDT is missing/.test(short.violations[0].message))
  t.is((await simulate({ to: recipient(9) })).decision, 'ask')
  t.is((await simulate({ to: recipient(0) })).fee.symbol, 'ETH')
  t.is((await simulate({})).wouldApprove, true)
  t.ok(rules(await simulate({ amount: '1001' })).includes('max_per_day'))
  t.is((await wallet.limit('max_per_day')).spent, '0')
})

test('missing gas is named, and unmined payments hold their funds', async (t) => {
  const wallet = await startWallet(t, { funds: { USDT: '10' } })
  const [{ rule, message }] = (await wallet.pay('1')).violations
  t.is(rule, 'insufficient_gas')
  t.ok(/ETH is missing/.test(message) && message.includes(wallet.address))

  await wallet.chain.fund(wallet.address, { ETH: '1' })
  await wallet.chain.rpc('evm_setAutomine', false)
  t.is((await wallet.pay('6')).status, 'submitted')
  t.alike(rules(await wallet.pay('5')), ['insufficient_funds'])
})

test('every asset of every built-in EVM chain can be paid', async (t) => {
  const known = KNOWN_CHAINS.filter(({ family }) => family === 'evm')
  const chains = await Promise.all(known.map(({ name }) => startChain(t, name)))
  const symbols = new Set(known.flatMap(assetsOf).map(({ symbol }) => symbol))
  const policy = policyWith([...symbols].map((symbol) => `type: max_per_day, symbol: ${symbol}, amount: 100`))
  const wallet = await createHome(t, { chains, policy })
  await wallet.unlock()
  for (const [at, chain] of chains.entries()) {
    const assets = assetsOf(known[at])
    await chain.fund(wallet.address, Object.fromEntries(assets.map(({ symbol }) => [symbol, '50'])))
    for (const { symbol } of assets) {
      await wallet.outcome(await wallet.pay(`${at + 1}`, recipient(0), { symbol, chain: chain.name }))
      t.is(await chain.balanceOf(recipient(0), symbol), `${at + 1}`, `${symbol} on ${chain.name}`)
    }
  }
  t.is((await wallet.limit('max_per_day')).spent, '17', 'one limit spans the chains')
  const { balances } = await wallet.tool('wallet_balance_all')
  t.is(balances.filter(({ chain }) => chain === 'stable').length, 1, "Stable's gas coin is its USDT")
})

test("an owner's own chain and token work, once the node confirms their id and decimals", async (t) => {
  const chain = await startChain(t)
  const tokens = { GOLD: { address: chain.tokens.XAUT, decimals: 18 } }
  const own = { rpc: [chain.url], chainId: 1, confirmations: 1, tokens }
  const policy = policyWith(['type: max_per_day, symbol: GOLD, amount: 5'])
  const wallet = await createHome(t, { config: { chains: { mine: { ...own, chainId: 5 } } }, policy })
  await chain.fund(wallet.address, { XAUT: '5', ETH: '1' })
  await wallet.unlock()
  const pay = () => wallet.pay('1', recipient(0), { symbol: 'gold', chain: 'Mine' })
  const reseal = (mine) => {
    writeFileSync(wallet.home.config, JSON.stringify(configFor([], { chains: { mine } })))
    return wallet.seal()
  }

  await t.exception(pay(), /serves chain id 1, not 5/)
  await reseal(own)
  await t.exception(pay(), /has 6 decimals, but is configured with 18/)
  await reseal({ ...own, tokens: { GOLD: { ...tokens.GOLD, decimals: 6 } } })
  await wallet.outcome(await pay())
  t.is(await chain.balanceOf(recipient(0), 'XAUT'), '1')
})

test('a retry pays once, with a key or without', async (t) => {
  const wallet = await startWallet(t)
  const keyed = await times(5, () => wallet.pay('1', recipient(0), { idempotencyKey: 'invoice 7' }))
  const plain = await times(5, () => wallet.pay('2'))
  for (const tries of [keyed, plain]) {
    t.is(new Set(tries.map(({ id }) => id)).size, 1)
    t.is(tries.filter(({ duplicate }) => duplicate).length, 4)
    await wallet.outcome(tries[0])
  }
  await wallet.unlock()
  t.is((await wallet.pay('1.0', 'Payee 0', { idempotencyKey: 'invoice 7' })).id, keyed[0].id)
  t.is((await wallet.pay('2')).id, plain[0].id)
  await t.exception(wallet.pay('3', recipient(0), { idempotencyKey: 'invoice 7' }), /other arguments/)
  t.alike(rules(await wallet.pay('2', recipient(0), { idempotencyKey: 'a new key' })), ['duplicate_window'])
  t.is((await wallet.pay('2', recipient(0), { reason: 'Other words' })).status, 'pending_approval')
  t.is(await wallet.chain.balanceOf(recipient(0), 'USDT'), '3')

  t.is((await wallet.pay('5000', recipient(0), { idempotencyKey: 'invoice 8' })).status, 'rejected')
  t.is(
    (await wallet.pay('5', recipient(0), { idempotencyKey: 'invoice 8' })).status,
    'submitted',
    'a refusal keeps no key',
  )
})

test('incoming transfers become events once, also those from while it was locked', async (t) => {
  const wallet = await startWallet(t)
  const received = async () =>
    (await wallet.tool('get_events')).events
      .filter(({ type }) => type === 'transfer.received')
      .map(({ data }) => `${data.amount} ${data.symbol}`)
  await wallet.outcome(await wallet.pay('0.1', recipient(0), { symbol: 'ETH' }))
  await wallet.chain.fund(wallet.address, { USDT: '7' })
  await eventually(async () => (await received()).length === 1)
  await wallet.stop()
  await wallet.chain.fund(wallet.address, { ETH: '2', XAUT: '3' })
  await wallet.unlock()
  await eventually(async () => (await received()).length >= 3)
  t.alike((await received()).sort(), ['2 ETH', '3 XAUT', '7 USDT'])
})
