import test from 'brittle'
import { formatAmount } from '../../shared/money/amount.ts'
import { DAY } from '../../shared/time.ts'
import { chargeOf, createBudget } from '../../wallet/core/budget.ts'
import { createClock } from '../../wallet/core/clock.ts'
import { createRecent } from '../../wallet/core/recent.ts'

const action = {
  chain: 'ethereum',
  symbol: 'USDT',
  amount: '5',
  spends: true,
  to: 'A',
  fee: { symbol: 'ETH', amount: '0.3' },
}
const feePaid = { symbol: 'ETH', amount: '0.1' }
const charge = (status, since) =>
  chargeOf({ proposal: { status, agent: 'agent', action, feePaid: since && feePaid } }, since)
const totals = (budget, period = 'day') =>
  [
    { kind: 'spend', symbol: 'USDT' },
    { kind: 'fee', symbol: 'ETH' },
  ].map((query) => formatAmount(budget.total({ ...query, period })))

/** `ageAt` moves the machine's time and the blocks' together. */
function timedBudget() {
  const time = { now: 0, elapsed: 0 }
  const clock = createClock({ now: () => time.now, elapsed: () => time.elapsed })
  const budget = createBudget(clock)
  function ageAt(now, elapsed = 0) {
    Object.assign(time, { now, elapsed })
    clock.sawBlock(now)
    return budget.age()
  }
  return { budget, ageAt }
}

test('a charge follows its proposal, and is never counted twice', (t) => {
  const { budget } = timedBudget()
  budget.set('p', charge('pending_approval'))
  t.alike(totals(budget), ['0', '0'])
  budget.set('p', charge('submitted'))
  t.alike(totals(budget), ['5', '0.3'])
  budget.set('p', charge('confirmed', 1))
  t.alike(totals(budget), ['5', '0.1'])
  budget.set('p', charge('failed', 1))
  t.alike(totals(budget), ['0', '0.1'])
})

test('only settled charges age, and never out of the session', (t) => {
  const { budget, ageAt } = timedBudget()
  budget.set('earlier', charge('submitted'), true)
  budget.set('settled', charge('confirmed', 1000))
  t.alike(ageAt(DAY + 999), [])
  t.alike(ageAt(DAY + 1000), ['settled'])
  t.alike(ageAt(100 * DAY), [])
  t.alike(totals(budget), ['5', '0.3'])
  t.alike(totals(budget, 'session'), ['5', '0.1'])
})

test('a charge that a node dated years ahead holds the budget for a day, and no longer', (t) => {
  const { budget, ageAt } = timedBudget()
  budget.set('misdated', charge('confirmed', 1000 * DAY))
  budget.set('next', charge('confirmed', 1000))
  t.alike(ageAt(5 * DAY, DAY - 1), [], "the machine's clock alone ages nothing")
  t.alike(ageAt(5 * DAY, DAY), ['misdated', 'next'])
})

test('where no block shows the time, a charge ages by the steady clock', (t) => {
  const time = { now: 5 * DAY, elapsed: 0 }
  const budget = createBudget(createClock({ now: () => time.now, elapsed: () => time.elapsed }))
  budget.set('p', charge('confirmed', time.now))
  Object.assign(time, { now: 9 * DAY, elapsed: DAY - 1 })
  t.alike(budget.age(), [])
  time.elapsed = DAY
  t.alike(budget.age(), ['p'])
})

test('a proposal is recent while it is open, and within the window after', (t) => {
  const recent = createRecent({ now: () => 1500, proven: () => 1500, elapsed: () => 0 })
  recent.set('p', ['mark'])
  t.alike(recent.find('mark', 0), ['p'])
  recent.set('p', ['mark'], { at: 1000, since: 1000, isPaid: true })
  t.alike(recent.find('mark', 501), ['p'])
  t.alike(recent.find('mark', 500), [])
  recent.set('q', ['mark'], { at: 1200, since: 1200, isPaid: false })
  t.alike(recent.find('mark', 501), ['p', 'q'], 'a later failure does not hide what was paid')
  recent.forget('q')
  recent.forget('p')
  t.alike(recent.find('mark', DAY), [])
})

test('a payment that a node dated ahead does not hide a later one from its repeat', (t) => {
  let now = 0
  const recent = createRecent({ now: () => now, proven: () => now, elapsed: () => now })
  recent.set('misdated', ['mark'], { at: now, since: DAY, isPaid: true })
  now = 1000
  recent.set('later', ['mark'], { at: now, since: now, isPaid: true })
  t.alike(recent.find('mark', 600), ['later'])
})
