import test from 'brittle'
import { replace, spend } from '../../app/owner/actions.ts'
import { startChain } from '../support/chain.js'
import { recipient, rules, startWallet } from '../support/purser.js'
import { answering, startProxy } from '../support/rpc-proxy.js'

const ABSURD_TIP = `0x${(100_000n * 10n ** 9n).toString(16)}`
const suggestingAbsurdTips = answering(
  ({ method }, answer) => /PriorityFee|gasPrice/.test(method) && { ...answer, result: ABSURD_TIP },
)

async function behindProxy(t) {
  const node = await startProxy(t, await startChain(t))
  const wallet = await startWallet(t, { chains: [node], funds: { USDT: '1000', ETH: '100' } })
  return { node, wallet }
}

const feesPaid = async ({ chain, address }) => 100 - Number(await chain.balanceOf(address, 'ETH'))

test("the owner's send and sweep pay no fee that nobody saw", async (t) => {
  const { node, wallet } = await behindProxy(t)
  node.intercept = suggestingAbsurdTips
  const request = { type: 'payment', amount: '5', symbol: 'USDT', chain: 'ethereum', to: recipient(0) }
  t.alike(rules(await wallet.asOwner((owner) => spend(owner, request))), ['max_fee'])
  t.is((await wallet.cli(['sweep', '--to', recipient(0), '--passphrase-stdin'])).code, 1)
  t.is(await feesPaid(wallet), 0)
})

test("a speed-up stays under the ceiling, whatever the node's tip", async (t) => {
  const { node, wallet } = await behindProxy(t)
  await node.rpc('evm_setAutomine', false)
  const payment = await wallet.pay('5')
  node.intercept = suggestingAbsurdTips
  await wallet.asOwner((owner) => replace(owner, payment.id, 'speed-up')).catch(() => {})
  await node.rpc('evm_mine')
  t.is((await wallet.outcome(payment)).status, 'confirmed')
  t.ok((await feesPaid(wallet)) <= 0.02)
})
