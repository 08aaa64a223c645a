import test from 'brittle'
import { DAY, HOUR } from '../../../shared/time.ts'
import { startTrader } from '../../support/defi.js'
import { setClockOffset } from '../../support/isolate.js'
import { eventually, recipient } from '../../support/purser.js'
import { piloted, strategyWith } from '../../support/strategies.js'

/** A Monday that is far off, so that the strategy is activated before it. Tokyo has no summer time. */
const FIRST = Date.parse('2080-01-01T09:00+09:00')
const WEEK = 7 * DAY

const weekly = (amount) =>
  strategyWith(
    'schedule:',
    `  - { pay: Payee 0, amount: ${amount}, every: week, timezone: Asia/Tokyo, start: 2080-01-01 }`,
    '  - { buy: gold, amount: 20, every: month, timezone: Asia/Tokyo, start: 2080-01-01 }',
  )

test('a schedule runs once for each period, and a missed one is asked about', {
  timeout: 300_000,
}, async (t) => {
  const limits = ['type: max_per_day, symbol: USDT, amount: 1000', 'type: duplicate_window, seconds: 0']
  const wallet = piloted(await startTrader(t, { limits }))
  const goTo = (time) => setClockOffset(wallet.home, time - Date.now())
  goTo(Date.now())
  process.env.NODE_OPTIONS = `--import ${new URL('../../support/shifted-daemon.js', import.meta.url)}`
  await wallet.unlock()
  const paid = () => wallet.chain.balanceOf(recipient(0), 'USDT')
  const step = async () => (await wallet.plan()).steps[0]
  // The step is read from the isolate's keys, so once it is idle the loop has nothing to do for this period.
  const settled = (period) =>
    eventually(
      async () => new RegExp(`for the week of ${period}, is confirmed`).test((await step()).why),
      60_000,
    )

  await wallet.activate('bills', weekly(10))
  t.alike(await step().then(({ status, why }) => [status, why]), [
    'idle',
    'The next is due at 2080-01-01 09:00 Asia/Tokyo time.',
  ])

  goTo(FIRST)
  await settled('2080-01-01')
  await eventually(async () => (await wallet.holds('XAUT')) > 0n)
  await wallet.kill()
  await wallet.unlock()
  await wallet.activate('bills', weekly(11))
  await settled('2080-01-01')
  t.is(await paid(), '10', 'neither a kill nor a new amount pays the week again')

  goTo(FIRST + WEEK + HOUR)
  await settled('2080-01-08')
  goTo(FIRST)
  await settled('2080-01-01')
  t.is(await paid(), '21', 'nor does a clock that is set back')

  await wallet.stop()
  goTo(FIRST + 3 * WEEK + DAY)
  await wallet.unlock()
  const askFor = (period) =>
    eventually(async () => (await wallet.approvals()).find(({ reason }) => reason.includes(period)))
  const missed = await askFor('2080-01-22')
  t.alike(
    missed.violations.map(({ rule }) => rule),
    ['missed_schedule'],
  )
  t.ok(/due at 2080-01-22 09:00.*not made up/.test(missed.violations[0].message))

  goTo(FIRST + 4 * WEEK + 3 * HOUR)
  const next = await askFor('2080-01-29')
  t.alike(
    (await wallet.approvals()).map(({ id }) => id),
    [next.id],
    'questions do not pile up',
  )
  await wallet.approve(next.id)
  await settled('2080-01-29')
  t.is(await paid(), '32')
  const { entries } = await wallet.tool('audit_log', { type: 'proposal.confirmed', agent: 'autopilot' })
  t.alike(entries.map(({ proposal }) => proposal.reference).sort(), [
    'Payee 0, the week of 2080-01-01',
    'Payee 0, the week of 2080-01-08',
    'Payee 0, the week of 2080-01-29',
    'XAUT, 2080-01',
  ])
})
