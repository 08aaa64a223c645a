import test from 'brittle'
import { act } from '../../app/owner/actions.ts'
import { DAY, HOUR, MINUTE } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import { setClockOffset, startIsolate } from '../support/isolate.js'
import { createHome, eventually, policyWith, ROOMY, recipient, rules } from '../support/purser.js'
import { answering, startProxy } from '../support/rpc-proxy.js'

/** An unlocked wallet whose node dates every block wrongly, until `node.intercept` is cleared. */
async function withMisdatedBlocks(t, shiftMs, limits) {
  const chain = await startChain(t)
  const node = await startProxy(t, chain)
  node.intercept = answering((_, { result }) => {
    if (result?.timestamp) result.timestamp = `0x${(Number(result.timestamp) + shiftMs / 1000).toString(16)}`
  })
  const wallet = await createHome(t, { chains: [node], policy: policyWith(limits) })
  await chain.fund(wallet.address, { USDT: '100', ETH: '1' })
  await wallet.unlock()
  return { wallet, node }
}

test('a payment that a node dated in the past stays in the day and the month', async (t) => {
  const { wallet, node } = await withMisdatedBlocks(t, -40 * DAY, [
    'type: max_per_day, symbol: USDT, amount: 10',
    'type: max_per_month, symbol: USDT, amount: 10',
  ])
  t.is((await wallet.outcome(await wallet.pay('6', recipient(0)))).status, 'confirmed')
  node.intercept = undefined
  t.alike(rules(await wallet.pay('5', recipient(0))).sort(), ['max_per_day', 'max_per_month'])
})

test('a payment made under a clock that was ahead leaves the day after 24 hours', async (t) => {
  const chain = await startChain(t)
  const policy = policyWith(['type: max_per_day, symbol: USDT, amount: 10'])
  const made = await createHome(t, { chains: [chain], policy })
  await chain.fund(made.address, { USDT: '100', ETH: '1' })
  setClockOffset(made.home, 3 * DAY)
  const { wallet, kill } = await startIsolate(made)
  t.teardown(kill, { order: -1 })
  const payment = { type: 'payment', symbol: 'USDT', chain: 'ethereum', to: recipient(0) }
  const pay = (amount) => wallet('propose', { agent: 'agent', request: { ...payment, amount } })
  const { id } = await pay('6')
  await eventually(async () => (await wallet('proposal', { id })).status === 'confirmed')

  setClockOffset(made.home, 0)
  t.alike(rules(await pay('5')), ['max_per_day'])
  setClockOffset(made.home, 25 * HOUR)
  await chain.rpc('evm_increaseTime', (25 * HOUR) / 1000)
  await chain.rpc('evm_mine')
  t.is((await pay('7')).status, 'submitted')
})

test('a payment is still followed after the clock is set back', { timeout: 120_000 }, async (t) => {
  const chain = await startChain(t)
  const made = await createHome(t, { chains: [chain], policy: policyWith(ROOMY) })
  await chain.fund(made.address, { USDT: '10', ETH: '1' })
  setClockOffset(made.home, 0)
  const { wallet, kill } = await startIsolate(made)
  t.teardown(kill, { order: -1 })
  await chain.rpc('evm_setAutomine', false)
  const request = { type: 'payment', amount: '1', symbol: 'USDT', chain: 'ethereum', to: recipient(0) }
  const { id } = await wallet('propose', { agent: 'agent', request })

  setClockOffset(made.home, -HOUR)
  await chain.rpc('evm_mine')
  t.ok(await eventually(async () => (await wallet('proposal', { id })).status === 'confirmed'))
})

test('an unlock for the owner alone lasts as long as the owner signs, and no longer', async (t) => {
  const made = await createHome(t)
  setClockOffset(made.home, 0)
  const { wallet, owner, kill } = await startIsolate(made, { ownerOnly: true })
  t.teardown(kill, { order: -1 })
  for (const minutes of [9, 18, 27]) {
    setClockOffset(made.home, minutes * MINUTE)
    t.alike(await act(owner, { type: 'keep-open' }), {})
  }
  setClockOffset(made.home, 36 * MINUTE)
  await wallet('openProposals', {})
  setClockOffset(made.home, 38 * MINUTE)
  await t.exception(wallet('openProposals', {}), /locked|connection/i, "anyone's read does not prolong it")
})

test("a second action of the owner's does not cut the first one short", async (t) => {
  const made = await createHome(t)
  const pidOf = async ({ daemon }) => (await daemon.call('purser/status', {})).pids.daemon
  await made.asOwner(async (first) => t.is(await made.asOwner(pidOf), await pidOf(first)))
  t.absent(await made.stop(), 'the daemon is left as it was found')
})
