import test from 'brittle'
import { DAY, HOUR } from '../../shared/time.ts'
import { carryOut, take } from '../../wallet/phone/answers.ts'
import { openCards } from '../../wallet/phone/cards.ts'
import { hasNotice } from '../../wallet/phone/flood.ts'

test('once a notice is tapped, no earlier one stands in for the next flood', async (t) => {
  let now = 10 * DAY
  const clock = { now: () => now }
  const cards = await openCards({ scan: async () => [], put() {} }, '', clock.now)
  const line = { wallet: { clock, freeze: { reason() {} } }, cards, waiting: new Map() }
  cards.add('agent', 'open')
  cards.add('other', 'open')
  now -= 6 * HOUR
  const latest = cards.add('agent', 'open')
  t.ok(take(line, 'next', latest, false) && (await carryOut(line, latest)))

  now += 6 * HOUR
  t.alike(
    ['agent', 'other'].map((source) => hasNotice(cards.all(), source, now, DAY)),
    [false, true],
  )
})
