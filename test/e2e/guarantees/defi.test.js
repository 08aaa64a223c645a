import test from 'brittle'
import { Transaction } from 'ethers'
import { startMarket } from '../../sandbox/protocols.js'
import { startTrader, TRADING } from '../../support/defi.js'
import { rules } from '../../support/purser.js'
import { answering, isBroadcast, startProxy } from '../../support/rpc-proxy.js'

const APPROVE = '0x095ea7b3'

test('swaps, bridges and deposits', { timeout: 400_000 }, async (t) => {
  const node = await startProxy(t, await startMarket(t, 'ethereum'))
  const limits = TRADING.filter((limit) => !limit.includes('duplicate_window'))
  const wallet = await startTrader(t, { chains: [node, 'arbitrum'], limits })

  await t.test('a retry with a new key or a new reason is asked about', async (t) => {
    const actions = [
      (more) => wallet.swap('20', 'USDT', 'XAUT', more),
      (more) => wallet.bridge('20', more),
      (more) => wallet.deposit('20', more),
    ]
    for (const act of actions) {
      const first = await act({ reason: 'The plan' })
      t.is(first.status, 'submitted')
      t.is((await act({ reason: 'The plan' })).id, first.id)
      t.alike(rules(await act({ reason: 'The plan', idempotencyKey: first.id })), ['duplicate_window'])
      t.alike(rules(await act({ reason: 'As planned' })), ['duplicate_window'])
    }
    t.is((await wallet.limit('max_per_day')).spent, '60')
  })

  await t.test('a repeat from a shell does not read as new work done', async (t) => {
    const deposit = () => wallet.cli(['yield', 'deposit', '7', 'USDT', '--chain', 'ethereum'])
    await deposit()
    t.ok(/nothing new/i.test((await deposit()).stdout))
  })

  await t.test('a deposit of dust is asked about, and burns no fee', async (t) => {
    await node.rpc('anvil_setNextBlockBaseFeePerGas', '0x3b9aca00')
    await node.rpc('evm_mine')
    t.alike(rules(await wallet.deposit('0.000001')), ['fee_out_of_proportion'])
  })

  await t.test('an allowance gets the gas that the node estimates for it, as under EIP-8037', async (t) => {
    const grants = (data = '') => data.startsWith(APPROVE) && BigInt(`0x${data.slice(-64)}`) > 0n
    node.intercept = answering(
      ({ method, params }, answer) =>
        method === 'eth_estimateGas' && grants(params[0].data) && { ...answer, result: '0x1f507' },
    )
    t.is((await wallet.outcome(await wallet.deposit('30'))).status, 'confirmed')
    const sent = node.requests
      .flat()
      .filter(isBroadcast)
      .map(({ params }) => Transaction.from(params[0]))
    t.ok(sent.findLast(({ data }) => grants(data)).gasLimit >= 128_263n)
  })
})
