import test from 'brittle'
import { act } from '../../app/owner/actions.ts'
import { HOUR, MINUTE } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import { setClockOffset, startIsolate } from '../support/isolate.js'
import { createHome, eventually, policyWith, ROOMY, recipient } from '../support/purser.js'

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
