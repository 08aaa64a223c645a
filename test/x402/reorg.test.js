import test from 'brittle'
import { startChain } from '../support/chain.js'
import { eventually } from '../support/purser.js'
import { startProxy } from '../support/rpc-proxy.js'
import { offerOn, settle, shareClock, startBuyer, startSeller } from './support.js'

const passTrueTime = shareClock()

test('a reorg past the confirmation depth opens a purchase again', { timeout: 240_000 }, async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const node = await startProxy(t, chain)
  const wallet = await startBuyer(t, [node], [seller])
  const fail = (_call, response) => response.writeHead(500).end()
  const spent = async () => (await wallet.limit('max_per_day')).spent
  const proposal = ({ id }) => wallet.tool('proposal_status', { id })
  const becomes = (payment, status) => eventually(async () => (await proposal(payment)).status === status)
  const booked = async () => (await wallet.cli(['ledger', 'export', '--money'])).stdout
  const expire = () => passTrueTime(wallet, chain, 400)

  /** Returns what drops the blocks that come after this call, and mines others. */
  async function fork() {
    const snapshot = await chain.rpc('evm_snapshot')
    return async (instead) => {
      await chain.rpc('evm_revert', snapshot)
      await instead?.()
      await chain.rpc('anvil_mine', 5)
    }
  }

  async function buy(path, deliver) {
    const { payment } = await wallet.fetch(seller.sell(path, [offerOn(chain)], deliver))
    return { ...payment, send: () => settle(chain, seller.payments(path)[0]) }
  }

  async function confirmed(path, deliver) {
    const payment = await buy(path, deliver)
    await payment.send()
    await becomes(payment, 'confirmed')
    return payment
  }

  const earlier = await confirmed('/earlier')

  await t.test(
    'undone settlements leave the books, the budget and the status once they expire',
    async (t) => {
      const reorg = await fork()
      const undone = [await confirmed('/delivered'), await confirmed('/undelivered', fail)]
      t.is((await wallet.tool('x402_status')).paidNotDelivered.length, 1)
      await wallet.kill()
      await reorg()
      await wallet.unlock()
      for (const payment of undone) await becomes(payment, 'submitted')
      t.is(await spent(), '0.03', 'the seller can still take them')
      t.is((await proposal(earlier)).status, 'confirmed')

      await expire()
      for (const payment of undone) await becomes(payment, 'failed')
      const { totalSpent, spent: sellers, paidNotDelivered } = await wallet.tool('x402_status')
      t.alike(
        [await spent(), totalSpent, sellers[0].calls, paidNotDelivered],
        ['0.01', { USDT: '0.01' }, 1, []],
      )
      const books = await booked()
      t.alike(
        [earlier, ...undone].map(({ id }) => books.includes(id)),
        [true, false, false],
      )
    },
  )

  await t.test('one that is settled again counts once, and its repeat signs nothing', async (t) => {
    const reorg = await fork()
    const payment = await confirmed('/again', fail)
    await reorg()
    await becomes(payment, 'submitted')
    const repeat = await wallet.fetch(seller.sell('/again', [offerOn(chain)]))
    t.alike([repeat.body, repeat.payment.id], ['goods', payment.id])
    await payment.send()
    await becomes(payment, 'confirmed')
    t.ok(await chain.rpc('eth_getTransactionReceipt', (await proposal(payment)).txHash))
    t.alike([await spent(), (await wallet.tool('x402_status')).totalSpent], ['0.02', { USDT: '0.02' }])
    t.is((await booked()).split('\n').filter((row) => row.includes(payment.id)).length, 1)
  })

  await t.test('a node that is behind opens nothing', async (t) => {
    const payment = await confirmed('/behind')
    const older = `0x${(Number(await chain.rpc('eth_blockNumber')) - 3).toString(16)}`
    node.intercept = (calls, forward) =>
      forward(
        calls.map((call) => ({
          ...call,
          params: call.params.map((each) => (each === 'latest' ? older : each)),
        })),
      )
    await wallet.unlock()
    t.is((await proposal(payment)).status, 'confirmed')
    node.intercept = undefined
  })

  await t.test('one that had expired, and is used on the new branch, counts again', async (t) => {
    const payment = await buy('/revived')
    const reorg = await fork()
    await expire()
    await becomes(payment, 'failed')
    await wallet.stop()
    await reorg(payment.send)
    await wallet.unlock()
    await becomes(payment, 'confirmed')
    t.alike([await spent(), (await wallet.status()).frozen], ['0.04', false])
    t.ok((await booked()).includes(payment.id))
  })
})
