import test from 'brittle'
import { getAddress, parseUnits } from 'ethers'
import fc from 'fast-check'
import { parseConfig, walletSettingsOf } from '../../shared/config/config.ts'
import { parseEvmAddress } from '../../shared/families/evm/address.ts'
import { splitLines } from '../../shared/messages/link.ts'
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { readBatchSheet } from '../../shared/money/batch-sheet.ts'
import { readContacts } from '../../shared/policy/contact-sheet.ts'
import { parseSafeAddress } from '../../shared/reserve/reserve.ts'
import { attempt, madeOf } from '../support/fuzz.js'
import { SEED } from '../support/seed.js'

const holds = (t, property) => t.execution(() => fc.assert(property, { seed: SEED, numRuns: 5000 }))

test('an amount is refused, or means what ethers reads in it', (t) => {
  const texts = fc.oneof(
    madeOf('0123456789.', { maxLength: 40 }),
    madeOf('019.,-+ex_ \n٣１'),
    fc.string({ unit: 'binary' }),
  )
  holds(
    t,
    fc.property(texts, (text) => {
      const amount = attempt(() => parseAmount(text))
      return (
        amount === undefined ||
        (amount === parseUnits(text.trim(), 18) && parseAmount(formatAmount(amount)) === amount)
      )
    }),
  )
})

test('an address is taken exactly when ethers takes it', (t) => {
  const digits = (characters) => madeOf(characters, { minLength: 39, maxLength: 41 })
  const texts = fc.oneof(
    digits('0123456789abcdef'),
    digits('0123456789ABCDEF'),
    digits('0123456789aB'),
    digits('01аf\u200b'),
  )
  holds(
    t,
    fc.property(texts, (text) => {
      let expected
      try {
        expected = getAddress(`0x${text}`)
      } catch {}
      return attempt(() => parseEvmAddress(`0x${text}`)) === expected
    }),
  )
})

test('any config is read or clearly refused', (t) => {
  const keyed = (keys, values) => fc.dictionary(fc.constantFrom(...keys), values, { maxKeys: 3 })
  const leaf = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.webUrl(), fc.array(fc.webUrl()), fc.nat())
  const chain = keyed(
    ['rpc', 'chainId', 'confirmations', 'enabled', 'gasCoin', 'tokens'],
    fc.oneof(leaf, keyed(['USDT', 'x'], leaf)),
  )
  const config = fc.oneof(
    fc.jsonValue(),
    fc.record({ chains: keyed(['ethereum', 'Ethereum', 'own', '__proto__'], chain) }),
  )
  holds(
    t,
    fc.property(config, (value) => void attempt(() => walletSettingsOf(parseConfig(value)))),
  )
})

test('lines come out the same however the bytes are cut, and a long one is dropped whole', (t) => {
  holds(
    t,
    fc.property(
      fc.array(madeOf('aé€😀{', { minLength: 1, maxLength: 12 })),
      fc.array(fc.nat(9), { minLength: 1 }),
      (lines, cuts) => {
        const heard = []
        const feed = splitLines(
          (line) => heard.push(line),
          () => heard.push('too long'),
          20,
        )
        const bytes = Buffer.from(lines.map((line) => `${line}\n`).join(''))
        for (let at = 0, turn = 0; at < bytes.length; turn++) {
          const size = cuts[turn % cuts.length] + 1
          feed(bytes.subarray(at, at + size))
          at += size
        }
        return (
          heard.join('\n') ===
          lines.map((line) => (Buffer.byteLength(line) > 20 ? 'too long' : line)).join('\n')
        )
      },
    ),
  )
})

test("a spreadsheet's amount is refused, or keeps its digits", (t) => {
  const digitsOf = (text) => text.replace(/\D/g, '').replace(/^0+|0+$/g, '')
  holds(
    t,
    fc.property(madeOf("0125.,' -E+$", { maxLength: 12 }), fc.constantFrom(',', ';', '\t'), (cell, mark) => {
      const text = `to${mark}amount\nLandlord${mark}"${cell}"\n`
      const sheet = attempt(() => readBatchSheet(text, { symbol: 'USDT', chain: 'plasma' }))
      return !sheet || (digitsOf(sheet.payments[0].amount) === digitsOf(cell) && !/[-E]/.test(cell))
    }),
  )
})

test('any text as a sheet or as a Safe is read, or refused with its cause', (t) => {
  const words = [
    'name',
    'address',
    'amount',
    'chains',
    ',',
    ';',
    '\t',
    '"',
    '\n',
    '\r',
    '1',
    'eth:',
    `0x${'1'.repeat(40)}`,
  ]
  holds(
    t,
    fc.property(madeOf(words, { maxLength: 30 }), (text) => {
      for (const read of [readBatchSheet, (each) => readContacts(each, []), parseSafeAddress])
        attempt(() => read(text))
    }),
  )
})
