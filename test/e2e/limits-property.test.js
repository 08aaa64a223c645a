// Random histories against the real isolate and anvil.
import test from 'brittle'
import fc from 'fast-check'
import { readDraft, readSealed } from '../../app/home/drafts.ts'
import { act, seal } from '../../app/owner/actions.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { DAY, HOUR } from '../../shared/time.ts'
import { startChain } from '../support/chain.js'
import { setClockOffset, startIsolate } from '../support/isolate.js'
import { createHome, eventually, policyWith, ROOMY, recipient } from '../support/purser.js'
import { SEED } from '../support/seed.js'

const TRUSTED = 2

const between = (min, max) => fc.integer({ min, max })
const Limits = fc.record({
  max_per_tx: between(8, 20),
  max_per_day: between(30, 70),
  max_per_session: between(25, 70),
  max_per_recipient_per_day: between(15, 40),
  ask_above: between(6, 20),
})
const Payment = fc.record({ amount: between(1, 14), to: between(0, TRUSTED) })
const Step = fc.oneof(
  { weight: 8, arbitrary: fc.record({ pay: fc.array(Payment, { minLength: 1, maxLength: 6 }) }) },
  { weight: 3, arbitrary: fc.record({ approve: fc.constant(true) }) },
  { weight: 1, arbitrary: fc.record({ limits: Limits }) },
  { weight: 2, arbitrary: fc.record({ passHours: between(1, 30) }) },
  { weight: 2, arbitrary: fc.record({ jumpHours: between(-30, 100) }) },
  {
    weight: 1,
    arbitrary: fc.record({ crashDuring: fc.array(Payment, { maxLength: 4 }), afterMs: between(0, 15) }),
  },
)

const policyOf = (limits) =>
  policyWith(
    [
      ...Object.entries(limits).map(([type, amount]) => `type: ${type}, symbol: USDT, amount: ${amount}`),
      'type: duplicate_window, seconds: 0',
    ],
    { trusted: TRUSTED },
  )

/** Plays the steps, and returns each transfer that the chain shows with what was in force when it was made. */
async function play(t, firstLimits, steps) {
  const chain = await startChain(t)
  const setup = await createHome(t, { chains: [chain], policy: policyOf(firstLimits) })
  const { home, address } = setup
  await chain.fund(address, { USDT: '100000', ETH: '10' })
  setClockOffset(home, 0)
  let isolate = await startIsolate(setup)
  t.teardown(() => isolate.kill(), { order: -1 })

  const transfers = []
  const world = { limits: firstLimits, session: 0, passed: 0, skew: 0 }
  let [readUpTo, keys] = [Number(await chain.rpc('eth_blockNumber')), 0]
  const pay = ({ amount, to }) =>
    isolate.wallet('propose', {
      agent: 'agent',
      idempotencyKey: `${keys++}`,
      request: { type: 'payment', amount: `${amount}`, symbol: 'USDT', chain: 'ethereum', to: recipient(to) },
    })

  for (const step of steps) {
    const { session } = world
    if (step.pay) await Promise.all(step.pay.map(pay))
    if (step.approve) {
      const { approvals } = await isolate.wallet('approvals', {})
      // Of two equal cards, the second is shown again once the first is paid.
      await Promise.all(
        approvals.map((shown) =>
          act(isolate.owner, { type: 'approve', id: shown.id, shown: digestOf(shown) }).catch((error) =>
            error.code === 'duplicate_window' ? undefined : Promise.reject(error),
          ),
        ),
      )
    }
    if (step.limits) {
      await seal(isolate.owner, await readDraft(home, policyOf(step.limits)), readSealed(home))
      world.limits = step.limits
    }
    if (step.passHours) {
      world.passed += step.passHours * HOUR
      await chain.rpc('evm_increaseTime', step.passHours * 3600)
      await chain.rpc('evm_mine')
    }
    world.skew = (step.jumpHours ?? world.skew / HOUR) * HOUR
    setClockOffset(home, world.passed + world.skew)
    if (step.crashDuring) {
      const paying = Promise.allSettled(step.crashDuring.map(pay))
      await new Promise((resolve) => setTimeout(resolve, step.afterMs))
      await Promise.all([isolate.kill(), paying])
      isolate = await startIsolate(setup)
      t.absent(isolate.unlocked.frozen)
      world.session++
    }

    await eventually(async () => (await isolate.wallet('openProposals', {})).proposals.length === 0)
    const topics = [null, `0x${address.slice(2).padStart(64, '0')}`]
    for (const log of await chain.rpc('eth_getLogs', {
      fromBlock: `0x${readUpTo.toString(16)}`,
      address: chain.tokens.USDT,
      topics,
    })) {
      if (transfers.some(({ hash }) => hash === log.transactionHash)) continue
      readUpTo = Number(log.blockNumber)
      const { timestamp } = await chain.rpc('eth_getBlockByNumber', log.blockNumber, false)
      const [hash, to, amount] = [log.transactionHash, BigInt(log.topics[2]), Number(log.data) / 1e6]
      transfers.push({
        hash,
        to,
        amount,
        at: timestamp * 1000,
        limits: world.limits,
        session,
        approved: step.approve,
      })
    }
  }
  return transfers
}

const sum = (transfers) => transfers.reduce((total, { amount }) => total + amount, 0)

for (const [run, [limits, steps]] of fc
  .sample(fc.tuple(Limits, fc.array(Step, { minLength: 70, maxLength: 70 })), { seed: SEED, numRuns: 3 })
  .entries()) {
  test(`no limit is ever passed (seed ${SEED}, run ${run})`, { timeout: 180_000 }, async (t) => {
    const transfers = await play(t, limits, steps)
    t.ok(
      sum(transfers) > 70,
      `${transfers.length} transfers moved ${sum(transfers)} USDT, more than any one day allows`,
    )
    for (const [index, { amount, to, at, limits, session, approved }] of transfers.entries()) {
      const soFar = transfers.slice(0, index + 1)
      const day = soFar.filter((other) => at - other.at < DAY)
      t.ok(amount <= limits.max_per_tx, 'max_per_tx')
      t.ok(sum(day) <= limits.max_per_day, 'max_per_day')
      t.ok(
        sum(day.filter((other) => other.to === to)) <= limits.max_per_recipient_per_day,
        'max_per_recipient_per_day',
      )
      t.ok(
        sum(soFar.filter((other) => other.session === session)) <= limits.max_per_session,
        'max_per_session',
      )
      t.ok(
        approved || (amount <= limits.ask_above && to !== BigInt(recipient(TRUSTED))),
        'what needs the owner had the owner',
      )
    }
  })
}

test('moving the clock forward refills nothing that block time does not bear out, and asks expire', async (t) => {
  const chain = await startChain(t)
  const setup = await createHome(t, { chains: [chain], policy: policyOf({ max_per_day: 10 }) })
  await chain.fund(setup.address, { USDT: '100', ETH: '1' })
  setClockOffset(setup.home, 0)
  const { wallet, kill } = await startIsolate(setup)
  t.teardown(kill, { order: -1 })
  const pay = (amount, to = 0) =>
    wallet('propose', {
      agent: 'agent',
      request: { type: 'payment', amount, symbol: 'USDT', chain: 'ethereum', to: recipient(to) },
    })

  const asked = await pay('1', TRUSTED)
  const { id } = await pay('10')
  await eventually(async () => (await wallet('proposal', { id })).status === 'confirmed')
  setClockOffset(setup.home, 25 * HOUR)
  t.is((await pay('9')).status, 'rejected')
  t.alike((await wallet('approvals', {})).approvals, [])
  t.is((await wallet('proposal', { id: asked.id })).violations[0].rule, 'expired')

  await chain.rpc('evm_increaseTime', 25 * 3600)
  await chain.rpc('evm_mine')
  await chain.rpc('evm_setAutomine', false)
  t.is((await pay('9')).status, 'submitted')

  setClockOffset(setup.home, 75 * HOUR)
  await chain.rpc('anvil_setNextBlockBaseFeePerGas', '0xffffffffffff')
  await chain.rpc('evm_increaseTime', 50 * 3600)
  await chain.rpc('evm_mine')
  t.ok(
    (await pay('8')).violations.some(({ rule }) => rule === 'max_per_day'),
    'an unsettled payment never ages out',
  )
})

test('a clock that jumps forward does not turn a retry into a second payment', async (t) => {
  const chain = await startChain(t)
  const setup = await createHome(t, { chains: [chain], policy: policyWith(ROOMY) })
  await chain.fund(setup.address, { USDT: '100', ETH: '1' })
  setClockOffset(setup.home, 0)
  let isolate = await startIsolate(setup)
  t.teardown(() => isolate.kill(), { order: -1 })
  const request = { type: 'payment', amount: '5', symbol: 'USDT', chain: 'ethereum', to: recipient(0) }
  const pay = () => isolate.wallet('propose', { agent: 'agent', request })

  const { id } = await pay()
  await eventually(async () => (await isolate.wallet('proposal', { id })).status === 'confirmed')
  setClockOffset(setup.home, HOUR)
  t.is((await pay()).id, id)
  await isolate.kill()
  isolate = await startIsolate(setup)
  t.is((await pay()).id, id, 'also after a restart')

  await chain.rpc('evm_increaseTime', 3600)
  await chain.rpc('evm_mine')
  await eventually(async () => (await pay()).id !== id)
})
