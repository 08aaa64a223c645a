import { readFileSync } from 'node:fs'
import test from 'brittle'
import { DELEGATE } from '../../shared/families/evm/gasless.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { eventually, recipient, rules } from '../support/purser.js'
import { answering, refusal } from '../support/rpc-proxy.js'
import { newOfficialBuyer, startOfficialSeller } from '../x402/official.js'
import { listen, STRANGER } from '../x402/support.js'
import { sentTo, startGaslessChain, startGaslessWallet } from './support.js'

test('a wallet with USDC and no ETH, on Base', { timeout: 400_000 }, async (t) => {
  const world = await startGaslessChain(t, 'base', ['feeds', 'uniswap', 'aave'])
  const { chain, bundler, real } = world
  const seller = await startOfficialSeller(t, chain, STRANGER)
  const upstream = await listen(t, (_request, response) => response.end('goods'))
  const services = { goods: { price: '0.25', symbol: 'USDC', upstream: upstream.url } }
  const config = { x402: { services, allowPrivateHosts: [seller.host] } }
  const wallet = await startGaslessWallet(t, { chain, real }, { config })
  const cli = async (...args) => (await wallet.cli([...args, '--json', '--passphrase-stdin'])).json

  await t.test('the error for missing gas offers it, and one command turns it on', async (t) => {
    const refused = await wallet.pay('5')
    t.alike(rules(refused), ['insufficient_gas'])
    t.ok(refused.violations[0].message.includes('`purser gasless on base`'))
    t.is((await cli('gasless', 'on', 'base', '--url', 'ftp://bundler')).error.code, 'invalid_config')

    t.ok((await cli('gasless', 'on', 'Base', '--url', bundler.url)).on)
    t.is(JSON.parse(readFileSync(wallet.home.config, 'utf8')).chains.base.gasless, bundler.url)
    t.alike((await cli('policy', 'check')).changes, [], 'the drafts are as sealed')
  })

  await t.test('simulating signs nothing', async (t) => {
    const { wouldApprove, fee } = await wallet.propose('simulate_proposal', {
      type: 'payment',
      amount: '5',
      to: 'Payee 0',
    })
    t.alike([wouldApprove, fee.symbol, sentTo(bundler)], [true, 'USDC', []])
  })

  await t.test(
    'it pays a contact from its own address, and the allowance is the judged fee at most',
    async (t) => {
      const { status, action, feePaid, txHash } = await wallet.paid('5')
      t.alike([status, feePaid.symbol], ['confirmed', 'USDC'])
      t.is(await chain.balanceOf(recipient(0), 'USDC'), '5')
      const paid = parseAmount(feePaid.amount)
      t.ok(paid > 0n && paid + (await wallet.allowance()) <= parseAmount(action.fee.amount))
      t.is(
        parseAmount((await wallet.limit('max_fee_per_day', 'USDC')).spent),
        paid + (await wallet.allowance()),
      )
      t.is(await wallet.holds(), parseAmount('95') - paid)
      t.is((await chain.rpc('eth_getTransactionReceipt', txHash)).status, '0x1')
      const [{ eip7702Auth }] = sentTo(bundler)
      t.alike([eip7702Auth.address, Number(eip7702Auth.chainId)], [DELEGATE, 8453])
      t.alike((await cli('gasless')).chains[0].delegated, true)
    },
  )

  await t.test('eight payments at once all land', async (t) => {
    const before = parseAmount(await chain.balanceOf(recipient(0), 'USDC'))
    const ends = await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map((n) => wallet.paid(`1.${n}`)))
    t.alike(new Set(ends.map(({ status }) => status)), new Set(['confirmed']))
    t.is(parseAmount(await chain.balanceOf(recipient(0), 'USDC')) - before, parseAmount('11.6'))
  })

  await t.test("it works with a provider that quotes in Candide's way", async (t) => {
    const { address, rates } = real.paymaster
    const tokens = [{ address: chain.tokens.USDC, exchangeRate: `0x${rates.quoted.toString(16)}` }]
    const other = { ...bundler, url: `${bundler.url}/candide` }
    bundler.intercept = answering((call) => {
      if (call.method.startsWith('pimlico_')) return refusal(call, 'Method not found')
      const result = { paymasterMetadata: { address }, tokens }
      return call.method === 'pm_supportedERC20Tokens' && { id: call.id, result }
    })
    await cli('gasless', 'on', 'base', '--url', other.url)
    t.is((await wallet.paid('2')).status, 'confirmed')
    bundler.intercept = undefined
    await cli('gasless', 'on', 'base', '--url', bundler.url)
  })

  await t.test(
    'delegated, it buys from the official x402 server and sells to the official client',
    async (t) => {
      const bought = await wallet.tool('x402_fetch', { url: `${seller.url}/weather` })
      t.alike([bought.httpStatus, bought.paid], [200, true])
      t.is((await wallet.outcome(bought.payment)).status, 'confirmed')

      const shop = `${(await wallet.status()).url}/x402/goods`
      const buyer = await newOfficialBuyer(chain, { USDC: '10' })
      const response = await buyer.fetch(shop)
      t.alike([response.status, await response.text()], [200, 'goods'])
      t.is(await chain.balanceOf(buyer.address, 'USDC'), '9.75')

      const delegated = await newOfficialBuyer(chain, { USDC: '10' })
      await chain.rpc(
        'anvil_setCode',
        delegated.address,
        await chain.rpc('eth_getCode', wallet.address, 'latest'),
      )
      t.is((await delegated.fetch(shop)).status, 200, 'also to a buyer that is delegated in the same way')
    },
  )

  await t.test('it lends and withdraws', async (t) => {
    for (const [action, amount] of [
      ['deposit', '10'],
      ['withdraw', 'all'],
    ]) {
      const proposal = await wallet.propose('propose_yield', { action, amount, protocol: 'aave' })
      t.is((await wallet.outcome(proposal)).status, 'confirmed', action)
    }
  })

  await t.test('a payment that leaves nothing for the fee names what is missing', async (t) => {
    const refused = await wallet.pay(await chain.balanceOf(wallet.address, 'USDC'))
    t.alike(rules(refused), ['insufficient_gas'])
    t.ok(/USDC with its fee/.test(refused.violations[0].message))
  })

  await t.test('undoing needs the gas coin, and until then nothing changes', async (t) => {
    const { error } = await cli('gasless', 'undo', 'base')
    t.alike([error.code, (await cli('gasless')).chains[0].on], ['insufficient_gas', true])
  })

  await t.test('it swaps, and the ETH that comes back is entered as that swap', async (t) => {
    const before = await wallet.holds()
    const swap = await wallet.outcome(await wallet.propose('propose_swap', { amount: '25', toSymbol: 'ETH' }))
    t.is(swap.status, 'confirmed')
    t.is(await wallet.holds('ETH'), parseAmount(swap.received.amount))
    t.is(before - (await wallet.holds()), parseAmount('25') + parseAmount(swap.feePaid.amount))
    const { data } = await eventually(async () =>
      (await wallet.tool('audit_log')).entries.find(
        ({ type, data }) => type === 'transfer.received' && data.symbol === 'ETH',
      ),
    )
    t.alike([data.amount, data.txHash], [swap.received.amount, swap.txHash])
  })

  await t.test('with ETH it sends a plain transaction, and the owner can undo the delegation', async (t) => {
    t.is((await wallet.paid('3')).feePaid.symbol, 'ETH')
    t.is((await wallet.outcome(await cli('gasless', 'undo', 'base'))).status, 'confirmed')
    t.alike([await chain.rpc('eth_getCode', wallet.address, 'latest'), await wallet.allowance()], ['0x', 0n])
    t.is((await cli('gasless', 'undo', 'base')).error.code, 'not_delegated')
    t.is((await wallet.paid('3.5')).status, 'confirmed')
  })

  await t.test('turned on again, the owner sends all, less the fee', async (t) => {
    await chain.rpc('anvil_setBalance', wallet.address, '0x0')
    await cli('gasless', 'on', 'base', '--url', bundler.url)
    const before = await wallet.holds()
    const sent = await wallet.outcome(
      await cli('send', 'all', 'USDC', '--to', recipient(1), '--chain', 'base'),
    )
    t.is(sent.status, 'confirmed')
    t.is(await chain.balanceOf(recipient(1), 'USDC'), sent.action.amount)
    t.ok(before - parseAmount(sent.action.amount) < parseAmount('0.05'))
    t.absent((await wallet.unlock()).frozen, 'no delegation was taken for a rollback')
  })
})

test("Ethereum's USDT pays the fee, again and again, and for USDC too", { timeout: 200_000 }, async (t) => {
  const world = await startGaslessChain(t, 'ethereum')
  const wallet = await startGaslessWallet(t, world, { funds: { USDT: '100', USDC: '7' } })
  for (const [amount, symbol] of [
    ['5', 'USDT'],
    ['6', 'USDT'],
    ['7', 'USDC'],
  ]) {
    const { status, feePaid } = await wallet.paid(amount, { symbol })
    t.alike([status, feePaid.symbol], ['confirmed', 'USDT'])
  }
})
