import { readdirSync, readFileSync } from 'node:fs'
import test from 'brittle'
import { KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { checkStrategy } from '../../../shared/strategy/parse.ts'

const check = (text) => checkStrategy(text, KNOWN_CHAINS)
const matter = (...lines) => `---\n${lines.join('\n')}\n---\nProse.\n`
const BALANCED = matter('allocation:', '  targets:', '    stables: 40%', '    gold: 35%', '    ETH: 25%')

test('the examples are valid', (t) => {
  const files = readdirSync('examples/strategies')
  t.is(files.length, 3)
  for (const file of files)
    t.alike(check(readFileSync(`examples/strategies/${file}`, 'utf8')).problems, [], file)
})

test('a file as people save it means the same', (t) => {
  const { rules } = check(BALANCED)
  t.alike(rules.allocation, {
    chain: 'ethereum',
    targets: { USDT: 40, XAUT: 35, ETH: 25 },
    drift: 5,
    max_cost: 3,
  })
  for (const text of [
    `\uFEFF${BALANCED}`,
    `\n\n${BALANCED}`,
    BALANCED.replaceAll('\n', '\r\n'),
    BALANCED.replaceAll('\n', ' \n'),
    BALANCED.replaceAll('%', ''),
    BALANCED.replaceAll('%', ' %'),
    BALANCED.replace('stables', 'usdt0').replace('gold', 'Gold'),
  ])
    t.alike(check(text).rules, rules)
})

test('prose alone is a strategy with nothing for the autopilot', (t) => {
  for (const text of ['Be careful.\n\n---\n\nVery.', '---\n---\nBe careful.'])
    t.alike(check(text).rules, { check_seconds: 30, lend: [], buy: [], sell: [], schedule: [] })
})

test('a date lasts to its end', (t) => {
  t.is(check(matter('expires: 2030-12-31')).rules.expires, Date.UTC(2031, 0, 1))
  t.is(check(matter('expires: 2030-12-31T18:00+01:00')).rules.expires, Date.UTC(2030, 11, 31, 17))
})

test('each error names its line and its cause', (t) => {
  for (const [text, line, cause] of [
    [BALANCED.replace('25%', '20%'), 3, /add up to 95%/],
    [`\r\n${BALANCED.replace('25%', '20%').replaceAll('\n', '\r\n')}`, 4, /add up to 95%/],
    [BALANCED.replace('gold', 'DOGE'), 5, /"DOGE" is not a known asset on ethereum/],
    [BALANCED.replace('gold', 'USAT'), 5, /no price feed/],
    [BALANCED.replace('gold', 'USDT'), 5, /has a target already/],
    [BALANCED.replace('35%', '35,0%'), 5, /Expected a number/],
    [BALANCED.replace('allocation', 'alocation'), 2, /Did you mean "allocation"/],
    [`# Title\n${BALANCED}`, 3, /very top/],
    [BALANCED.replace('\n---', ''), 1, /no closing/],
    [matter('allocation:', '  chain: plasma', '  targets: { USDT: 100 }'), 3, /cannot swap on plasma/],
    [matter('lend:', '  - { min_apy: 2, symbol: ETH }'), 3, /gas coin/],
    [matter('lend:', '  - { min_apy: 2, chain: etherium }'), 3, /Did you mean "ethereum"/],
    [matter('lend:', '  - min_apy: 2', '    keep: 1,000'), 4, /comma/],
    [matter('buy:', '  - { max_price: 1 }'), 3, /Say what to buy/],
    [matter('sell:', '  - { title: A, min_price: 1, file: ../vault.json }'), 3, /no path/],
    [matter('title: A', 'expires: 2030-02-30'), 3, /Expected a date/],
    [matter('expires: 01/02/2030'), 2, /Expected a date/],
    [matter('schema: purser/strategy@2'), 2, /later Purser/],
    [matter('Just words'), 2, /keys with values/],
    ['', 1, /empty/],
    ['x'.repeat(64_001), 1, /at most 64000/],
  ]) {
    const { rules, problems } = check(text)
    t.alike([rules, problems[0].line], [undefined, line], problems[0].message)
    t.ok(cause.test(problems[0].message))
  }
})
