// A seller that takes signed authorizations, and is as unreliable as everything else.
import { parseAmount } from '../../shared/money/amount.ts'
import { sleep } from '../../shared/time.ts'
import { askFor, offerOn, settle, startSeller } from '../x402/support.js'

const CONDUCT = { honest: 6, 'keeps the goods': 1, 'never settles': 1, 'hangs up': 1 }

export async function startX402(world) {
  const dice = world.dice('x402')
  const chain = world.chains.find(({ name }) => name === 'arbitrum')
  const seller = await startSeller(world.t)
  const unsettled = []

  async function sell(amount, { payment }, response) {
    if (!payment) return askFor(response, offerOn(chain, { amount: `${parseAmount(amount) / 10n ** 12n}` }))
    const conduct = dice.weighted(CONDUCT)
    if (conduct !== 'never settles') unsettled.push(payment)
    world.passing(true)
    await sleep(dice.between(0, 100))
    if (conduct === 'hangs up') response.destroy()
    else response.writeHead(conduct === 'keeps the goods' ? 500 : 200).end('goods')
  }

  /** An authorization that came twice reverts the second time. */
  async function settleAll() {
    for (const payment of unsettled.splice(0)) await settle(chain, payment).catch(() => {})
  }

  return {
    config: { x402: { allowPrivateHosts: [seller.host] } },
    kinds: {
      'x402 purchase': {
        weight: 3,
        // Each fetch buys again, unless an earlier authorization for it is still open and undelivered.
        repeatable: true,
        keyings: { none: 1 },
        args: () => ({ symbol: 'USDT' }),
        async place(call, { amount }) {
          const url = seller.route(`/${amount}`, (request, response) => sell(amount, request, response))
          const { payment, note } = await call('x402_fetch', { url })
          if (!payment) world.fail('x402 terms refused', note)
          return payment
        },
      },
    },
    storm: () => dice.chance(0.3) && settleAll(),
    calm: settleAll,
  }
}
