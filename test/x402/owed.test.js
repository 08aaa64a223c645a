import test from 'brittle'
import { startChain } from '../support/chain.js'
import { offerOn, settle, startBuyer, startSeller } from './support.js'

test('an answer that was paid for is asked for again', async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const wallet = await startBuyer(t, [chain], [seller])
  const failWith = (status) => (_call, response) => response.writeHead(status).end()
  const signed = (path) => new Set(seller.payments(path).map(({ payload }) => payload.signature)).size

  async function payInVain(path) {
    const { payment } = await wallet.fetch(seller.sell(path, [offerOn(chain)], failWith(504)))
    await settle(chain, seller.payments(path)[0])
    await wallet.outcome(payment)
  }

  await t.test('also when the price has changed since', async (t) => {
    await payInVain('/dearer')
    const { body } = await wallet.fetch(seller.sell('/dearer', [offerOn(chain, { amount: '10001' })]))
    t.alike([body, signed('/dearer')], ['goods', 1])
  })

  await t.test("a gateway's error is no refusal, and buys nothing anew", async (t) => {
    await payInVain('/gateway')
    for (const status of [408, 524])
      await wallet.fetch(seller.sell('/gateway', [offerOn(chain)], failWith(status)))
    const { body } = await wallet.fetch(seller.sell('/gateway', [offerOn(chain)]))
    t.alike([body, signed('/gateway')], ['goods', 1])
  })
})
