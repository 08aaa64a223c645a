import test from 'brittle'
import { KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { describeDue, localTime, occurrencesAround } from '../../../shared/strategy/calendar.ts'
import { checkStrategy } from '../../../shared/strategy/parse.ts'
import { DAY, HOUR, MINUTE } from '../../../shared/time.ts'

/** Each period that is the latest one at some half hour from `from` to `to`, with the moment at which it first is. */
function lived(timing, from, to) {
  const periods = new Map()
  for (let now = Date.parse(from); now < Date.parse(to); now += 30 * MINUTE) {
    const time = localTime(timing.timezone, now)
    const { latest } = occurrencesAround(timing, time)
    if (!periods.has(latest.period)) periods.set(latest.period, { now, late: time - latest.due })
  }
  return [...periods].slice(1)
}

test('a daily schedule is due once a day, and in time, through each change of the clocks', (t) => {
  for (const [timezone, day] of [
    ['America/New_York', '2027-03-14'],
    ['America/New_York', '2027-11-07'],
    ['Australia/Lord_Howe', '2027-10-03'],
    ['Asia/Kathmandu', '2027-12-31'],
  ]) {
    const [from, to] = [-2, 3].map((days) => new Date(Date.parse(day) + days * DAY).toISOString())
    for (const at of ['01:30', '02:00', '02:30']) {
      const periods = lived({ every: 'day', at, timezone }, from, to)
      t.is(periods.length, 5, `${timezone} ${day} ${at}`)
      t.ok(periods.every(([, { late }]) => late <= HOUR))
    }
  }
})

test('a week and a month are due on their day in the named zone', (t) => {
  const dues = (timing) =>
    lived({ at: '09:00', timezone: 'Europe/Lisbon', ...timing }, '2028-01-28', '2028-05-01').map(
      ([period, { now }]) => `${period} ${new Date(now).toISOString().slice(5, 16)}`,
    )
  const ends = ['2028-01 01-31T09:00', '2028-02 02-29T09:00', '2028-03 03-31T08:00', '2028-04 04-30T08:00']
  t.alike(dues({ every: 'month', on: '31' }), ends, 'a short month pays on its last day')
  t.alike(dues({ every: 'month', on: 'last' }), ends)
  t.alike(dues({ every: 'week', on: 'sunday' }).slice(0, 2), [
    'the week of 2028-01-24 01-30T09:00',
    'the week of 2028-01-31 02-06T09:00',
  ])
  const timing = { every: 'month', at: '09:00', timezone: 'Pacific/Auckland' }
  const { next } = occurrencesAround(timing, localTime(timing.timezone, Date.parse('2027-12-31T19:59Z')))
  t.is(describeDue(next, timing), '2028-01-01 09:00 Pacific/Auckland time')
})

test('a schedule that could be misread is refused with its cause', (t) => {
  const problemOf = (...items) =>
    checkStrategy(`---\nschedule:\n${items.map((item) => `  - { ${item} }\n`).join('')}---\n`, KNOWN_CHAINS)
      .problems[0]?.message
  const rent = 'pay: Landlord, amount: 1200, every: Month, timezone: europe/lisbon'
  t.absent(problemOf(rent, `${rent}, name: Garage, on: last, at: 9:30, chain: bitcoin, symbol: BTC`))
  for (const [cause, ...items] of [
    [/"name"/, rent, rent],
    [/timezone/, 'pay: Landlord, amount: 1200, every: month'],
    [/not a time zone/, rent.replace('europe/lisbon', 'Lisbon')],
    [/name of a contact/, rent.replace('Landlord', `0x${'1'.repeat(40)}`)],
    [/either/, `${rent}, buy: gold`],
    [/from 1 to 31/, `${rent}, on: monday`],
    [/weekday/, `${rent.replace('Month', 'week')}, on: 1`],
    [/time of day/, `${rent}, at: 5pm`],
    [/comma/, rent.replace('1200', '"1,200"')],
    [/decimals/, rent.replace('1200', '0.0000001')],
    [/cannot swap/, `${rent.replace('pay: Landlord', 'buy: XPL')}, chain: plasma`],
  ])
    t.ok(cause.test(problemOf(...items)), `${cause}: ${problemOf(...items)}`)
})
