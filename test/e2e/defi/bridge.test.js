import { writeFileSync } from 'node:fs'
import test from 'brittle'
import { ZeroHash } from 'ethers'
import { PROTOCOLS } from '../../../shared/families/evm/protocols.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { contractAt } from '../../sandbox/contract.js'
import { startRelayer } from '../../sandbox/relayer.js'
import { bridge, rulesOf, startTrader, TRADING } from '../../support/defi.js'
import { configFor, eventually, policyWith } from '../../support/purser.js'

test.configure({ timeout: 240_000 })

const chains = ['ethereum', 'arbitrum']

test('a bridge is confirmed only when the funds arrive, and holds its budget across a restart', async (t) => {
  const wallet = await startTrader(t, { chains })
  const [ethereum, arbitrum] = wallet.chains
  const proposal = await wallet.bridge('100')
  const now = () => wallet.tool('proposal_status', { id: proposal.id })
  await eventually(async () => /has left ethereum/.test((await now()).note))
  t.is(await wallet.holds('USDT'), parseAmount('900'))

  await wallet.kill()
  await ethereum.rpc('evm_increaseTime', 2 * 86_400)
  await Promise.all(wallet.chains.map((chain) => chain.rpc('anvil_mine', 30)))
  await wallet.unlock()
  t.is((await now()).status, 'submitted')
  t.is((await wallet.limit('max_per_day')).spent, '100')
  writeFileSync(wallet.home.config, JSON.stringify(configFor([ethereum])))
  await t.exception(wallet.seal(), /arbitrum must stay/)

  await wallet.stop()
  startRelayer(t, wallet.chains)
  await eventually(async () => (await arbitrum.balanceOf(wallet.address, 'USDT')) === '1100')
  await wallet.unlock()
  const { status, received, feePaid, action } = await wallet.outcome(proposal)
  t.is(status, 'confirmed')
  t.alike([received.chain, received.amount], ['arbitrum', '100'])
  t.is(action.details.messagingFee, '0.00004 ETH')
  t.is(
    await wallet.holds('ETH'),
    parseAmount('1') - parseAmount(feePaid.amount),
    'the messaging fee is a fee',
  )
  t.is(await wallet.allowance(bridge.contracts.USDT), 0n)

  await eventually(async () => (await wallet.entries('transfer.received')).length > 0)
  t.alike(
    (await wallet.entries('transfer.received')).map(({ data }) => data.txHash),
    [received.txHash],
  )
})

test('USDT and XAUT cross both ways, and each arrival confirms only its own proposal', async (t) => {
  const wallet = await startTrader(t, { chains, funds: { USDT: '1000', XAUT: '1', ETH: '1' } })
  const arbitrum = wallet.chains[1]
  const relayer = startRelayer(t, wallet.chains)
  const back = { fromChain: 'arbitrum', toChain: 'ethereum' }
  const proposals = [wallet.bridge('50', back), wallet.bridge('0.5', { symbol: 'XAUT0' }), wallet.bridge('7')]
  for (const proposal of await Promise.all(proposals))
    t.is((await wallet.outcome(proposal)).status, 'confirmed')
  t.is(await wallet.holds('USDT'), parseAmount('1043'))
  t.is(await wallet.holds('XAUT', arbitrum), parseAmount('1.5'))
  t.is(await arbitrum.nonceOf(wallet.address), 1, 'only Ethereum needs an allowance')

  await relayer.pause()
  const { id } = await wallet.bridge('7')
  await arbitrum.fund(wallet.address, { USDT: '7' })
  t.is((await wallet.tool('proposal_status', { id, waitSeconds: 1 })).status, 'submitted')
})

test('an arrival that a reorg undoes is looked for again after its source is renamed', async (t) => {
  const wallet = await startTrader(t, { chains })
  const [ethereum, arbitrum] = wallet.chains
  const before = await arbitrum.rpc('evm_snapshot')
  const relayer = startRelayer(t, wallet.chains)
  const { id } = await wallet.outcome(await wallet.bridge('10'))
  await relayer.stop()

  const mainnet = { rpc: [ethereum.url], chainId: 1, confirmations: 1, test: true }
  writeFileSync(wallet.home.config, JSON.stringify(configFor([arbitrum], { chains: { mainnet } })))
  await wallet.seal()
  await arbitrum.rpc('evm_revert', before)
  await arbitrum.rpc('anvil_mine', 5)
  await eventually(async () => (await wallet.tool('proposal_status', { id })).status === 'submitted')
  await t.execution(wallet.seal(), 'it keeps no policy from being sealed')
  startRelayer(t, wallet.chains)
  t.is((await wallet.outcome({ id })).status, 'confirmed')
})

test('a bridge that cannot work is refused with its cause, and nothing is sent', async (t) => {
  const wallet = await startTrader(t, { chains })
  const [ethereum, arbitrum] = wallet.chains
  await t.exception(wallet.bridge('1', { toChain: 'Ethereum' }), /two chains/)
  await t.exception(wallet.bridge('0.1', { symbol: 'ETH' }), /no ETH bridge/)
  t.alike(rulesOf(await wallet.bridge('1', { symbol: 'XAUT' })), ['insufficient_funds'])

  const { fee } = await wallet.simulate({ type: 'bridge', amount: '1', toChain: 'arbitrum' })
  const gasAlone = (Number(fee.amount) - 0.00002).toFixed(9)
  await wallet.seal(policyWith([TRADING[0], `type: max_fee_per_day, symbol: ETH, amount: ${gasAlone}`]))
  t.alike(
    rulesOf(await wallet.bridge('1')),
    ['max_fee_per_day'],
    'the messaging fee counts against the fee limit',
  )

  const far = contractAt(arbitrum, PROTOCOLS[42161].bridge.contracts.USDT, [
    'function setPeer(uint32, bytes32)',
  ])
  await far.send('setPeer', bridge.endpointId, ZeroHash)
  await t.exception(wallet.bridge('1'), /on arbitrum is not connected to ethereum/)
  await t.exception(wallet.bridge('1', { fromChain: 'arbitrum', toChain: 'ethereum' }), /not connected/)
  t.is(await ethereum.nonceOf(wallet.address), 0)
})
