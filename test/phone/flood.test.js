import test from 'brittle'
import { DAY } from '../../shared/time.ts'
import { hasNotice, isFlooding } from '../../wallet/phone/flood.ts'
import { eventually, recipient, startWallet } from '../support/purser.js'
import { cardFor, messageWith, startTelegram } from './relays.js'

test('a flood is announced although the one before it ended while the relay was down', {
  timeout: 200_000,
}, async (t) => {
  const [phone, wallet] = await Promise.all([startTelegram(t), startWallet(t)])
  await phone.add(wallet)
  let payees = 100
  const ask = () => wallet.pay('0.1', recipient(payees++))
  const flood = () => Promise.all(Array.from({ length: 11 }, ask))

  phone.front.set('down')
  const first = await flood()
  await eventually(() => phone.front.turnedAway > 3)
  for (const { id } of first) await (await wallet.daemon()).call('purser/deny', { id })
  phone.front.set('up')
  await cardFor(phone, await ask())

  await flood()
  t.ok((await messageWith(phone, ['Many requests'])).buttons['Show next'])
})

test("yesterday's flood does not silence the phone when the clock is set back", (t) => {
  const at = 10 * DAY
  const notice = { source: 'agent', at, expiresAt: at + DAY, state: 'open' }
  const cards = [notice, ...['a', 'b', 'c'].map((id) => ({ ...notice, id }))]
  const quietAt = (now) => [isFlooding(cards, 'agent', now), hasNotice(cards, 'agent', now, DAY)]
  t.alike(quietAt(at + 1), [true, true])
  t.alike(quietAt(at - 2 * DAY), [false, false])
})
