// A seller that takes signed authorizations, and is as unreliable as everything else.
import { parseAmount } from '../../shared/money/amount.ts'
import { sleep } from '../../shared/time.ts'
import { askFor, DOMAIN, offerOn, settle, startSeller } from '../x402/support.js'

const DOMAINS = { USDT: DOMAIN, USDC: { name: 'USD Coin', version: '2' } }
const CONDUCT = { honest: 6, 'keeps the goods': 1, 'never settles': 1, 'hangs up': 1 }

export async function startX402(world) {
  const dice = world.dice('x402')
  const chain = world.chains.find(({ name }) => name === 'arbitrum')
  const seller = await startSeller(world.t)
  const unsettled = []

  async function sell({ amount, symbol }, { payment }, response) {
    const price = { amount: `${parseAmount(amount) / 10n ** 12n}`, asset: chain.tokens[symbol] }
    if (!payment) return askFor(response, offerOn(chain, { ...price, extra: DOMAINS[symbol] }))
    const conduct = dice.weighted(CONDUCT)
    if (conduct !== 'never settles') unsettled.push([payment, symbol])
    world.passing('seller')
    await sleep(dice.between(0, 100))
    if (conduct === 'hangs up') response.destroy()
    else response.writeHead(conduct === 'keeps the goods' ? 500 : 200).end('goods')
  }

  /** An authorization that came twice reverts the second time. */
  async function settleAll() {
    for (const [payment, symbol] of unsettled.splice(0)) await settle(chain, payment, symbol).catch(() => {})
  }

  world.purchaseIn = (symbol) => ({
    // Each fetch buys again, unless an earlier authorization for it is still open and undelivered.
    repeatable: true,
    keyings: { none: 1 },
    args: () => ({ symbol }),
    async place(call, price) {
      const url = seller.route(`/${price.amount}`, (request, response) => sell(price, request, response))
      const { payment, note } = await call('x402_fetch', { url })
      if (!payment) world.fail('x402 terms refused', note)
      return payment
    },
  })

  return {
    config: { x402: { allowPrivateHosts: [seller.host] } },
    kinds: { 'x402 purchase': { ...world.purchaseIn('USDT'), weight: 3 } },
    storm: () => dice.chance(0.3) && settleAll(),
    calm: settleAll,
  }
}
