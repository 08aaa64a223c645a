import test from 'brittle'
import { parseAmount } from '../../../shared/money/amount.ts'
import { contractAt } from '../../sandbox/contract.js'
import { aavePool, rulesOf, startTrader, TRADING } from '../../support/defi.js'

test.configure({ timeout: 240_000 })

test('a deposit earns, shows with the balances, and comes back whole', async (t) => {
  const wallet = await startTrader(t, {
    limits: ['type: max_per_day, symbol: USDT, amount: 500', ...TRADING.slice(1)],
  })
  t.is((await wallet.outcome(await wallet.deposit('500', { protocol: 'Aave V3' }))).status, 'confirmed')
  t.is(await wallet.allowance(aavePool), 0n)
  await wallet.chain.rpc('evm_increaseTime', 3600)
  await wallet.chain.rpc('evm_mine')

  const { balances, positions, rates } = await wallet.tool('wallet_balance_all')
  t.is(balances.find(({ symbol }) => symbol === 'USDT').balance, '500')
  const [{ balance, usd, apy, ...position }, ...others] = positions
  t.alike([position, others], [{ chain: 'ethereum', protocol: 'aave', symbol: 'USDT' }, []])
  t.is(usd, balance)
  const earnedPerYear = ((Number(balance) - 500) / 500) * 24 * 365 * 100
  t.ok(Math.abs(earnedPerYear - Number(apy)) < 0.3, `${apy}% is what it earns`)
  t.alike(
    rates.map(({ symbol }) => symbol),
    ['USDT', 'XAUT', 'USDC'],
  )

  const part = await wallet.outcome(await wallet.withdraw('100'))
  t.is(part.received.amount, '100', 'though the daily limit is used up')
  const rest = await wallet.outcome(await wallet.withdraw('ALL'))
  t.ok(Number(rest.received.amount) > 400)
  t.is(await wallet.holds('USDT'), parseAmount('600') + parseAmount(rest.received.amount))
  t.alike((await wallet.tool('wallet_balance_all')).positions, [])
  t.is((await wallet.limit('max_per_day')).spent, '500', 'a withdrawal neither spends nor refunds')
})

test('parallel withdrawals cannot share a position', async (t) => {
  const wallet = await startTrader(t)
  t.alike(rulesOf(await wallet.withdraw('all')), ['insufficient_funds'])
  await wallet.outcome(await wallet.deposit('100'))
  const proposals = await Promise.all([1, 2, 3].map(() => wallet.withdraw('40')))
  const ended = await Promise.all(proposals.map(wallet.outcome))
  t.alike(ended.map(({ status }) => status).sort(), ['confirmed', 'confirmed', 'rejected'])
})

test('lending that cannot work is refused with its cause, also where no pool exists', async (t) => {
  const wallet = await startTrader(t)
  const { chain, address } = wallet
  await t.exception(wallet.deposit('1', { protocol: 'compound' }), /"compound".*"aave"/)
  await t.exception(wallet.deposit('1', { symbol: 'USAT' }), /does not take USAT/)
  await t.exception(wallet.deposit('0.1', { symbol: 'ETH' }), /gas coin/)
  await t.exception(wallet.deposit('all'), /not a decimal number/)

  await contractAt(chain, chain.tokens.USDT, ['function addBlackList(address)']).send('addBlackList', address)
  t.alike(rulesOf(await wallet.deposit('1')), ['would_revert'], 'seen before any allowance is paid for')

  await chain.rpc('anvil_setCode', aavePool, '0x')
  await t.exception(wallet.deposit('1'), /no Aave pool/)
  await t.exception(wallet.withdraw('1'), /no Aave pool/)
  t.alike(rulesOf(await wallet.simulate({ type: 'yield', amount: '1', action: 'deposit' })), ['no_contract'])
  t.is(await chain.nonceOf(address), 0)
})

test('a call that lands on an address with no code never counts as done', async (t) => {
  const wallet = await startTrader(t)
  const { chain } = wallet
  await wallet.outcome(await wallet.deposit('10'))
  await chain.rpc('evm_setAutomine', false)
  const proposals = [await wallet.withdraw('5'), await wallet.deposit('20')]
  await chain.rpc('anvil_setCode', aavePool, '0x')
  await chain.rpc('evm_mine')
  await chain.rpc('evm_setAutomine', true)
  for (const proposal of proposals) t.is((await wallet.outcome(proposal)).status, 'failed')
  t.is(await wallet.allowance(aavePool), 0n)
  t.is((await wallet.limit('max_per_day')).spent, '10')
})
