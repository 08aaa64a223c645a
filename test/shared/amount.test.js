import test from 'brittle'
import {
  formatAmount,
  fromBaseUnits,
  ONE,
  parseAmount,
  parsePositiveAmount,
  toBaseUnits,
} from '../../shared/money/amount.ts'

const USDT = { symbol: 'USDT', decimals: 6 }

test('amounts mean what was typed', (t) => {
  t.is(parseAmount('1000000'), 1_000_000n * ONE)
  t.is(parseAmount(' 1.50 '), (3n * ONE) / 2n)
  t.is(parseAmount('.5'), ONE / 2n)
  t.is(parseAmount('5.'), 5n * ONE)
  t.is(formatAmount(parseAmount('0012.034000000000000000000')), '12.034')
})

test('a malformed amount is refused with its cause', (t) => {
  const causes = [
    ['-1', /negative/],
    ['0', /zero/],
    ['', /empty/],
    ['.', /not a decimal/],
    ['1e3', /exponent/],
    ['0x10', /hexadecimal/],
    ['1.2.3', /more than one dot/],
    ['1,5', /comma/],
    ['1,000', /comma/],
    ['1 000', /not a decimal/],
    ['0.0000000000000000001', /more than 18 decimals/],
    ['9'.repeat(31), /too large/],
  ]
  for (const [text, cause] of causes) t.exception(() => parsePositiveAmount(text), cause, text)
})

test('base units never round', (t) => {
  t.is(toBaseUnits(parseAmount('1.000001'), USDT), 1_000_001n)
  t.is(formatAmount(fromBaseUnits(1n, USDT)), '0.000001')
  t.exception(() => toBaseUnits(parseAmount('0.0000001'), USDT), /more decimals than the 6 of USDT/)
})
