import test from 'brittle'
import { replace } from '../../../app/owner/actions.ts'
import { setPrice, startMarket } from '../../sandbox/protocols.js'
import { startTrader } from '../../support/defi.js'
import { mineByHand } from '../../support/mining.js'
import { eventually, policyWith, ROOMY, recipient } from '../../support/purser.js'
import { answering, refusal, startProxy } from '../../support/rpc-proxy.js'

test('a reorg that turns a failure into a success', { timeout: 200_000 }, async (t) => {
  const chain = await startMarket(t, 'ethereum')
  const node = await startProxy(t, chain)
  const wallet = await startTrader(t, { chains: [node] })
  const miner = mineByHand(node)
  const { mine, signedFor, atOnce } = miner
  const spent = async () => (await wallet.limit('max_per_day')).spent
  const height = async () => Number(await chain.rpc('eth_blockNumber'))

  await t.test('of a swap whose allowance is being taken back', async (t) => {
    const swap = await wallet.swap('100', 'USDT', 'XAUT')
    await mine(signedFor(0)[0])
    const before = await atOnce(async () => {
      const snapshot = await chain.rpc('evm_snapshot')
      await setPrice(chain, 'XAUT', 4100)
      await mine(signedFor(1)[0])
      return snapshot
    })
    const revocation = await eventually(() => signedFor(2)[0])
    const reached = await height()
    await atOnce(async () => {
      await chain.rpc('evm_revert', before)
      await mine(signedFor(1)[0])
      while ((await height()) <= reached) await chain.rpc('evm_mine')
      await mine(revocation)
    })
    t.alike([(await wallet.outcome(swap)).status, await spent()], ['confirmed', '100'])
  })

  await t.test('of a cancelled payment, whose block the node once refuses to read', async (t) => {
    const cancelled = await wallet.pay('20', recipient(1))
    await wallet.asOwner((owner) => replace(owner, cancelled.id, 'cancel'))
    const before = await chain.rpc('evm_snapshot')
    await mine(signedFor(3).at(-1))
    t.is((await wallet.outcome(cancelled)).status, 'failed')
    await wallet.seal(policyWith(ROOMY))
    const retry = await wallet.pay('20', recipient(1), { reason: 'It failed, so again' })
    const block = await chain.rpc('eth_blockNumber')
    const later = await wallet.pay('1', recipient(2))
    let [hasReceipt, refusals] = [false, 0]
    await atOnce(async () => {
      await chain.rpc('evm_revert', before)
      await mine(signedFor(3)[0])
      await mine(signedFor(4)[0])
      miner.reads = answering((call, { result }) => {
        hasReceipt ||= call.method === 'eth_getTransactionReceipt' && Boolean(result)
        const isRefused = hasReceipt && call.method === 'eth_getBlockByNumber' && call.params[0] === block
        return isRefused && refusals++ === 0 && refusal(call, 'header not found')
      })
    })
    t.is((await wallet.outcome(later)).status, 'confirmed')
    await eventually(async () => (await wallet.outcome(cancelled)).status === 'confirmed')
    t.is(await spent(), '121')
    await t.exception(wallet.approve(retry.id), /went through.*still waits/, 'a card that called it failed')
  })
})
