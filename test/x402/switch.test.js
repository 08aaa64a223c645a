import test from 'brittle'
import { startStandIn } from '../lightning/stand-in.js'
import { startChain } from '../support/chain.js'
import { PASSPHRASE, policyWith } from '../support/purser.js'
import { offerOn, settle, startBuyer, startSeller } from './support.js'

const LIMITS = ['USDT, amount: 5', 'BTC, amount: 0.0001'].flatMap((limit) =>
  ['max_per_day', 'max_unvouched_per_day'].map((type) => `type: ${type}, symbol: ${limit}`),
)

test('a seller that owes an answer is not paid again in another way', { timeout: 120_000 }, async (t) => {
  const [chain, seller, other, standIn] = await Promise.all([
    startChain(t, 'plasma'),
    startSeller(t),
    startSeller(t),
    startStandIn(t),
  ])
  const wallet = await startBuyer(t, [chain], [seller, other], { policy: policyWith(LIMITS) })
  await wallet.cli(['lightning', 'connect', '--bitcoin-network', 'regtest', '--passphrase-stdin'], {
    input: `${PASSPHRASE}\n${standIn.connection}\n`,
  })
  const byX402 = (path, status) => seller.sell(path, [offerOn(chain)], (_, to) => to.writeHead(status).end())
  const byL402 = (path, status, at = seller) =>
    at.route(path, ({ headers }, response) => {
      const challenge = `L402 macaroon="abcd", invoice="${standIn.invoice().invoice}"`
      response.writeHead(headers.authorization ? status : 402, { 'www-authenticate': challenge }).end()
    })
  const refusalOf = async (url) => (await wallet.fetch(url).catch((error) => error)).code

  const { payment } = await wallet.fetch(byX402('/a', 504))
  t.is(await refusalOf(byL402('/a', 200)), 'payment_open', 'while the authorization is open')
  await settle(chain, seller.payments('/a')[0])
  await wallet.outcome(payment)
  t.is(await refusalOf(byL402('/a', 200)), 'payment_open', 'and once it is used')
  t.is((await wallet.fetch(byX402('/a', 200))).payment.id, payment.id)
  t.is((await wallet.fetch(byL402('/a', 200))).paid, true, 'after the answer, a call is a new purchase')

  await wallet.fetch(byL402('/b', 504))
  t.is(await refusalOf(byX402('/b', 200)), 'payment_open')
  const location = byL402('/b', 200, other)
  const moved = seller.route('/b', (_, response) => response.writeHead(302, { location }).end())
  t.is(await refusalOf(moved), 'payment_open', 'nor at another origin')
  t.alike([seller.payments('/b').length, standIn.paid.length], [0, 2])
})
