import test from 'brittle'
import { unfreeze } from '../../app/owner/actions.ts'
import { startChain } from '../support/chain.js'
import { eventually, rules } from '../support/purser.js'
import { startProxy } from '../support/rpc-proxy.js'
import { offerOn, startBuyer, startSeller } from './support.js'

test('a repeat that began frozen signs nothing anew when an unfreeze overtakes it', async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const node = await startProxy(t, chain)
  const wallet = await startBuyer(t, [node], [seller])
  const url = seller.sell('/report', [offerOn(chain)], (_call, response) => response.writeHead(500).end())
  const { payment } = await wallet.fetch(url)
  await wallet.cli(['freeze'])
  // A new daemon reads no balance ahead, so the one that is held up here is the plan's.
  await wallet.unlock()

  let release
  const unfrozen = new Promise((resolve) => {
    release = resolve
  })
  let planning = false
  node.intercept = async (calls, forward) => {
    if (calls.some(({ method }) => method === 'eth_maxPriorityFeePerGas')) {
      planning = true
      await unfrozen
    }
    return forward(calls)
  }
  const repeat = wallet.fetch(url)
  await eventually(() => planning)
  const { frozenReason } = await wallet.status()
  await wallet.asOwner((owner) => unfreeze(owner, frozenReason))
  release()
  t.alike(rules((await repeat).payment), ['frozen'])
  t.is((await wallet.fetch(url)).payment.id, payment.id)
})
