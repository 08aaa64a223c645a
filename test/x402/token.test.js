import test from 'brittle'
import { id } from 'ethers'
import { startChain } from '../support/chain.js'
import { refusal, startProxy } from '../support/rpc-proxy.js'
import { newOfficialBuyer } from './official.js'
import { failure, offerOn, startBuyer, startSeller } from './support.js'

test("a node's failure is not taken for the token's word", { timeout: 180_000 }, async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'stable'), startSeller(t)])
  const node = await startProxy(t, chain)
  const upstream = seller.route('/upstream', (_call, response) => response.end('goods'))
  const wallet = await startBuyer(t, [node], [seller], {
    funds: { USDT: '10' },
    config: { x402: { services: { goods: { price: '0.25', upstream } } } },
  })
  const url = seller.sell('/goods', [offerOn(chain)])

  function refuse(signature, message) {
    const isAsked = ({ method, params }) =>
      method === 'eth_call' && params[0].data.startsWith(id(signature).slice(0, 10))
    node.intercept = async (calls, forward) =>
      (await forward(calls)).map((answer) =>
        calls.some((call) => call.id === answer.id && isAsked(call)) ? refusal(answer, message) : answer,
      )
  }

  await t.test('a token that reverts has no EIP-3009', async (t) => {
    refuse('authorizationState(address,bytes32)', 'execution reverted')
    t.is((await wallet.fetch(url)).payment.violations[0].rule, 'no_eip3009')
  })

  await t.test('a probe that the node fails is a node error, and is not remembered', async (t) => {
    for (const probe of [
      'authorizationState(address,bytes32)',
      'DOMAIN_SEPARATOR()',
      'name()',
      'version()',
    ]) {
      refuse(probe, 'header not found')
      const { code, message, hint } = await failure(wallet.fetch(url))
      t.alike([code, /header not found/.test(message), /Try again/.test(hint)], ['node_refused', true, true])
    }
    refuse('version()', 'execution reverted')
    t.is((await wallet.fetch(url)).body, 'goods')
  })

  await t.test('a buyer is not told that its payment is bad when the node fails to try it', async (t) => {
    const buyer = await newOfficialBuyer(chain, { USDT: '10' })
    const shop = `${(await wallet.status()).url}/x402/goods`
    const trial =
      'transferWithAuthorization(address,address,uint256,uint256,uint256,bytes32,uint8,bytes32,bytes32)'
    refuse(trial, 'header not found')
    t.is((await buyer.fetch(shop)).status, 503)
    node.intercept = undefined
    t.is(await (await buyer.fetch(shop)).text(), 'goods')
  })
})
