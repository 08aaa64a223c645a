import test from 'brittle'
import * as v from 'valibot'
import { formatAmount } from '../../shared/money/amount.ts'
import { DAY } from '../../shared/time.ts'
import { createClock } from '../../wallet/core/clock.ts'
import { openLongTotals } from '../../wallet/core/long-totals.ts'

const [JANUARY, FEBRUARY, MARCH] = ['01-31T23:59', '02-01T00:00', '03-15T00:00'].map((at) =>
  Date.parse(`2027-${at}Z`),
)
const FAR = Date.parse('2040-01-01')

/** Totals over a store in memory. `at` sets the machine's time and, unless another is given, the block's. */
async function open(disk = new Map()) {
  let [now, elapsed] = [0, 0]
  const clock = createClock({ now: () => now, elapsed: () => elapsed })
  const under = (prefix) => [...disk].filter(([key]) => key.startsWith(prefix))
  const store = {
    get: async (key, schema) => disk.get(key) && v.parse(schema, JSON.parse(disk.get(key))),
    scan: async ({ prefix }, schema) =>
      under(prefix).map(([key, json]) => [key.slice(prefix.length), v.parse(schema, JSON.parse(json))]),
    put: (key, value) => disk.set(key, JSON.stringify(value)),
  }
  const totals = await openLongTotals(store, clock)
  const total = (period, more) =>
    formatAmount(totals.total({ kind: 'spend', symbol: 'USDT', period, ...more }))
  return {
    ...totals,
    disk,
    at(time, block = time) {
      now = time
      if (block) clock.sawBlock(block)
    },
    wait(ms) {
      elapsed += ms
    },
    month: (more) => total('month', more),
    life: (more) => total('life', { agent: 'task', ...more }),
    move(record, status, since) {
      record.proposal = { ...record.proposal, status }
      totals.set(record, since)
      return record
    },
  }
}

let count = 0
const payment = (amount, agent = 'task') => ({
  proposal: {
    id: `p${count++}`,
    agent,
    action: { type: 'payment', chain: 'base', symbol: 'USDT', amount, spends: true },
  },
})

test('a month is refilled by neither a clock set forward nor one set back, and outlasts a restart', async (t) => {
  const totals = await open()
  totals.at(JANUARY)
  totals.move(totals.move(payment('5'), 'submitted'), 'confirmed', JANUARY)
  totals.move(payment('2'), 'submitted')
  totals.move(payment('100', 'owner'), 'confirmed', JANUARY)
  t.is(totals.month(), '7')
  totals.at(MARCH, JANUARY)
  t.is(totals.month(), '7', 'forward')
  totals.at(FEBRUARY)
  t.is(totals.month(), '2', 'what is unsettled goes along into the next month')
  totals.move(payment('1'), 'confirmed', FEBRUARY)
  totals.at(JANUARY - 9e9, FEBRUARY)
  t.is(totals.month(), '8', 'back')

  const restarted = await open(totals.disk)
  restarted.at(FEBRUARY, 0)
  t.alike([restarted.month(), restarted.life(), restarted.life({ symbol: 'USD' })], ['1', '6', '6'])
})

test('a payment that a clock set forward has dated ends no month after a restart', async (t) => {
  const totals = await open()
  totals.at(JANUARY)
  totals.move(payment('5'), 'confirmed', JANUARY)
  totals.at(FEBRUARY, JANUARY)
  totals.move(payment('1'), 'confirmed', FEBRUARY)
  const restarted = await open(totals.disk)
  restarted.at(MARCH, 0)
  restarted.move(payment('2'), 'confirmed', MARCH)
  t.is(restarted.month(), '8')
  restarted.at(MARCH)
  t.is(restarted.month(), '2')
})

test('a reorg takes a payment out of its month', async (t) => {
  const totals = await open()
  totals.at(JANUARY)
  const record = totals.move(totals.move(payment('5'), 'submitted'), 'confirmed', JANUARY)
  totals.move(record, 'submitted')
  t.alike([totals.month(), totals.life()], ['5', '5'])
  totals.move(record, 'failed', JANUARY)
  t.alike([totals.month(), totals.life()], ['0', '0'])
})

test('a payment that a block dated years ahead counts in this month, and not in the next', async (t) => {
  const totals = await open()
  totals.at(JANUARY, FAR)
  totals.move(payment('5'), 'confirmed', FAR)
  t.is(totals.month(), '5')
  totals.at(JANUARY)
  t.is(totals.month(), '5')
  const restarted = await open(totals.disk)
  restarted.at(FEBRUARY)
  t.alike([restarted.month(), restarted.life()], ['0', '5'])
})

test('a clock set back to a stalled node’s time refills no month', async (t) => {
  const totals = await open()
  totals.at(MARCH)
  totals.move(payment('5'), 'confirmed', MARCH)
  totals.at(JANUARY)
  totals.month()
  const restarted = await open(totals.disk)
  restarted.at(MARCH)
  t.is(restarted.month(), '5')
})

test('nor does a clock that is then set to a month between the stalled node’s and the true one', async (t) => {
  const totals = await open()
  totals.at(MARCH)
  totals.move(payment('5'), 'confirmed', MARCH)
  totals.at(JANUARY)
  t.is(totals.month(), '5')
  totals.at(FEBRUARY, MARCH)
  t.is(totals.month(), '5')
  totals.at(FEBRUARY, JANUARY)
  t.is(totals.month(), '5', 'whichever node answered last')
})

test('one block from years ahead holds no later month while the wallet stays unlocked', async (t) => {
  const totals = await open()
  totals.at(JANUARY, FAR)
  totals.move(payment('5'), 'confirmed', FAR)
  totals.at(JANUARY)
  t.is(totals.month(), '5')
  totals.wait(DAY)
  totals.at(FEBRUARY)
  t.is(totals.month(), '0')
})

test('a new life starts at nothing, whatever becomes of the last one’s payments', async (t) => {
  const totals = await open()
  totals.at(JANUARY)
  const [lands, fails] = ['5', '3'].map((amount) => totals.move(payment(amount), 'submitted'))
  totals.beginLife('task')
  totals.move(payment('1'), 'submitted')
  totals.move(lands, 'confirmed', JANUARY)
  totals.move(fails, 'failed', JANUARY)
  t.alike([totals.life(), totals.month({ agent: 'task' })], ['1', '6'])
})
