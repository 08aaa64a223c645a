// What people and agents type: recipients, times, budgets, sheets and schedules.
import test from 'brittle'
import { getAddress } from 'ethers/address'
import fc from 'fast-check'
import Papa from 'papaparse'
import { MAX_DURATION_SECONDS, parseDuration } from '../../shared/duration.ts'
import { readEvmRecipient, targetOf } from '../../shared/families/evm/recipient.ts'
import { paymentUri } from '../../shared/invoices/invoice.ts'
import { formatAmount, fromBaseUnits, parseAmount } from '../../shared/money/amount.ts'
import { assetsOf, findAsset, findChain, KNOWN_CHAINS } from '../../shared/money/assets.ts'
import { readBatchSheet } from '../../shared/money/batch-sheet.ts'
import { parseChains, readContacts } from '../../shared/policy/contact-sheet.ts'
import { parseBudget } from '../../shared/policy/task.ts'
import { parseGroups } from '../../shared/policy/tool-groups.ts'
import { describeDue, localTime, occurrencesAround, WEEKDAYS } from '../../shared/strategy/calendar.ts'
import { checkStrategy } from '../../shared/strategy/parse.ts'
import { DAY } from '../../shared/time.ts'
import { anyText, attempt, edited, holds, madeOf } from '../support/fuzz.js'

const EVM_CHAINS = KNOWN_CHAINS.filter(({ family }) => family === 'evm')
const ethereum = findChain(KNOWN_CHAINS, 'ethereum')
const PAYEE = '0x70997970C51812dc3A010C7d01b50e0d17dc79C8'

const anAddress = fc
  .uint8Array({ minLength: 20, maxLength: 20 })
  .map((bytes) => getAddress(Buffer.from(bytes).toString('hex')))

test("an invoice's URI is taken for its own chain, asset and amount, and for no other", (t) => {
  const anAsset = fc.constantFrom(
    ...EVM_CHAINS.flatMap((chain) => assetsOf(chain).map((asset) => ({ chain, asset }))),
  )
  return holds(
    t,
    1000,
    anAddress,
    anAsset,
    anAsset,
    fc.bigInt(1n, 10n ** 24n),
    (address, own, other, units) => {
      const amount = fromBaseUnits(units, own.asset)
      const uri = paymentUri(own.chain, own.asset, { address }, amount)
      const target = ({ chain, asset }, amount) =>
        attempt(() => targetOf(uri, chain, KNOWN_CHAINS, { asset, amount }))
      const isSame = own.chain === other.chain && own.asset.symbol === other.asset.symbol
      return (
        target(own, amount) === address && !target(own, amount + 1n) && (isSame || !target(other, amount))
      )
    },
  )
})

test('a damaged recipient is refused, or its target is written in it', (t) => {
  const asset = findAsset(ethereum, 'USDT')
  const forms = [
    `ethereum:${asset.address}@1/transfer?address=${PAYEE}&uint256=2.5e6&gas=1`,
    `ethereum:pay-${PAYEE}@1?label=Rent`,
    `eip155:1:${PAYEE}`,
    `eth:${PAYEE}`,
  ]
  return holds(t, 3000, fc.oneof(...forms.map((form) => edited(form))), (text) => {
    const target = attempt(() =>
      targetOf(text, ethereum, KNOWN_CHAINS, { asset, amount: parseAmount('2.5') }),
    )
    if (target === undefined) return
    const { chain = 1, units = 2_500_000n } = readEvmRecipient(text)
    return text.includes(target) && [1, 'eth'].includes(chain) && units === 2_500_000n
  })
})

test("a URI's amount is refused, or is the number that it writes", (t) =>
  holds(t, 3000, madeOf('00125.e+-', { maxLength: 8 }), (text) => {
    const units = attempt(() => readEvmRecipient(`ethereum:${PAYEE}?value=${text}`).units)
    // ERC-681 lets the exponent's digits be absent.
    return units === undefined ? undefined : Number(units) === Number(text.replace(/e\+?$/, ''))
  }))

test('a length of time is the sum of its parts, or is refused', async (t) => {
  await holds(t, 500, fc.nat(400), fc.nat(99), fc.nat(99), fc.nat(99), (d, h, m, s) => {
    const seconds = ((d * 24 + h) * 60 + m) * 60 + s
    const expected = seconds >= 1 && seconds <= MAX_DURATION_SECONDS ? seconds : undefined
    return attempt(() => parseDuration(`${d}d ${h}H${m}m${s}s`)) === expected
  })
  await holds(t, 2000, edited('1.5h30m', [...'09.-smhd e']), (text) => {
    const seconds = attempt(() => parseDuration(text))
    return seconds && Number.isInteger(seconds) && seconds <= MAX_DURATION_SECONDS && !/[-e]/.test(text)
  })
})

test('a budget, a list of tool groups and a list of chains are refused, or read the same when printed', async (t) => {
  const isStable = (parse, print) => (text) => {
    const value = attempt(() => parse(text))
    return value && print(parse(print(value))) === print(value)
  }
  const budgets = fc.oneof(edited('12.50 usdt0'), edited('$5'))
  await holds(
    t,
    2000,
    budgets,
    isStable(parseBudget, ({ amount, symbol }) => `${amount} ${symbol}`),
  )
  await holds(t, 500, edited('pay, X402'), isStable(parseGroups, String))
  await holds(
    t,
    500,
    edited('Ethereum; base'),
    isStable((text) => parseChains(text, KNOWN_CHAINS), String),
  )
})

const aLayout = fc.record({
  delimiter: fc.constantFrom(',', ';', '\t', '|'),
  newline: fc.constantFrom('\n', '\r\n'),
  quotes: fc.boolean(),
})

test('a batch that a spreadsheet saves is read as it was written', (t) => {
  const payment = fc.record({
    to: anAddress,
    symbol: fc.constant('USDT'),
    chain: fc.constant('plasma'),
    amount: fc.bigInt(1n, 10n ** 8n).map((cents) => formatAmount(cents * 10n ** 16n)),
    reference: madeOf([...'a1,;|"é \t\n'], { maxLength: 8 }).map((text) => `No${text}.`),
  })
  return holds(t, 500, fc.array(payment, { minLength: 1 }), aLayout, (payments, layout) => {
    const read = readBatchSheet(`\uFEFF${Papa.unparse(payments, layout)}`)
    return JSON.stringify(read.payments) === JSON.stringify(payments)
  })
})

test('contacts that a spreadsheet saves are read as they were written, and damaged ones keep their addresses', async (t) => {
  const contactsOf = (addresses) => addresses.map((address, at) => ({ name: `Doe, "Jo" ${at}`, address }))
  await holds(t, 200, fc.uniqueArray(anAddress, { minLength: 1 }), aLayout, (addresses, layout) => {
    const read = readContacts(Papa.unparse(contactsOf(addresses), layout), KNOWN_CHAINS)
    return JSON.stringify(read) === JSON.stringify(contactsOf(addresses))
  })
  await holds(t, 1000, edited(`name,address,chains\nLandlord,${PAYEE},"base, plasma"\n`), (text) =>
    attempt(() => readContacts(text, KNOWN_CHAINS))?.every(({ address }) =>
      text.toLowerCase().includes(address.toLowerCase()),
    ),
  )
})

const aMoment = fc.noBias(fc.integer({ min: Date.UTC(2020, 0), max: Date.UTC(2060, 0) }))

/** Whether the occurrences around a moment are in order, a period apart, and the same when asked at their own time. */
function isInOrder(timing, now) {
  const time = localTime(timing.timezone, now)
  const { previous, latest, next } = occurrencesAround(timing, time)
  const [least, most] = { day: [1, 1], week: [7, 7], month: [28, 31] }[timing.every]
  const days = (next.due - latest.due) / DAY
  return (
    latest.due <= time &&
    time < next.due &&
    days >= least &&
    days <= most &&
    new Set([previous.period, latest.period, next.period]).size === 3 &&
    occurrencesAround(timing, next.due).previous.period === latest.period &&
    describeDue(next, timing).includes(` ${timing.at} `)
  )
}

test('in any zone, each period of a schedule is due exactly once', (t) => {
  const days = Array.from({ length: 31 }, (_, at) => String(at + 1))
  const period = fc.oneof(
    fc.constant({ every: 'day' }),
    fc.record({ every: fc.constant('week'), on: fc.constantFrom(...WEEKDAYS) }),
    fc.record({ every: fc.constant('month'), on: fc.constantFrom(...days, 'last') }),
  )
  const at = fc.nat(DAY - 1).map((ms) => new Date(ms).toISOString().slice(11, 16))
  const zone = fc.constantFrom(...Intl.supportedValuesOf('timeZone'))
  return holds(t, 2000, period, at, zone, aMoment, (period, at, timezone, now) =>
    isInOrder({ ...period, at, timezone }, now),
  )
})

test('a damaged schedule gives a problem with its line, or a timing that the calendar can follow', (t) => {
  const item =
    'pay: Landlord, amount: 1200, every: month, on: 31, at: 9:30, timezone: Europe/Lisbon, start: 2027-02-01'
  const pieces = [...'019:-,{}[]&*" \n', 'week', 'day', 'last', 'buy: gold, ', 'chain: base, ']
  return holds(t, 1500, fc.oneof(edited(item, pieces), anyText), aMoment, (text, now) => {
    const { rules, problems } = checkStrategy(`---\nschedule:\n  - { ${text} }\n---\n`, KNOWN_CHAINS)
    if (rules) return rules.schedule.every((schedule) => isInOrder(schedule, now))
    return problems.length > 0 && problems.every(({ line, message }) => line >= 1 && message) && undefined
  })
})
