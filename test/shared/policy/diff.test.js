import test from 'brittle'
import { KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { describeChanges } from '../../../shared/policy/diff.ts'
import { TEMPLATES } from '../../../shared/policy/templates.ts'
import { parse, policyText, STRANGER } from './fixtures.js'

const draft = (text, settings = { chains: KNOWN_CHAINS }) => ({ text, policy: parse(text), settings })
const lines = (before, after) =>
  describeChanges(before, after).map(({ effect, text }) => `${effect}: ${text}`)
const daily = (amount, more = '') => `max_per_day, symbol: USDT, amount: ${amount}${more}`
const hours = (start, end) => `time_window, start_hour: ${start}, end_hour: ${end}`

test('a change that lets more through is never called tighter', (t) => {
  for (const [before, after, effects] of [
    [[daily(5)], [daily(6)], 'looser'],
    [[daily(6)], [daily(5)], 'tighter'],
    [[], [daily(5)], 'looser'],
    [[daily(5)], [], 'tighter'],
    [[daily(5), daily(9)], [daily(9)], 'looser'],
    [[daily(5)], [daily(5), daily(1, ', agent: a')], 'tighter'],
    [[daily(5)], [daily(5), daily(9)], 'no effect'],
    [[daily(5)], [daily(5), daily(9, ', agent: a')], 'no effect'],
    [[daily(5), daily(9)], [daily(5), daily(7)], 'no effect'],
    [[daily(5), daily(9)], [daily(5), daily(3)], 'tighter'],
    [[daily(5), daily(9)], [daily(5)], 'no effect'],
    [[daily(5), daily(9)], [daily(20), daily(30)], 'looser,looser,looser,no effect'],
    [
      ['cooldown_seconds, seconds: 9'],
      ['cooldown_seconds, seconds: 9', 'cooldown_seconds, seconds: 1'],
      'no effect',
    ],
    [[], ['max_fee_per_day, symbol: ETH, amount: 1, chain: arbitrum'], 'changed'],
    [[daily(5)], [daily(900, ', chain: polygon')], 'looser,looser'],
    [[], ['max_fee_per_day, symbol: ETH, amount: 1'], 'looser'],
    [[], ['max_slippage, percent: 5'], 'looser'],
    [['max_slippage, percent: 0.1'], [], 'looser'],
    [[], ['duplicate_window, seconds: 0'], 'looser'],
    [[], ['require_reputation, min: 0'], 'looser'],
    [['ask_above, symbol: USDT, amount: 1'], [], 'looser'],
    [[hours(22, 6)], [hours(23, 5)], 'tighter'],
    [[hours(8, 20)], [hours(9, 21)], 'looser'],
  ]) {
    const changes = describeChanges(draft(policyText(before)), draft(policyText(after)))
    t.is(changes.map(({ effect }) => effect).join(), effects, `${before} → ${after}`)
  }
})

test('changes read as plain lines', (t) => {
  const before = draft(policyText([daily(5)]))
  const rest = `    - ${STRANGER}\nrules: [{ id: r, match: { sink: swap }, when: { arg: amount, amount_gt: 2 }, action: ask }]`
  t.alike(lines(before, draft(policyText([daily(6)], rest))), [
    'looser: Change the daily limit: 5 USDT → 6 USDT',
    `looser: Add a trusted recipient: ${STRANGER}`,
    'tighter: Add the rule r: ask about swap when "amount" is above 2',
  ])
  t.alike(lines(before, before), [])
  t.alike(lines(before, draft(`${before.text}# note`)), ['changed: Only comments, order or layout change'])
  t.ok(lines(undefined, before).some((line) => line.includes(KNOWN_CHAINS[0].rpc[0])))
})

function* pathsOf(value, path = []) {
  if (typeof value !== 'object') yield path
  else for (const [key, inner] of Object.entries(value)) yield* pathsOf(inner, [...path, key])
}

test('no value of a draft can change unshown, nor a setting that is added later', (t) => {
  const text = TEMPLATES.everyday
    .replaceAll('\n  # - {', '\n  - {')
    .replace('\nsinks: []', '\nsinks: [{ id: s, server: a, tool: b, args: { to: /c } }]')
    .replace('recipients: []', 'recipients: [{ name: A, address: a@example.com }]')
  const before = draft(text, { chains: KNOWN_CHAINS, later: { hosts: ['a'], on: true } })
  const unshown = [...pathsOf({ policy: before.policy, settings: before.settings })].filter((path) => {
    const key = path.at(-1)
    if (key === 'schema' || key === 'type') return false
    const after = JSON.parse(JSON.stringify(before))
    const parent = path.slice(0, -1).reduce((value, step) => value[step], after)
    parent[key] =
      key === 'tier' ? 'premium' : typeof parent[key] === 'boolean' ? !parent[key] : parent[key] + 1
    return describeChanges(before, after).length === 0
  })
  t.alike(unshown, [])
})

test('a setting cannot hide text from the owner', (t) => {
  const [line] = lines(draft('rules: []', { url: 'a' }), draft('rules: []', { url: 'b\u202e\n' }))
  t.is(line, 'changed: Change the setting url: a → "b\\u{202e}\\n"')
})
