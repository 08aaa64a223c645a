import test from 'brittle'
import { compilePolicy } from '../../shared/policy/compile.ts'
import { createClock } from '../../wallet/core/clock.ts'
import { propose } from '../../wallet/core/money-path.ts'
import { proposalFor } from '../../wallet/core/repeats.ts'
import { replace } from '../../wallet/owner/replace.ts'
import { createDice } from '../faults/dice.js'
import { createChain } from './chain.js'
import { CHAIN, memoryPlugins } from './family.js'
import { createTimeline, openStore } from './machine.js'
import { openWallet, PASSPHRASE } from './wallet.js'

const SELLER = `0x${'12'.repeat(20)}`

/** A wallet with a deal whose payment was cancelled. Like any trade, the deal has no duplicate check. */
async function withCancelledDeal() {
  const dice = createDice(1, 'paid once')
  const timeline = createTimeline(Date.UTC(2027, 0, 30))
  const chain = createChain(timeline, dice)
  const clock = createClock({ now: timeline.now, elapsed: timeline.now, after: timeline.after })
  const store = openStore(new Map(), timeline, dice)
  const limits = [{ type: 'max_per_day', symbol: 'USDT', amount: '100' }]
  const lists = { 'trusted-recipients': [{ address: SELLER }] }
  const policy = {
    sealed: { version: 1, settings: { chains: [CHAIN] } },
    compiled: compilePolicy({ limits, lists, sinks: [], rules: [] }),
  }
  const ask = async (read) => read()
  const plugins = memoryPlugins({ chain, ask, suggestedFee: () => chain.marketFee, onSigned() {} })
  const planning = { ms: 0 }
  const parse = (wallet, request) => ({
    request,
    once: 'deal',
    async plan() {
      await new Promise((resolve) => timeline.after(planning.ms, resolve))
      const plan = await plugins.parse(wallet, request).plan()
      return { ...plan, action: { ...plan.action, trade: true } }
    },
  })
  const wallet = await openWallet({ clock, store, policy, plugins: { ...plugins, parse } })

  const finish = async (job) => (await Promise.all([job, timeline.run(1000)]))[0]
  const request = { type: 'payment', chain: CHAIN.name, symbol: 'USDT', amount: '5', to: SELLER }
  const pay = () => propose(wallet, { agent: 'agent', request })
  const cancel = ({ id }) => finish(replace(wallet, id, 'cancel', {}, PASSPHRASE))
  async function confirm() {
    chain.mine()
    chain.mine()
    await timeline.run(1000)
  }
  const first = await finish(pay())
  const [payment] = chain.handed.values()
  await cancel(first)
  await confirm()

  /** A reorg puts the payment in the place of its cancel. */
  async function revive() {
    chain.reorg(2)
    chain.dropPool()
    chain.take(payment)
    chain.mine()
    chain.mine()
    await timeline.run(2000)
  }
  const paid = () => chain.blocks.flatMap(({ transactions }) => transactions).filter((each) => !each.cancels)
  return { wallet, first, planning, finish, pay, cancel, confirm, revive, paid }
}

test('a deal that a reorg has paid is not paid again once its retry has failed', async (t) => {
  const { wallet, first, finish, pay, cancel, confirm, revive, paid } = await withCancelledDeal()
  await cancel(await finish(pay()))
  await revive()
  await confirm()
  t.is((await proposalFor(wallet, 'deal')).status, 'confirmed')
  t.is((await finish(pay())).id, first.id)
  await confirm()
  t.is(paid().length, 1)
})

test('a retry is not signed if a reorg reopens the failure while it is planned', async (t) => {
  const { planning, finish, pay, confirm, revive, paid } = await withCancelledDeal()
  planning.ms = 2500
  const retrying = pay().catch(({ code }) => code)
  await revive()
  t.is(await finish(retrying), 'overtaken')
  await confirm()
  t.is(paid().length, 1)
})
