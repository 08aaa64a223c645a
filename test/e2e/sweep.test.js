import test from 'brittle'
import { sweepPlan } from '../../app/owner/sweep/plan.ts'
import { sweep } from '../../app/owner/sweep/sweep.ts'
import { isSwept } from '../../shared/money/sweep.ts'
import { startRelayer } from '../sandbox/relayer.js'
import { startChain } from '../support/chain.js'
import { startTrader } from '../support/defi.js'
import { eventually, recipient, startWallet } from '../support/purser.js'
import { startProxy } from '../support/rpc-proxy.js'

test.configure({ timeout: 300_000 })

const NEW_WALLET = recipient(20)

test('a sweep waits for a bridge, and sends a token that came after its plan, before the gas goes', async (t) => {
  const wallet = await startTrader(t, { chains: ['ethereum', 'arbitrum'] })
  const [ethereum, arbitrum] = wallet.chains
  const { id } = await wallet.bridge('100')
  await eventually(async () => /has left/.test((await wallet.tool('proposal_status', { id })).note))

  const plan = await sweepPlan(await wallet.daemon(), { evm: NEW_WALLET })
  t.is(plan.open.length, 1)
  t.ok(plan.steps.every(({ fee, to }) => Number(fee.amount) > 0 && to === NEW_WALLET))
  await ethereum.fund(wallet.address, { XAUT: '2' })
  // A locked wallet is opened for the owner alone, and must follow the bridge all the same.
  await wallet.stop()
  const sweeping = wallet.asOwner((owner) => sweep(owner, plan, { sawFees: true }))
  startRelayer(t, wallet.chains)
  const outcome = await sweeping

  t.ok(isSwept(outcome), JSON.stringify(outcome))
  t.is(await arbitrum.balanceOf(NEW_WALLET, 'USDT'), '1100')
  t.is(await ethereum.balanceOf(NEW_WALLET, 'XAUT'), '2')
})

test('a sweep names a chain without gas and one that is down, and lists what is left', async (t) => {
  const [ethereum, arbitrum] = await Promise.all([startChain(t), startChain(t, 'arbitrum')])
  const polygon = await startProxy(t, await startChain(t, 'polygon'))
  const wallet = await startWallet(t, { chains: [ethereum, arbitrum, polygon], funds: { USDT: '10' } })
  await ethereum.fund(wallet.address, { ETH: '1' })
  polygon.intercept = () => 500
  const run = (...args) => wallet.cli(['sweep', '--passphrase-stdin', ...args])

  const known = recipient(0).toLowerCase()
  const lookalike = `${known.slice(0, 20)}${known[20] === '0' ? '1' : '0'}${known.slice(21)}`
  t.ok(/--accept-risk/.test((await run('--to', lookalike)).stderr))
  t.is(await ethereum.balanceOf(wallet.address, 'USDT'), '10', 'a lookalike gets nothing from a script')

  const { code, stdout, stderr } = await run('--to', lookalike, '--accept-risk')
  t.is(code, 1)
  for (const said of [/Fee: at most/, /too little gas on arbitrum/, /Left out: .*polygon/])
    t.ok(said.test(stderr), said)
  for (const said of [/Something is left/, /Left: 10 USDT on arbitrum/, /Left: Whatever is on polygon/])
    t.ok(said.test(stdout), said)
  t.is(await ethereum.balanceOf(lookalike, 'USDT'), '10')
})
