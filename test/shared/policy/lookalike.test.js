import test from 'brittle'
import { createLookalikes, isPoisoning, poisoningKeys } from '../../../shared/policy/lookalike.ts'
import { digestOf } from '../../../shared/store/digest.ts'
import { imitate, LANDLORD } from './fixtures.js'

const kindOf = (known, value) => createLookalikes([{ address: known }]).find(value)[0]?.kind

test('every way of sharing the ends of an EVM address is caught, the tail alone included', (t) => {
  for (let head = 0; head <= 12; head++) {
    for (let tail = 0; tail <= 12; tail++) {
      const fake = imitate(LANDLORD, head, tail)
      const expected = head + tail >= (tail >= 4 ? 7 : 8)
      const shareKey = poisoningKeys(fake).some((key) => poisoningKeys(LANDLORD).includes(key))
      t.alike(
        [kindOf(LANDLORD, fake) === 'address-poisoning', isPoisoning(fake, LANDLORD) && shareKey],
        [expected, expected],
      )
    }
  }
})

test('unrelated addresses are left alone', (t) => {
  const random = (seed) => `0x${digestOf(seed).slice(0, 40)}`
  const index = createLookalikes(Array.from({ length: 1000 }, (_, at) => ({ address: random(-at - 1) })))
  const hits = Array.from({ length: 5000 }, (_, at) => index.find(random(at))).flat()
  t.alike(hits, [])
  t.is(
    kindOf(`0x00000000${LANDLORD.slice(10)}`, `0x00000000${random(1).slice(10)}`),
    undefined,
    'mined zeros',
  )
  t.is(kindOf(LANDLORD, LANDLORD.toLowerCase()), undefined)
})

test('Bitcoin addresses, bank accounts, emails and URLs', (t) => {
  const segwit = 'bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4'
  const legacy = '1BvBMSEYstWetqTFn5Au4m4GFg7xJaNVN2'
  const iban = 'NL91ABNA0417164300'
  for (const [known, value, kind] of [
    [segwit, `bc1qw5${'p'.repeat(32)}f3t4`, 'address-poisoning'],
    [segwit, `bc1q${'p'.repeat(34)}f3t4`, undefined],
    [legacy, `1Bv${'z'.repeat(27)}NVN2`, 'address-poisoning'],
    [iban, 'NL91 RABO 0999 9943 00', 'address-poisoning'],
    [iban, 'NL91ABNA0417164310', 'address-poisoning'],
    [iban, 'NL20ABNA0417169876', undefined],
    [iban, 'nl91 abna 0417 1643 00', undefined],
    [LANDLORD, `${LANDLORD.slice(0, 9)}\u200b${LANDLORD.slice(9)}`, 'zero-width'],
    [LANDLORD, `${LANDLORD.slice(0, 20)} ${LANDLORD.slice(20)}`, 'split'],
    [LANDLORD, LANDLORD.replace('x', 'х'), 'confusable'],
    ['alice@example.com', 'аlice@example.com', 'confusable'],
    ['alice@example.com', 'aIice@example.com', 'confusable'],
    ['alice@example.com', 'billing@exarnple.com', 'confusable'],
    ['alice@example.com', 'ali\u2060ce@example.com', 'zero-width'],
    ['alice@example.com', 'bob@example.com', undefined],
    ['https://example.com/pay', 'https://EXAMPLE.com/other', 'same-host'],
    ['https://example.com/pay', 'https://example.com@evil.test/pay', undefined],
    ['https://example.com/pay', 'https://examp1e.com/', 'confusable'],
  ]) {
    t.is(kindOf(known, value), kind, value)
  }
})
