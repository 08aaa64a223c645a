import test from 'brittle'
import { DAY, HOUR } from '../../shared/time.ts'
import { carryOut, take } from '../../wallet/phone/answers.ts'
import { buttonsUnder } from '../../wallet/phone/buttons.ts'
import { openCards } from '../../wallet/phone/cards.ts'
import { hasNotice } from '../../wallet/phone/flood.ts'
import { nextDelivery } from '../../wallet/phone/outbox.ts'
import { review } from '../../wallet/phone/review.ts'

async function lineAt(clock) {
  const wallet = {
    clock,
    keys: {},
    freeze: { reason() {} },
    inTurn: (job) => job(),
    proposals: { open: new Map() },
  }
  const cards = await openCards({ scan: async () => [], put() {} }, '', clock.now)
  return { wallet, cards, waiting: new Map(), buttons: buttonsUnder(Buffer.alloc(32)) }
}

test('once a notice is tapped, no earlier one stands in for the next flood', async (t) => {
  let now = 10 * DAY
  const line = await lineAt({ now: () => now })
  const { cards } = line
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

test('once the last notice has expired, no earlier one stands in for it', async (t) => {
  let now = 10 * DAY
  const line = await lineAt({ now: () => now })
  line.cards.add('agent', 'open')
  now -= 2 * DAY
  line.cards.add('agent', 'open')
  now += 2 * DAY
  await review(line, [])
  t.absent(hasNotice(line.cards.all(), 'agent', now, DAY))
})

test('news goes out before any card, in whatever order the cards are dated', async (t) => {
  const line = await lineAt({ now: () => 0 })
  line.cards.add('agent', 'held', { id: 'one', summary: '' })
  line.cards.add('agent', 'open')
  line.cards.tell(line.cards.add('other', 'open'), 'Your tap did not go through.')
  const first = nextDelivery(line)
  first.sent()
  t.is(first.messages[0].text, 'Your tap did not go through.')
  t.is(nextDelivery(line).messages[0].title, 'Purser: Many requests')
})
