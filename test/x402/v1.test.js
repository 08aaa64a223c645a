import test from 'brittle'
import { createPaymentHeader } from 'x402/client'
import { settle } from 'x402/facilitator'
import { exact } from 'x402/schemes'
import { decodeXPaymentResponse } from 'x402/shared'
import { PaymentRequirementsSchema } from 'x402/types'
import { startLocalChain } from '../../app/sandbox/chain.ts'
import { findChain, KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { newSigner } from './official.js'
import { DOMAIN, offerOn, STRANGER, startBuyer, startSeller } from './support.js'

test('version 1, on a chain that the owner added', { timeout: 120_000 }, async (t) => {
  // The x402 package knows only its own list of networks.
  const chain = await startLocalChain({ ...findChain(KNOWN_CHAINS, 'plasma'), name: 'own', chainId: 84532 })
  t.teardown(chain.stop, { order: Number.POSITIVE_INFINITY })
  const [seller, signer] = await Promise.all([startSeller(t), newSigner(chain, { XPL: '10', USDT: '1' })])
  const own = { chainId: chain.chainId, gasCoin: 'XPL', tokens: chain.tokens }
  const upstream = seller.route('/upstream', (_call, response) => response.end('ours'))
  const wallet = await startBuyer(t, [chain], [seller], {
    funds: { USDT: '10', XPL: '1' },
    config: { chains: { own }, x402: { services: { news: { price: '0.5', chains: ['own'], upstream } } } },
  })

  await t.test('a v1 seller and a v2 seller each get their own header', async (t) => {
    const requirements = PaymentRequirementsSchema.parse({
      ...offerOn(chain, { network: 'base-sepolia', maxAmountRequired: '30000', extra: DOMAIN }),
      resource: `${seller.url}/one`,
      description: '',
      mimeType: '',
    })
    const url = seller.route('/one', async ({ headers }, response) => {
      const header = headers['x-payment']
      const settled = header && (await settle(signer, exact.evm.decodePayment(header), requirements))
      if (settled?.success) response.end('theirs')
      else response.writeHead(402).end(JSON.stringify({ x402Version: 1, accepts: [requirements] }))
    })
    const { body, payment } = await wallet.fetch(url)
    t.alike([body, (await wallet.outcome(payment)).status], ['theirs', 'confirmed'])
    t.is(await chain.balanceOf(STRANGER, 'USDT'), '0.03')

    await wallet.fetch(seller.sell('/two', [offerOn(chain)]))
    const sent = seller.seen
      .filter((call) => call.payment)
      .map(({ headers, payment }) => [
        payment.x402Version,
        Object.keys(headers).filter((name) => /payment/.test(name)),
      ])
    t.alike(sent, [
      [1, ['x-payment']],
      [2, ['payment-signature']],
    ])
  })

  await t.test("the x402 package's client buys from Purser", async (t) => {
    const url = `${(await wallet.status()).url}/x402/news`
    const { x402Version, accepts } = await (await fetch(url)).json()
    const header = await createPaymentHeader(signer, x402Version, PaymentRequirementsSchema.parse(accepts[0]))
    const response = await fetch(url, { headers: { 'x-payment': header } })
    t.is(await response.text(), 'ours')
    t.ok(decodeXPaymentResponse(response.headers.get('x-payment-response')).success)
    t.is(await chain.balanceOf(signer.account.address, 'USDT'), '0.5')
  })
})
