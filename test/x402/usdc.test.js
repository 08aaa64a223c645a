import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { request } from 'node:http'
import { extractDiscoveryInfo, validateDiscoveryExtension } from '@x402/extensions/bazaar'
import test from 'brittle'
import { PaymentRequirementsSchema } from 'x402/types'
import { impersonate } from '../../app/sandbox/operator.ts'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { contractAt } from '../sandbox/contract.js'
import { startChain } from '../support/chain.js'
import { configFor, eventually, rules, startWallet } from '../support/purser.js'
import { newOfficialBuyer, startFacilitator, startOfficialSeller } from './official.js'
import { decode, failure, offerOn, STRANGER, startSeller } from './support.js'

test('a new wallet with the everyday policy, and only USDC on Base', { timeout: 240_000 }, async (t) => {
  const [base, stable, seller] = await Promise.all([
    startChain(t, 'base'),
    startChain(t, 'stable'),
    startSeller(t),
  ])
  const official = await startOfficialSeller(t, base, STRANGER)
  const weather = `${official.url}/weather`
  const x402 = {
    allowPrivateHosts: [official.host, seller.host],
    services: {
      news: { price: '0.01', upstream: seller.route('/news', (_call, response) => response.end('news')) },
    },
  }
  const http = { port: 0, publicUrl: 'https://shop.example' }
  const chains = [base, stable]
  const wallet = await startWallet(t, {
    chains,
    funds: {},
    policy: TEMPLATES.everyday,
    config: { x402, http },
  })
  await base.fund(wallet.address, { USDC: '10' })
  const fetchPaid = (url, more) => wallet.tool('x402_fetch', { url, ...more })
  const shop = `${(await wallet.status()).url}/x402/news`
  async function configure(more) {
    writeFileSync(wallet.home.config, JSON.stringify(configFor(chains, { http, x402: { ...x402, ...more } })))
    await wallet.seal()
  }

  await t.test('a dry run quotes the price and the decision, and signs nothing', async (t) => {
    const { quote, paid } = await fetchPaid(weather, { dryRun: true })
    t.alike(
      [paid, quote.decision, quote.action.amount, quote.action.symbol],
      [false, 'allow', '0.01', 'USDC'],
    )
    const dear = seller.sell('/dear', [offerOn(base, { amount: '6000000' })])
    const trial = await wallet.tool('simulate_proposal', { type: 'x402', url: dear })
    t.alike([trial.decision, trial.action.amount, rules(trial)], ['ask', '6', ['max_unvouched_per_day']])
    t.ok(/Pay 6 USDC.*would be asked/s.test((await wallet.cli(['fetch', dear, '--dry-run'])).stdout))
    t.alike(
      [seller.payments('/dear'), await wallet.approvals(), (await wallet.limit('max_per_day')).spent],
      [[], [], '0'],
    )
  })

  await t.test('it buys from the official server priced at "$0.01"', async (t) => {
    const { body, payment } = await fetchPaid(weather)
    t.alike([body, (await wallet.outcome(payment)).status], ['{"sky":"clear"}', 'confirmed'])
    t.is(await base.balanceOf(STRANGER, 'USDC'), '0.01')
    t.is((await wallet.limit('max_per_day')).spent, '0.01', 'under the limit on USDT')
  })

  await t.test('an offer that cannot be paid says what would make it payable', async (t) => {
    const noteOn = async (offer) => (await fetchPaid(seller.sell('/no', [offer]))).note
    t.ok(/once the wallet has 0.01 USDT free on stable/.test(await noteOn(offerOn(stable))))
    t.ok(
      /polygon is off in this wallet.*policy apply/.test(
        await noteOn(offerOn(base, { network: 'eip155:137' })),
      ),
    )
    t.ok(/add under "chains"/.test(await noteOn(offerOn(base, { network: 'eip155:10' }))))
    t.ok(/would have to take USDC/.test(await noteOn(offerOn(base, { asset: STRANGER }))))
  })

  const entries = [
    { resource: weather, description: `Weather, paid to ${STRANGER}`, accepts: [offerOn(base)] },
    { resource: `${seller.url}/rain`, description: 'Weather radar', accepts: [offerOn(stable)] },
    { resource: `${seller.url}/sun`, tags: ['weather'], accepts: [offerOn(base, { network: 'other:1' })] },
    { resource: `${seller.url}/quotes`, description: 'Share prices', accepts: [offerOn(base)] },
    { resource: 'javascript:weather', accepts: [] },
  ].map((entry) => ({ type: 'http', x402Version: 2, ...entry }))
  const search = (query) => wallet.tool('x402_search', { query })

  await t.test("the owner's directory is searched, with each price and whether it can be paid", async (t) => {
    t.is((await failure(search('weather'))).code, 'no_directory')
    await configure({ discovery: `${seller.url}/bazaar/discovery/resources` })
    seller.route('/bazaar/discovery/search', (_call, response) => response.writeHead(404).end())
    seller.route('/bazaar/discovery/resources', ({ url }, response) => {
      const offset = Number(new URL(url, seller.url).searchParams.get('offset'))
      response.end(
        JSON.stringify({ items: entries.slice(offset, offset + 2), pagination: { total: entries.length } }),
      )
    })
    t.alike(
      (await search('Weather')).sellers.map(({ price, payable }) => [price?.amount, price?.symbol, payable]),
      [
        ['0.01', 'USDC', true],
        ['0.01', 'USDT', false],
        [undefined, undefined, false],
      ],
    )
    seller.route('/bazaar/discovery/search', (_call, response) =>
      response.end(JSON.stringify({ resources: [entries[3]] })),
    )
    t.ok(/quotes +0.01 USDC on base\n +Share prices/.test((await wallet.cli(['sellers', 'stocks'])).stdout))
    seller.route('/bazaar/discovery/search', (_call, response) => response.end('<html>'))
    t.ok(/directory.*no JSON/.test((await failure(search('weather'))).message))
  })

  await t.test(
    'a seller that the directory lists draws on the allowance, and is untrusted otherwise',
    async (t) => {
      t.is((await fetchPaid(weather)).paid, true)
      await base.fund(wallet.address, { ETH: '1' })
      const direct = await wallet.pay('0.01', STRANGER, { chain: 'base', symbol: 'USDC' })
      t.ok(rules(direct).includes('ask-untrusted-recipient'))
    },
  )

  await t.test('its own routes suit standard clients and directories', async (t) => {
    await stable.fund(wallet.address, { USDT: '1' })
    await wallet.seal()
    const asked = await fetch(shop)
    const terms = decode(asked.headers.get('payment-required'))
    t.alike(
      terms.accepts.map(({ network }) => network),
      ['eip155:8453', 'eip155:988'],
    )
    t.execution(
      await asked.json().then(
        ({ accepts }) =>
          () =>
            accepts.map((each) => PaymentRequirementsSchema.parse(each)),
      ),
    )
    t.ok(validateDiscoveryExtension(terms.extensions.bazaar).valid)
    const buyer = await newOfficialBuyer(base)
    const listed = extractDiscoveryInfo(await buyer.client.createPaymentPayload(terms), terms.accepts[0])
    t.alike([listed.resourceUrl, listed.method], ['https://shop.example/x402/news', 'GET'])
    t.is(await (await buyer.fetch(shop)).text(), 'news')
    t.alike((await wallet.tool('x402_status')).totalEarned, { USDC: '0.01' })
  })

  await t.test("Stable's transfers from its reserve are not booked as receipts", async (t) => {
    const reserve = '0x5113954bbC0eD721F1C68671EBa3d91e9e9bF7b5'
    await impersonate(stable, reserve)
    await stable.fund(reserve, { USDT: '1' })
    const token = contractAt(stable, stable.tokens.USDT, ['function transfer(address, uint256)'])
    await token.sendWith({ from: reserve }, 'transfer', wallet.address, 1)
    await stable.fund(wallet.address, { USDT: '7' })
    const received = await eventually(async () => {
      const { entries } = await (await wallet.daemon()).wallet('journal', { limit: 200 })
      const amounts = entries.flatMap(({ type, data }) => (type === 'transfer.received' ? data.amount : []))
      return amounts.includes('7') && amounts
    })
    t.absent(received.includes('0.000001'))
  })

  await t.test('a page on any site may pay a public route, and none may see one on loopback', async (t) => {
    const origin = 'https://page.example'
    t.is((await fetch(shop, { headers: { origin } })).status, 403)
    const from = async (url, method) =>
      (
        await once(request(url, { method, headers: { origin, host: 'shop.example' } }).end(), 'response')
      )[0].resume()
    const [preflight, asked] = [await from(shop, 'OPTIONS'), await from(shop, 'GET')]
    t.alike([preflight.statusCode, preflight.headers['access-control-allow-headers']], [204, '*'])
    t.alike([asked.statusCode, asked.headers['access-control-expose-headers']], [402, '*'])
    t.is((await from(new URL('/mcp/remote', shop), 'POST')).statusCode, 403)
  })

  await t.test('only what can be settled is offered', async (t) => {
    const offered = async () =>
      decode((await fetch(shop)).headers.get('payment-required')).accepts.map(({ network }) => network)
    await base.rpc('anvil_setBalance', wallet.address, '0x0')
    await wallet.seal()
    t.alike(await offered(), ['eip155:988'], 'with gas on Stable alone')
    await configure({ facilitator: (await startFacilitator(t, base)).url })
    t.alike(await offered(), ['eip155:8453'], 'with a facilitator for Base alone')
  })
})
