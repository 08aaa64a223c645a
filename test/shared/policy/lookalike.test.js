import test from 'brittle'
import {
  addressKindOf,
  createLookalikes,
  isPoisoning,
  poisoningKeys,
} from '../../../shared/policy/lookalike.ts'
import { recipientKey } from '../../../shared/policy/recipient.ts'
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

const TRON = 'TR7NHqjeKQxGTCi8q8ZY4pL8otSzgjLj6t'
const SOLANA = 'Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB'
const TON = 'EQCxE6mUtQJKFnGfaROTKOt1lZbDiiX1kCixRv7Nw2Id_sDs'
const COSMOS = 'cosmos1qypqxpq9qcrsszg2pvxq6rs0zqg3yyc5lzv7xu'
const keeping = (address, head, tail, filler = 'e') =>
  address.slice(0, head).padEnd(address.length - tail, filler) + address.slice(address.length - tail)

test("other chains' addresses are compared, and those whose case matters keep it", (t) => {
  for (const [address, head, filler] of [
    [TRON, 2],
    [SOLANA, 2],
    [TON, 3],
    [COSMOS, 10],
    ['LM2WMpR1Rp6j3Sa59cMXMs1SPzj9eXpGc1', 2],
    ['rHb9CJAWyB4rj91VRWn96DkukG4bwdtyTh', 2],
    ['ltc1qw508d6qejxtdg4y5r3zarvary0c5xw7kgmn4n9', 7],
    ['qpm2qsznhks23z7629mms6s4cwef74vcwvy22gdx6a', 3],
    ['GA7QYNF7SOWQ3GLR2BGMZEHXAVIRZA4KVWLTJJFC7MGXUA74P7UJVSGZ', 3, 'E'],
  ]) {
    const copy = keeping(address, head, 4, filler)
    const sharesKey = poisoningKeys(copy).some((key) => poisoningKeys(address).includes(key))
    t.alike(
      [kindOf(address, copy), isPoisoning(copy, address), sharesKey],
      ['address-poisoning', true, true],
      copy,
    )
    t.is(kindOf(address, keeping(address, head, 2, filler)), undefined)
    t.is(addressKindOf(address), 'chain')
  }
  for (const address of [TRON, SOLANA, TON]) t.is(recipientKey(address), address)
  t.is(recipientKey(COSMOS.toUpperCase()), COSMOS)
  t.is(kindOf(TRON, TRON.toLowerCase()), 'confusable')
  t.is(kindOf(SOLANA, `e${SOLANA.slice(1, -1)}b`), 'confusable')
  t.is(kindOf(TRON, `${TRON.slice(0, 9)}\u200b${TRON.slice(9)}`), 'zero-width')
  t.is(kindOf(COSMOS, `osmo1${COSMOS.slice(7, -6)}ee0lq9`), undefined, 'one key on two chains')
  t.is(kindOf(TON, `UQ${TON.slice(2, -3)}u0p`), undefined, 'one account, bounceable or not')
  t.is(addressKindOf('The rent was sent by the tenant yesterday'), 'other')
})

test('an address is compared inside a prefixed form or a URI, which never stands for it', (t) => {
  const fake = imitate(LANDLORD)
  const segwit = 'bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4'
  for (const [known, copy, form] of [
    [LANDLORD, fake, (address) => `eth:${address}`],
    [LANDLORD, fake, (address) => `eip155:1:${address}`],
    [LANDLORD, fake, (address) => `ethereum:${address}@1`],
    [LANDLORD, fake, (address) => `ethereum:0x${'ab'.repeat(20)}@1/transfer?address=${address}&uint256=1`],
    [segwit, keeping(segwit, 6, 4), (address) => `BITCOIN:${address.toUpperCase()}?amount=0.1`],
    [TRON, keeping(TRON, 2, 4), (address) => `tron:${address}`],
    [SOLANA, keeping(SOLANA, 4, 4), (address) => `solana:${address}?amount=1`],
  ]) {
    t.alike(
      [kindOf(known, form(copy)), kindOf(form(known), copy)],
      ['address-poisoning', 'address-poisoning'],
    )
    t.ok(isPoisoning(form(copy), known))
    t.is(kindOf(known, form(known)), undefined)
    t.not(recipientKey(form(known)), recipientKey(known))
    t.is(addressKindOf(form(known)), addressKindOf(known))
  }
})
