import { createSolanaRpc, generateKeyPairSigner } from '@solana/kit'
import { x402Facilitator } from '@x402/core/facilitator'
import { HTTPFacilitatorClient } from '@x402/core/server'
import { paymentMiddleware, x402ResourceServer } from '@x402/express'
import { SOLANA_MAINNET_CAIP2 as NETWORK, toFacilitatorSvmSigner } from '@x402/svm'
import { ExactSvmScheme as FacilitatorScheme } from '@x402/svm/exact/facilitator'
import { ExactSvmScheme as ServerScheme } from '@x402/svm/exact/server'
import test from 'brittle'
import express from 'express'
import { eventually, rules } from '../support/purser.js'
import { askFor, listen, startSeller } from '../x402/support.js'
import { newAddress } from './node.js'
import { startSolanaWallet } from './wallet.js'

test('buying on Solana', async (t) => {
  const [app, facilitating] = [express(), express().use(express.json())]
  const [official, facilitatorAt, seller] = await Promise.all([
    listen(t, app),
    listen(t, facilitating),
    startSeller(t),
  ])
  const wallet = await startSolanaWallet(t, {
    config: { x402: { allowPrivateHosts: [official.host, seller.host] } },
  })
  const { node, outcome } = wallet
  const [payTo, feePayer] = await Promise.all([newAddress(), generateKeyPairSigner()])
  await node.fund(feePayer.address, { SOL: '1' })
  await node.fund(payTo, { USDC: '1' })
  const earned = () => node.balanceOf(payTo, 'USDC') - 1_000_000n
  const buy = (url) => wallet.tool('x402_fetch', { url })

  const signer = toFacilitatorSvmSigner(feePayer, { [NETWORK]: createSolanaRpc(node.url) })
  const facilitator = new x402Facilitator().register(NETWORK, new FacilitatorScheme(signer))
  facilitating.get('/supported', (_request, response) => response.json(facilitator.getSupported()))
  for (const step of ['verify', 'settle'])
    facilitating.post(`/${step}`, async ({ body }, response) =>
      response.json(await facilitator[step](body.paymentPayload, body.paymentRequirements)),
    )
  const server = new x402ResourceServer(new HTTPFacilitatorClient({ url: facilitatorAt.url }))
  const route = (price, extra) => ({ accepts: { scheme: 'exact', network: NETWORK, payTo, price, extra } })
  const routes = {
    'GET /weather': route('$0.01'),
    'GET /memo': route('$0.01', { memo: 'é'.repeat(128) }),
    'GET /dear': route('$6'),
  }
  app.use(paymentMiddleware(routes, server.register(NETWORK, new ServerScheme())))
  app.use((_request, response) => response.json({ sky: 'clear' }))

  await t.test('the official server is paid, and the wallet pays no fee', async (t) => {
    for (const path of ['weather', 'memo']) {
      const bought = await buy(`${official.url}/${path}`)
      t.alike([bought.httpStatus, bought.paid, bought.body], [200, true, '{"sky":"clear"}'], bought.note)
      const { status, txHash } = await outcome(bought.payment)
      t.alike([status, txHash], ['confirmed', node.mined.at(-1).transaction.signatures[0]])
    }
    t.alike([earned(), node.balanceOf(wallet.address, 'SOL')], [20_000n, 2_000_000_000n])
    t.is((await wallet.tool('x402_status')).totalSpent.USDC, '0.02')
  })

  await t.test('an approved purchase is signed when the fetch is repeated', async (t) => {
    const asked = await buy(`${official.url}/dear`)
    t.is(asked.payment.status, 'pending_approval')
    await wallet.approve(asked.payment.id)
    node.expire()
    const bought = await buy(`${official.url}/dear`)
    t.alike([bought.httpStatus, bought.payment.id], [200, asked.payment.id])
    t.alike([(await outcome(bought.payment)).status, earned()], ['confirmed', 6_020_000n])
  })

  const offer = (more) => ({
    scheme: 'exact',
    network: NETWORK,
    amount: '10000',
    asset: node.tokens.USDC,
    payTo: wallet.payees[0],
    maxTimeoutSeconds: 60,
    extra: { feePayer: feePayer.address },
    ...more,
  })
  const selling = (path, more) =>
    seller.route(path, ({ payment }, response) =>
      payment ? response.writeHead(503).end() : askFor(response, offer(more)),
    )

  await t.test('terms that cannot be met sign nothing', async (t) => {
    t.alike(rules((await buy(selling('/no-account'))).payment), ['invalid_recipient'])
    await node.fund(wallet.payees[0], { USDC: '1' })
    const own = await buy(selling('/own', { extra: { feePayer: wallet.address } }))
    t.alike(rules(own.payment), ['invalid_fee_payer'])
    const devnet = await buy(selling('/devnet', { network: 'solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1' }))
    t.ok(/no network/.test(devnet.note))
    t.absent(seller.seen.some(({ payment }) => payment))
  })

  await t.test('a denied purchase does not come back with another memo', async (t) => {
    const dear = (memo) => ({ amount: '6000000', payTo, extra: { feePayer: feePayer.address, memo } })
    const { payment } = await buy(selling('/denied', dear('one')))
    await (await wallet.daemon()).wallet('deny', { id: payment.id })
    t.is(rules((await buy(selling('/denied', dear('two')))).payment)[0], 'denied')
  })

  await t.test('an unanswered payment is sent again as it is, and counts until it has expired', async (t) => {
    const url = selling('/down')
    const { payment } = await buy(url)
    await wallet.kill()
    await wallet.unlock()
    await wallet.looked()
    await buy(url)
    t.is(new Set(seller.seen.flatMap((call) => call.payment?.payload.transaction ?? [])).size, 1)
    const spent = async () => (await wallet.limit('max_per_day', 'USDC')).spent
    t.is(await spent(), '6.03')
    node.expire()
    t.is((await outcome(payment)).status, 'failed')
    await eventually(async () => (await spent()) === '6.02')
    t.absent((await wallet.status()).frozen)
  })

  await t.test('equal purchases with one memo and one blockhash differ across restarts', async (t) => {
    const extra = { feePayer: feePayer.address, memo: 'shop' }
    const sent = []
    for (const path of ['/first', '/second']) {
      await wallet.stop()
      await wallet.unlock()
      const { error } = await buy(selling(path, { extra })).catch((error) => ({ error }))
      // Once in 10,000 runs the prices are the same, and the second purchase is refused.
      if (error) t.ok(/very transaction/.test(error.message))
      else sent.push(seller.payments(path)[0].payload.transaction)
    }
    t.not(sent[0], sent[1])
  })

  await t.test('an approved purchase is not signed once its seller would lose it', async (t) => {
    const frozen = await newAddress()
    await node.fund(frozen, { USDC: '1' })
    const url = selling('/frozen', { amount: '7000000', payTo: frozen })
    await wallet.approve((await buy(url)).payment.id)
    node.freeze(frozen, 'USDC')
    const { payment } = await buy(url)
    t.alike([payment.status, rules(payment)], ['rejected', ['invalid_recipient']])
    t.is(seller.payments('/frozen').length, 0)
  })

  await t.test('an approval from before the unlock is not signed, and is asked for again', async (t) => {
    const url = selling('/restored', { amount: '7000000', payTo })
    const { id } = (await buy(url)).payment
    await wallet.approve(id)
    await wallet.unlock()
    t.alike([(await buy(url)).payment.status, seller.payments('/restored').length], ['rejected', 0])
    t.is((await buy(url)).payment.status, 'pending_approval')
  })
})
