import test from 'brittle'
import * as v from 'valibot'
import { KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { Policy } from '../../../shared/policy/document.ts'
import { checkPolicy } from '../../../shared/policy/parse.ts'
import { TEMPLATES } from '../../../shared/policy/templates.ts'
import { LANDLORD, parse, policyText, STRANGER } from './fixtures.js'

const limit = (text) => policyText([text])
const rule = (when) => `rules:\n  - id: r\n    match: { sink: pay }\n    action: ask\n    when: ${when}`

test('amounts and addresses mean what was typed', (t) => {
  const digits = `0x${'0'.repeat(38)}12`
  const policy = parse(
    policyText(
      ['max_per_day, symbol: usdt0, amount: 012345678901234567890.100'],
      `    - ${digits}\n    - ${STRANGER.toLowerCase()}\n    - 007\n    - nl91 abna 0417 1643 00`,
    ),
  )
  t.alike(policy.limits, [{ type: 'max_per_day', symbol: 'USDT', amount: '12345678901234567890.1' }])
  t.alike(
    policy.lists['trusted-recipients'].map(({ address }) => address),
    [LANDLORD, digits, STRANGER, '007', 'NL91ABNA0417164300'],
  )
})

test('the templates parse, with each example turned on too, and parsing again changes nothing', (t) => {
  for (const template of Object.values(TEMPLATES)) {
    for (const text of [template, template.replaceAll('\n  # - {', '\n  - {')]) {
      const json = JSON.stringify(parse(text))
      t.is(JSON.stringify(v.parse(Policy, JSON.parse(json))), json)
      t.is(JSON.stringify(parse(json)), json)
    }
  }
})

test('a BOM, CRLF, no-break spaces, blank sections and aliases are read as meant', (t) => {
  t.alike(parse(TEMPLATES.strict.replaceAll(' ', '\u00a0')), parse(TEMPLATES.strict))
  t.alike(parse(`\uFEFF${TEMPLATES.everyday.replaceAll('\n', '\r\n')}`), parse(TEMPLATES.everyday))
  t.alike(parse('schema: purser/policy@1\nlimits:\nlists:\n  a:\nrules: ~').lists, { a: [] })
  t.alike(parse('lists:\n  a: &same [x]\n  b: *same').lists.b, [{ address: 'x' }])
})

test('each mistake is named, with its line', (t) => {
  const flipped = LANDLORD.replace(/[a-f]/, (letter) => letter.toUpperCase())
  for (const [text, line, words] of [
    [limit('max_per_dya, symbol: USDT, amount: 1'), 3, 'Did you mean "max_per_day"?'],
    [limit('max_per_day, symbol: USDT, ammount: 1'), 3, 'Did you mean "amount"?'],
    [limit('max_per_day, symbol: USDT'), 3, '"amount" is missing'],
    [limit('max_per_day, symbol: UDST, amount: 1'), 3, 'Did you mean "USDT"?'],
    [limit('max_per_day, symbol: BTC, amount: 1, chain: ethereum'), 3, 'symbol on ethereum'],
    [limit('max_per_day, symbol: USDT, amount: 1, chain: poligon'), 3, 'Did you mean "polygon"?'],
    [limit('max_per_day, symbol: USDT, amount: 1,000'), 3, 'comma'],
    [limit('max_per_day, symbol: USDT, amount:1'), 3, 'space after its colon'],
    [limit('max_per_day, symbol: USDT, amount: 1e3'), 3, 'exponent'],
    [limit('max_per_day, symbol: USDT, amount: 0x10'), 3, 'hexadecimal'],
    [limit('max_per_day, symbol: USDT, amount: -1'), 3, 'negative'],
    [limit('max_per_day, symbol: USDT, amount: 1, amount: 2'), 3, 'appears twice'],
    [limit('max_slippage, percent: 1%'), 3, 'not a decimal number'],
    [limit('require_confidence, min: 70'), 3, 'from 0 to 1'],
    [limit('require_reputation'), 3, 'either "tier" or "min"'],
    [limit('time_window, start_hour: 8, end_hour: 9, timezone: Lisbon'), 3, 'not a time zone'],
    [limit('time_window, start_hour: 8, end_hour: 8'), 3, 'same hour'],
    ['limits:\n  - { type: max_slippage, percent: 1\n\n# note\nrules: []', 2, 'closing } is missing'],
    ['lists:\n  trusted-recipients: []\n    - a@example.com', 2, 'Take away the []'],
    ['limits:\n\t- x', 2, 'Tabs'],
    ['limits: 5', 1, 'Expected a list'],
    ['limits:\n  - max_per_day', 2, 'Expected keys with values'],
    ['rules: []\nlimts: []', 2, 'Did you mean "limits"?'],
    ['rules: []\n__proto__: {}', 2, 'cannot be a key'],
    ['rules: []\n---\nrules: []', 2, 'second document'],
    ['schema: purser/policy@2', 1, 'reads purser/policy@1'],
    ['```yaml\nrules: []\n```', 1, 'Markdown'],
    ['# nothing', 1, 'empty'],
    ['s\0c\0h\0', 1, 'UTF-8'],
    ['lists:\n  trusted_recipients: []', 2, 'Did you mean "trusted-recipients"?'],
    [`lists:\n  a:\n    - ${flipped}`, 3, 'wrong checksum'],
    [`lists:\n  a:\n    - ${LANDLORD.slice(0, -1)}`, 3, 'not an EVM address'],
    ['lists:\n  a:\n    - bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t5', 3, 'wrong checksum'],
    ['lists:\n  a:\n    - a\u200b@example.com', 3, 'invisible'],
    [policyText([], `    - { name: landlord, address: ${STRANGER} }`), 7, 'already given'],
    [policyText([], `    - { name: ${STRANGER}, address: a@example.com }`), 7, 'itself an address'],
    [rule('{ arg: to, in_list: trusted-recipient }'), 5, 'Did you mean "trusted-recipients"?'],
    [rule('{ arg: to, near: [confusible] }'), 5, 'Did you mean "confusable"?'],
    [rule('{ not: { arg: to, inlist: x } }'), 5, 'Did you mean "in_list"?'],
    [rule('{ glob: x }'), 5, 'go together'],
    [rule('{ arg: *, glob: x }'), 5, 'in quotes'],
    [rule(`${'{ not: '.repeat(13)}{ session_tainted: true }${' }'.repeat(13)}`), 5, 'nest at most 12'],
    ['- id: r\n  action: ask\n  match: { sink: evm-tranfser }', 3, 'Did you mean "evm-transfer"?'],
  ]) {
    const { policy, problems } = checkPolicy(text, KNOWN_CHAINS)
    const found = problems.map((problem) => `${problem.line} ${problem.message}`).join(' | ')
    t.ok(
      !policy && problems.length === 1 && problems[0].line === line && found.includes(words),
      `${words}: ${found}`,
    )
  }
})

test('an editor gets every problem with its column, and other callers an error with the line', (t) => {
  const text = policyText(['max_per_tx, symbol: USDT, amount: x', 'nope'])
  t.alike(
    checkPolicy(text, KNOWN_CHAINS).problems.map(({ line, column }) => [line, column]),
    [
      [3, 47],
      [4, 13],
    ],
  )
  t.exception(() => parse(text), /line 3: .* line 4: /)
})

test('a file past the limits of size, depth or aliases is refused', (t) => {
  const bomb = Array.from({ length: 12 }, (_, at) => `k${at + 1}: &k${at + 1} [${`*k${at}, `.repeat(9)}]`)
  for (const text of [
    '#'.repeat(5_000_000),
    `rules: ${'['.repeat(100_000)}`,
    `rules:\n${'- '.repeat(100_000)}x`,
    'rules: &loop [*loop]',
    `k0: &k0 x\n${bomb.join('\n')}`,
  ]) {
    t.exception(() => parse(text), /at most/)
  }
})

test('a rule or a list entry that could never match is refused', (t) => {
  const onWallet = (when) => rule(when).replace('sink: pay', 'sink: evm-transfer')
  const banning = (arg, entry) =>
    `lists:\n  banned:\n    - ${entry}\n${rule(`{ arg: ${arg}, in_list: banned }`)}`
  const problem = (text) => checkPolicy(text, KNOWN_CHAINS).problems[0]?.message
  t.ok(problem(onWallet('{ arg: ammount, amount_gt: 1 }')).includes('Did you mean "amount"?'))
  t.ok(problem(onWallet('{ arg: Amount, amount_gt: 1 }')).includes('Did you mean "amount"?'))
  t.ok(problem(onWallet('{ arg: chain, equals: arbitrium }')).includes('Did you mean "arbitrum"?'))
  for (const entry of [`Landlord ${LANDLORD}`, `“${LANDLORD}”`, 'Ann <ann@example.com>'])
    t.ok(problem(banning('to', entry)).includes('among other text'), entry)

  for (const when of [
    '{ arg: /ammount, present: true }',
    '{ arg: amounts, present: true }',
    '{ arg: chain, equals: base }',
  ])
    t.absent(problem(onWallet(when)), when)
  t.absent(problem(rule('{ arg: mount, present: true }')))
  t.absent(problem(banning('to', 'Acme (Europe), Ltd')))
  t.absent(problem(banning('command', 'ssh deploy@example.com')))
})
