import test from 'brittle'
import { act } from '../../../app/owner/actions.ts'
import { toQuantity, transact } from '../../../app/sandbox/operator.ts'
import { startChain } from '../../support/chain.js'
import { eventually, policyWith, recipient, rules, startWallet } from '../../support/purser.js'
import { prunedLogs, startProxy } from '../../support/rpc-proxy.js'
import { newOfficialBuyer } from '../../x402/official.js'
import {
  decode,
  encode,
  failure,
  offerOn,
  STRANGER,
  settle,
  startBuyer,
  startSeller,
} from '../../x402/support.js'

test('a deep reorg reverses receipts and sales, and they return with their money', {
  timeout: 400_000,
}, async (t) => {
  const [chain, upstream] = await Promise.all([startChain(t, 'base'), startSeller(t)])
  const services = {
    echo: {
      price: '0.25',
      symbol: 'USDC',
      chains: ['base'],
      upstream: upstream.route('/echo', (_call, response) => response.end('goods')),
    },
  }
  const wallet = await startWallet(t, {
    chains: [chain],
    funds: { ETH: '1' },
    config: { x402: { services } },
  })
  const shop = `${(await wallet.status()).url}/x402/echo`
  const { client } = await newOfficialBuyer(chain)
  const entries = async (type) =>
    (await (await wallet.daemon()).wallet('journal', { limit: 1000 })).entries.filter(
      (entry) => entry.type === type,
    )
  const amounts = async (type) =>
    (await entries(type))
      .map(({ data }) => data.amount)
      .sort()
      .join()
  const earned = async () => (await wallet.tool('x402_status')).totalEarned.USDC
  await chain.fund(wallet.address, { USDC: '1' })
  await eventually(async () => (await amounts('transfer.received')) === '1')

  const snapshot = await chain.rpc('evm_snapshot')
  await chain.fund(wallet.address, { USDC: '5000' })
  await transact(chain, { to: wallet.address, value: toQuantity(3n * 10n ** 18n) })
  await eventually(async () => (await amounts('transfer.received')) === '1,3,5000')
  await chain.rpc('evm_revert', snapshot)
  await chain.rpc('anvil_mine', 5)
  await eventually(async () => (await amounts('transfer.reversed')) === '3,5000')

  const beforeSale = await chain.rpc('evm_snapshot')
  const payment = await client.createPaymentPayload(
    decode((await fetch(shop)).headers.get('payment-required')),
  )
  t.is(await (await fetch(shop, { headers: { 'payment-signature': encode(payment) } })).text(), 'goods')
  await eventually(async () => (await amounts('transfer.received')) === '0.25,1,3,5000')
  t.is(await earned(), '0.25')
  await wallet.stop()
  await chain.rpc('evm_revert', beforeSale)
  await chain.rpc('anvil_mine', 5)
  await chain.rpc('evm_setAutomine', false)
  await wallet.unlock()
  await eventually(async () => (await entries('x402.unsold')).length === 1)
  t.is(await earned(), undefined)

  // The wallet sends its settlement again, and the next block takes it.
  await eventually(async () => Number((await chain.rpc('txpool_status')).pending) > 0)
  await chain.rpc('evm_mine')
  await eventually(async () => (await earned()) === '0.25')
  t.is(await amounts('transfer.reversed'), '0.25,3,5000')
  await eventually(async () => (await amounts('transfer.received')) === '0.25,0.25,1,3,5000')
  t.is(await earned(), '0.25')
})

test('buying through a node that prunes its logs', { timeout: 400_000 }, async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  await chain.rpc('anvil_mine', 200)
  const node = await startProxy(t, chain)
  node.intercept = prunedLogs(chain)
  const wallet = await startBuyer(t, [node], [seller], { allowance: '0.02', funds: { USDT: '10', XPL: '1' } })
  const buy = (path) => wallet.fetch(seller.sell(path, [offerOn(chain)]))

  await t.test('a new wallet starts at the head', async (t) => {
    const { payment } = await buy('/first')
    await settle(chain, seller.payments('/first')[0])
    t.is((await wallet.outcome(payment)).status, 'confirmed')
  })

  await t.test('after a long lock, the owner can accept the blocks that no node serves', async (t) => {
    await wallet.stop()
    await chain.rpc('anvil_mine', 200)
    await wallet.unlock()
    const { gap } = await eventually(async () => (await wallet.status()).chains.find((each) => each.gap))
    t.ok((await failure(buy('/second'))).hint.includes('purser accept-gap plasma'))
    const less = { type: 'accept-gap', chain: 'plasma', upTo: gap.to - 1 }
    await t.exception(
      wallet.asOwner((owner) => act(owner, less)),
      /than were shown/,
    )
    t.is((await wallet.cli(['accept-gap', 'plasma', '--passphrase-stdin'])).code, 0)
    t.is((await buy('/second')).body, 'goods')
    t.is((await wallet.pay('1', recipient(0), { chain: 'plasma' })).status, 'submitted')
  })

  await t.test('an approved purchase is judged again when it is signed', async (t) => {
    const { payment } = await buy('/third')
    await wallet.approve(payment.id)
    t.is((await wallet.tool('proposal_status', { id: payment.id })).stage, 'awaiting_agent')
    const ban = `rules: [{ id: banned, match: { sink: evm-transfer }, when: { arg: to, equals: "${STRANGER}" }, action: block }]`
    await wallet.seal(policyWith(['type: max_per_day, symbol: USDT, amount: 100'], { rest: ban }))
    const again = (await buy('/third')).payment
    t.alike(
      [again.id, again.status, rules(again)],
      [payment.id, 'rejected', ['banned', 'unvouched_recipient']],
    )
    t.alike(seller.payments('/third'), [])
    t.is((await wallet.limit('max_per_day')).spent, '1.02')
  })
})

test('a node on this machine is not taken for a test chain', async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const wallet = await startBuyer(t, [chain], [seller], { config: { chains: { plasma: { test: false } } } })
  await chain.rpc('evm_increaseTime', 3600)
  await chain.rpc('evm_mine')
  t.is((await failure(wallet.fetch(seller.sell('/skewed', [offerOn(chain)])))).code, 'clock_skew')
})
