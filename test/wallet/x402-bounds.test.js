import test from 'brittle'
import { aboveMaximum, signingTime } from '../../wallet/actions/x402/bounds.ts'

test('nothing is authorized while the clock and the chain are over ten minutes apart', (t) => {
  const now = 1_800_000_000
  t.is(signingTime(now + 600, now, false), now + 600)
  t.is(signingTime(now - 600, now, false), now)
  t.exception(() => signingTime(now + 3600, now, false), /60 minutes apart/)
  t.exception(() => signingTime(now, now + 3600, false), /60 minutes apart/)
  t.is(signingTime(now * 2, now, true), now + 86_400)
})

test('maxAmount is in dollars, whichever token the seller picks', (t) => {
  const passes = (price) => aboveMaximum({ amount: '0.05', ...price }, '0.05').length === 0
  t.ok(passes({ symbol: 'USDT', usd: '0.0501' }))
  t.absent(passes({ symbol: 'XAUT', usd: '200' }))
  t.absent(passes({ symbol: 'XAUT' }))
  t.ok(passes({ symbol: 'XAUT', amount: '0.00001', usd: '0.04' }))
})
