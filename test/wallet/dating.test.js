import test from 'brittle'
import * as v from 'valibot'
import { formatAmount } from '../../shared/money/amount.ts'
import { DAY, HOUR, MINUTE } from '../../shared/time.ts'
import { createClock } from '../../wallet/core/clock.ts'
import { openProposals } from '../../wallet/core/proposals.ts'

const TODAY = Date.parse('2027-03-15')
const LONG_AGO = TODAY - 60 * DAY

/** Proposals over a store in memory, on a machine whose clock is set back. */
async function open(disk = new Map()) {
  const time = { now: LONG_AGO, elapsed: 0 }
  const clock = createClock({ now: () => time.now, elapsed: () => time.elapsed })
  const read = (key, schema) => disk.get(key) && v.parse(schema, JSON.parse(disk.get(key)))
  const store = {
    get: async (key, schema) => read(key, schema),
    scan: async ({ prefix }, schema) =>
      [...disk.keys()]
        .filter((key) => key.startsWith(prefix))
        .map((key) => [key.slice(prefix.length), read(key, schema)]),
    put: (key, value) => (value === undefined ? disk.delete(key) : disk.set(key, JSON.stringify(value))),
  }
  const proposals = await openProposals(store, { append() {} }, clock, Buffer.alloc(32))
  const total = (period) => formatAmount(proposals.total({ kind: 'spend', symbol: 'BTC', period }))
  return {
    disk,
    time,
    clock,
    totals: () => ['day', 'month'].map(total),
    pay(blockTimeMs = Math.max(time.now, clock.latestBlock())) {
      proposals.settle(this.sign(), { status: 'confirmed' }, blockTimeMs)
    },
    settleWithoutBlock: (record) => proposals.settle(record, { status: 'confirmed' }),
    sign() {
      const request = {
        type: 'payment',
        chain: 'lightning',
        symbol: 'BTC',
        amount: '1',
        to: 'ann@example.com',
      }
      const action = { ...request, summary: 'Pay Ann', spends: true }
      const proposal = {
        id: 'p_1',
        status: 'submitted',
        agent: 'agent',
        violations: [],
        action,
        createdAt: 0,
        policyVersion: 1,
      }
      const record = { proposal, request }
      proposals.save(record)
      return record
    },
    /** The clock is right again, and a block bears it out. */
    at(now) {
      time.now = now
      clock.sawBlock(now)
    },
    /** Some minutes pass, in which every chain answers. */
    settleIn() {
      time.elapsed += 3 * MINUTE
      this.at(time.now + 3 * MINUTE)
    },
  }
}

/** Once the clock is right and the chains have answered, the payment counts for a day from then. */
function countsFromToday(t, wallet) {
  wallet.at(TODAY)
  wallet.settleIn()
  t.alike(wallet.totals(), ['1', '1'])
  wallet.at(TODAY + DAY)
  t.alike(wallet.totals(), ['0', '1'])
}

/** The payment counts up to the last millisecond of a day from today, and no longer. */
function countsUntilTomorrow(t, wallet) {
  wallet.at(TODAY + DAY - 1)
  t.alike(wallet.totals(), ['1', '1'])
  wallet.at(TODAY + DAY)
  t.alike(wallet.totals(), ['0', '1'])
}

test('a payment that settles hours after the last block is dated by the next one', async (t) => {
  const wallet = await open()
  wallet.clock.sawBlock(TODAY - 20 * HOUR)
  wallet.time.elapsed = 20 * HOUR
  wallet.pay()
  wallet.time.elapsed += HOUR
  wallet.at(TODAY + HOUR)
  wallet.settleIn()
  countsUntilTomorrow(t, wallet)
})

test('a payment just after a suspend is dated by the next block', async (t) => {
  const wallet = await open()
  wallet.clock.sawBlock(TODAY - 2 * DAY)
  // The steady clock stands still while the machine sleeps.
  wallet.time.elapsed = 1000
  wallet.pay()
  countsFromToday(t, wallet)
})

for (const fault of ['is stuck on', 'comes back with'])
  test(`a node that ${fault} an old block makes no payment older`, async (t) => {
    const wallet = await open()
    const old = TODAY - 2 * DAY
    wallet.clock.sawBlock(old)
    wallet.time.elapsed = 2 * DAY
    if (fault === 'is stuck on') wallet.clock.sawBlock(old)
    wallet.pay()
    wallet.clock.sawBlock(old)
    t.alike(wallet.totals(), ['1', '1'])
    wallet.time.elapsed += 3 * MINUTE
    wallet.clock.sawBlock(old)
    countsUntilTomorrow(t, wallet)
  })

test('a node that is catching up makes no payment older', async (t) => {
  const wallet = await open()
  const old = TODAY - 2 * DAY
  wallet.clock.sawBlock(old)
  wallet.time.elapsed = 2 * DAY
  wallet.clock.sawBlock(old + 12_000)
  wallet.pay()
  wallet.clock.sawBlock(old + 24_000)
  wallet.time.elapsed += 3 * MINUTE
  wallet.clock.sawBlock(old + 36_000)
  countsUntilTomorrow(t, wallet)
})

test('a chain that is behind the others dates no payment after a suspend', async (t) => {
  const wallet = await open()
  wallet.clock.sawBlock(TODAY - 2 * DAY)
  wallet.pay()
  wallet.clock.sawBlock(TODAY - 3 * DAY)
  countsFromToday(t, wallet)
})

test('a chain that is behind dates no payment by answering first after an unlock', async (t) => {
  const wallet = await open()
  wallet.pay()
  wallet.clock.sawBlock(TODAY - 3 * DAY)
  wallet.time.elapsed = 1000
  countsFromToday(t, wallet)
})

test('nor by answering while a payment that no block dates is under way', async (t) => {
  const wallet = await open()
  const record = wallet.sign()
  wallet.clock.sawBlock(TODAY - 3 * DAY)
  wallet.settleWithoutBlock(record)
  wallet.time.elapsed = 1000
  countsFromToday(t, wallet)
})

test('a payment whose own node gives an old time is dated by the other chains', async (t) => {
  const wallet = await open()
  wallet.clock.sawBlock(TODAY)
  wallet.clock.sawBlock(LONG_AGO)
  wallet.pay(LONG_AGO)
  countsUntilTomorrow(t, wallet)
})

test('a payment that no block has dated outlasts a restart', async (t) => {
  const before = await open()
  before.pay()
  const wallet = await open(before.disk)
  wallet.at(TODAY)
  t.alike(wallet.totals(), ['1', '1'])
  const later = await open(before.disk)
  later.at(TODAY + DAY)
  t.alike(later.totals(), ['0', '1'], 'and is dated only once')
})

test('a payment that leaves the day before any block is read still counts in its month', async (t) => {
  const wallet = await open()
  wallet.pay()
  wallet.time.elapsed = DAY
  t.alike(wallet.totals(), ['0', '1'])
  wallet.at(TODAY)
  t.alike(wallet.totals(), ['0', '1'])
})
