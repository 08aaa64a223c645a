import test from 'brittle'
import { Interface } from 'ethers'
import { replace } from '../../app/owner/actions.ts'
import { transact } from '../../app/sandbox/operator.ts'
import { startChain } from '../support/chain.js'
import { eventually, recipient, rules } from '../support/purser.js'
import { copyHome } from '../support/rollback.js'
import { answering, refusal, startProxy } from '../support/rpc-proxy.js'
import { failure, offerOn, STRANGER, settle, startBuyer, startSeller } from './support.js'

test('the owner can cancel an approved fetch until it is signed, and no later', async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const wallet = await startBuyer(t, [chain], [seller], { allowance: 0 })
  const cancel = ({ id }) => wallet.asOwner((owner) => replace(owner, id, 'cancel'))
  const url = seller.sell('/report', [offerOn(chain)])
  const approved = async () => (await wallet.approve((await wallet.fetch(url)).payment.id)).proposal

  t.is((await cancel(await approved())).status, 'failed')
  t.is((await wallet.limit('max_per_day')).spent, '0')

  const second = await approved()
  t.is((await wallet.fetch(url)).paid, true)
  await t.exception(cancel(second), /out of the wallet's hands once it is signed/)
  t.is((await wallet.limit('max_per_day')).spent, '0.01')
})

test('an approved fetch that a lost journal has paid freezes the wallet, also once cancelled', async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const wallet = await startBuyer(t, [chain], [seller], { allowance: 0 })
  const url = seller.sell('/report', [offerOn(chain)])
  const { id } = (await wallet.fetch(url)).payment
  await wallet.approve(id)
  const putBack = await copyHome(t, wallet)
  await wallet.unlock()
  await wallet.fetch(url)
  await putBack()
  await wallet.unlock()
  await wallet.asOwner((owner) => replace(owner, id, 'cancel'))
  await settle(chain, seller.payments('/report')[0])
  await wallet.unlock()
  t.ok(/journal lacks/.test(await eventually(async () => (await wallet.status()).frozenReason)))
})

test('an approved fetch keeps its reservation until the journal is compared', async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const node = await startProxy(t, chain)
  const wallet = await startBuyer(t, [node], [seller], { allowance: 0 })
  const url = seller.sell('/report', [offerOn(chain)])
  const { id } = (await wallet.fetch(url)).payment
  await wallet.approve(id)
  node.intercept = answering(
    ({ method }, answer) => method === 'eth_getLogs' && refusal(answer, 'logs are not served'),
  )
  await chain.rpc('anvil_mine', 3)
  await wallet.unlock()
  t.is((await failure(wallet.fetch(url))).code, 'not_compared')
  t.alike([seller.payments('/report'), (await wallet.limit('max_per_day')).spent], [[], '0.01'])
  node.intercept = undefined
  t.is((await wallet.fetch(url)).payment.id, id)
  t.is(seller.payments('/report').length, 1)
})

test('an approved fetch also waits for another chain under the same limit', async (t) => {
  const [chain, other, seller] = await Promise.all([
    startChain(t, 'plasma'),
    startChain(t, 'ethereum'),
    startSeller(t),
  ])
  const node = await startProxy(t, other)
  const wallet = await startBuyer(t, [chain, node], [seller], { allowance: 0, funds: { USDT: '30' } })
  await other.fund(wallet.address, { ETH: '1' })
  const payment = { amount: '1', symbol: 'USDT', chain: 'ethereum', to: recipient(0) }
  await wallet.outcome(await wallet.tool('propose_payment', { ...payment, reason: 'A test', confidence: 1 }))
  const url = seller.sell('/report', [offerOn(chain)])
  const { id } = (await wallet.fetch(url)).payment
  await wallet.approve(id)
  node.intercept = () => 503
  await wallet.unlock()
  const { code, message } = await failure(wallet.fetch(url))
  t.alike([code, /with ethereum/.test(message), seller.payments('/report')], ['not_compared', true, []])
  node.intercept = undefined
  await eventually(() => wallet.fetch(url).catch(() => undefined))
  t.is(seller.payments('/report').length, 1)
})

test("an approved fetch is not signed once the token's issuer has blacklisted the seller", async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'base'), startSeller(t)])
  const wallet = await startBuyer(t, [chain], [seller], { allowance: 0 })
  const url = seller.sell('/report', [offerOn(chain)])
  await wallet.approve((await wallet.fetch(url)).payment.id)
  const data = new Interface(['function blacklist(address)']).encodeFunctionData('blacklist', [STRANGER])
  await transact(chain, { to: chain.tokens.USDC, data })
  const { payment } = await wallet.fetch(url)
  t.alike([payment.status, rules(payment)], ['rejected', ['blacklisted_recipient']])
  t.alike([seller.payments('/report'), (await wallet.limit('max_per_day', 'USDC')).spent], [[], '0'])
})
