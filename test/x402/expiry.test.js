import test from 'brittle'
import { unfreeze } from '../../app/owner/actions.ts'
import { DAY } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import { setClockOffset } from '../support/isolate.js'
import { eventually } from '../support/purser.js'
import { answering, refusal, startProxy } from '../support/rpc-proxy.js'
import { askFor, failure, offerOn, passTime, settle, shareClock, startBuyer, startSeller } from './support.js'

test('repeating a call whose authorization is still open', { timeout: 240_000 }, async (t) => {
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  // An authorization starts at most a day after a local chain's time, so these expire by the machine's too.
  await chain.rpc('evm_setTime', Math.floor((Date.now() - 30 * DAY) / 1000))
  await chain.rpc('evm_mine')
  const node = await startProxy(t, chain)
  const wallet = await startBuyer(t, [node], [seller], {
    config: { chains: { plasma: { confirmations: 5 } } },
  })
  const offer = offerOn(chain)
  const expire = () => passTime(chain, DAY / 1000 + 200)
  const deepen = () => chain.rpc('anvil_mine', 5)
  const fail = (_call, response) => response.writeHead(500).end()
  const signed = (path) => new Set(seller.payments(path).map(({ payload }) => payload.signature)).size
  /** Resolves once the wallet has read the latest block. */
  async function seen() {
    const reads = () => node.requests.flat().filter(({ method }) => method === 'eth_getBlockByNumber').length
    const before = reads()
    await eventually(() => reads() > before + 3)
  }

  await t.test('nothing is signed anew after a kill and the expiry, before the logs are read', async (t) => {
    const url = seller.sell('/killed', [offer], () => {})
    const lost = failure(wallet.fetch(url))
    const sent = await eventually(() => seller.payments('/killed')[0])
    await wallet.kill()
    await lost
    await settle(chain, sent)
    await expire()
    await deepen()
    node.intercept = async (calls, forward) =>
      (await forward(calls)).map((answer) =>
        calls.some(({ id, method }) => id === answer.id && method === 'eth_getLogs')
          ? refusal(answer, 'busy')
          : answer,
      )
    await wallet.unlock()
    await seen()
    seller.sell('/killed', [offer])
    const { body, payment } = await wallet.fetch(url).finally(() => {
      node.intercept = undefined
    })
    t.alike([body, signed('/killed')], ['goods', 1])
    t.is((await wallet.outcome(payment)).status, 'confirmed')
  })

  await t.test('nothing is signed anew when it expires used, short of the confirmation depth', async (t) => {
    const url = seller.sell('/shallow', [offer], fail)
    const { payment } = await wallet.fetch(url)
    await settle(chain, seller.payments('/shallow')[0])
    await expire()
    await seen()
    seller.sell('/shallow', [offer])
    const again = await wallet.fetch(url)
    t.alike([again.body, again.payment.id, signed('/shallow')], ['goods', payment.id, 1])
  })

  await t.test('new terms are paid only once the chain shows it expired unused', async (t) => {
    const url = seller.sell('/unused', [offer], (_call, response) => askFor(response, offer))
    const { payment } = await wallet.fetch(url)
    await expire()
    await seen()
    t.is((await wallet.fetch(url)).payment.id, payment.id)
    seller.sell('/unused', [{ ...offer, amount: '10001' }])
    t.alike([(await failure(wallet.fetch(url))).code, signed('/unused')], ['payment_open', 1])
    await deepen()
    t.is((await wallet.outcome(payment)).status, 'failed')
    seller.sell('/unused', [offer])
    t.alike([(await wallet.fetch(url)).body, signed('/unused')], ['goods', 2])
  })
})

test("one node's word releases no authorization", { timeout: 240_000 }, async (t) => {
  const passTrueTime = shareClock()
  const [chain, seller] = await Promise.all([startChain(t, 'plasma'), startSeller(t)])
  const nodes = await Promise.all([startProxy(t, chain), startProxy(t, chain)])
  const wallet = await startBuyer(t, [nodes[0]], [seller], {
    config: { chains: { plasma: { rpc: nodes.map(({ url }) => url) } } },
  })
  const read = ({ id }) => wallet.tool('proposal_status', { id })
  const spent = async () => (await wallet.limit('max_per_day')).spent
  function intercept(first, second = first) {
    nodes[0].intercept = first ?? undefined
    nodes[1].intercept = second ?? undefined
  }
  async function buy(path) {
    const { payment } = await wallet.fetch(seller.sell(path, [offerOn(chain)]))
    return { ...payment, send: () => settle(chain, seller.payments(path)[0]) }
  }
  const isHeld = (payment, why) =>
    eventually(async () => {
      const { status, note = '' } = await read(payment)
      return (status !== 'submitted' || note.includes(why)) && status
    }).then((status) => status === 'submitted')
  const ahead = answering(({ method }, answer) => {
    if (method !== 'eth_getBlockByNumber' || !answer.result) return answer
    const timestamp = `0x${(Number(answer.result.timestamp) + 400).toString(16)}`
    return { ...answer, result: { ...answer.result, timestamp } }
  })
  const hidden = { eth_getLogs: [], eth_call: `0x${'0'.repeat(64)}` }
  const hiding = answering(({ method }, answer) => ({ ...answer, result: hidden[method] ?? answer.result }))

  await t.test("a wrong block time needs the machine's clock, and every other node", async (t) => {
    const payment = await buy('/early')
    intercept(ahead)
    t.ok(await isHeld(payment, "this machine's clock does not"))
    intercept(ahead, null)
    setClockOffset(wallet.home, 400_000)
    t.ok(await isHeld(payment, 'and another does not.'))
    intercept(ahead, () => 503)
    t.ok(await isHeld(payment, 'another does not answer'))
    intercept()
    setClockOffset(wallet.home, 0)
    await payment.send()
    t.alike([(await wallet.outcome(payment)).status, await spent()], ['confirmed', '0.01'])
  })

  await t.test('a use that only another node shows keeps it reserved', async (t) => {
    const payment = await buy('/hidden')
    intercept(hiding, null)
    await payment.send()
    await passTrueTime(wallet, chain, 400)
    t.ok(await isHeld(payment, 'another shows it used'))
    intercept()
    t.alike([(await wallet.outcome(payment)).status, await spent()], ['confirmed', '0.02'])
  })

  await t.test('one that every node was wrong about is counted after all, and freezes', async (t) => {
    const payment = await buy('/all-wrong')
    intercept(hiding)
    await payment.send()
    await passTrueTime(wallet, chain, 400)
    t.alike([(await wallet.outcome(payment)).status, await spent()], ['failed', '0.02'])
    await wallet.stop()
    intercept()
    await wallet.unlock()
    await eventually(async () => (await read(payment)).status === 'confirmed')
    const { frozenReason } = await wallet.status()
    t.alike([await spent(), frozenReason.includes(payment.id)], ['0.03', true])
    await wallet.asOwner((owner) => unfreeze(owner, frozenReason))
    t.is((await wallet.unlock()).frozen, false, 'once')
  })
})
