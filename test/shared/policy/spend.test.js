import test from 'brittle'
import { findContact, isVouched } from '../../../shared/policy/compile.ts'
import { decideFee, decideSpend } from '../../../shared/policy/spend.ts'
import { limitStatus } from '../../../shared/policy/status.ts'
import {
  compile,
  factsOf,
  imitate,
  LANDLORD,
  OWN,
  payment,
  policyText,
  STRANGER,
  untrusted,
  verdicts,
} from './fixtures.js'

const DAILY = 'max_per_day, symbol: USDT, amount: 100'

function judge(limits, action, { spent, facts, evidence, rest, ...spend } = {}) {
  const compiled = compile(policyText(limits, rest))
  return verdicts(
    decideSpend(compiled, { action, agent: 'agent', ...spend }, factsOf(spent, facts), evidence),
  )
}

test('each limit allows its exact amount and stops the next millionth', (t) => {
  const spent = [{ amount: '4', to: LANDLORD }]
  for (const [type, room, decision] of [
    ['max_per_tx', '10', 'block'],
    ['max_per_day', '6', 'block'],
    ['max_per_session', '6', 'block'],
    ['max_per_recipient_per_day', '6', 'block'],
    ['ask_above', '10', 'ask'],
  ]) {
    const limits = [DAILY, `${type}, symbol: USDT, amount: 10`]
    t.alike(judge(limits, payment(room), { spent }), [])
    t.alike(judge(limits, payment(`${room}.000001`), { spent }), [`${decision} ${type}`])
  }
})

test('assets in a shared budget count against each other, with no price', (t) => {
  const shared = 'shared_budget, symbols: [usdt0, USDC]'
  const usdc = (amount) => payment(amount, { symbol: 'USDC', chain: 'base' })
  const spent = [{ amount: '60' }, { amount: '30', symbol: 'USDC', chain: 'base' }]
  t.alike(judge([DAILY], usdc('1')), ['block max_per_day'], 'without one, USDC has no limit')
  for (const pay of [payment, usdc]) {
    t.alike(judge([DAILY, shared], pay('10'), { spent }), [])
    t.alike(judge([DAILY, shared], pay('10.000001'), { spent }), ['block max_per_day'])
    t.alike(judge([DAILY, shared, 'max_per_tx, symbol: USDC, amount: 5, agent: agent'], pay('6')), [
      'block max_per_tx',
    ])
  }
  const [daily] = limitStatus(compile(policyText([DAILY, shared])), factsOf(spent), [])
  t.alike([daily.symbol, daily.sharedWith, daily.spent, daily.remaining], ['USDT', ['USDC'], '90', '10'])
  for (const [symbols, cause] of [
    ['[USDT]', /at least two/],
    ['[USDT, USCD]', /USCD/],
    ['[USDT, USD]', /spans all assets/],
    ['[USDT, USDT0]', /already/],
  ])
    t.exception(() => compile(policyText([`shared_budget, symbols: ${symbols}`])), cause)
})

test('the session limit reads the session total', (t) => {
  const total = ({ period }) => (period === 'session' ? 0n : 50n * 10n ** 18n)
  t.alike(
    judge([DAILY, 'max_per_session, symbol: USDT, amount: 10'], payment('10'), { facts: { total } }),
    [],
  )
})

test('an asset with no daily limit cannot be spent', (t) => {
  t.alike(judge([DAILY, 'max_per_tx, symbol: ETH, amount: 1'], payment('0.1', { symbol: 'ETH' })), [
    'block max_per_day',
  ])
  t.alike(judge([`${DAILY}, chain: polygon`], payment('1')), ['block max_per_day'])
  t.alike(judge([`${DAILY}, agent: other`], payment('1')), ['block max_per_day'])
})

test('a limit spans chains unless it names one', (t) => {
  const spent = [{ amount: '99', chain: 'polygon' }]
  t.alike(judge([DAILY], payment('2'), { spent }), ['block max_per_day'])
  t.alike(judge([`${DAILY}, chain: Ethereum`], payment('2'), { spent }), [])
})

test("an agent's limit binds that agent alone, under the wallet's", (t) => {
  const limits = [DAILY, 'max_per_day, symbol: USDT, amount: 10, agent: Shopper']
  t.alike(judge(limits, payment('11'), { agent: 'shopper' }), ['block max_per_day'])
  t.alike(judge(limits, payment('11')), [])
  t.alike(judge(limits, payment('10'), { agent: 'shopper', spent: [{ amount: '50' }] }), [])
  t.alike(judge(limits, payment('10'), { agent: 'shopper', spent: [{ amount: '95' }] }), [
    'block max_per_day',
  ])
})

test('a dollar limit spans assets, and blocks without a price', (t) => {
  const limits = ['max_per_day, symbol: usd, amount: 100']
  const spent = [{ amount: '60', usd: '60' }]
  t.alike(judge(limits, payment('0.01', { symbol: 'ETH', usd: '40' }), { spent }), [])
  t.alike(judge(limits, payment('0.01', { symbol: 'ETH', usd: '41' }), { spent }), ['block max_per_day'])
  t.alike(judge(limits, payment('0.01', { symbol: 'ETH' })), ['block max_per_day'])
})

test('an unvouched recipient is asked about, even one paid before or on another list', (t) => {
  const options = { facts: { firstSeen: false }, rest: `  others: [${STRANGER}]` }
  t.alike(judge([DAILY], payment('1', { to: STRANGER }), options), ['ask unvouched_recipient'])
  t.alike(judge([DAILY], payment('1', { to: undefined })), [])
})

test('only trades draw on the allowance for strangers', (t) => {
  const limits = [DAILY, 'max_unvouched_per_day, symbol: USDT, amount: 5']
  const spent = [{ amount: '3', unvouched: true }, { amount: '20' }]
  const trade = (amount) => payment(amount, { to: STRANGER, trade: true })
  t.alike(judge(limits, trade('2'), { spent }), [])
  t.alike(judge(limits, trade('2.1'), { spent }), ['ask max_unvouched_per_day'])
  t.alike(judge(limits, payment('1', { to: STRANGER })), ['ask unvouched_recipient'])
  t.alike(judge([DAILY], trade('1')), ['ask unvouched_recipient'])
})

test('a lookalike of a listed or own address is blocked with no rule, and a listed one never is', (t) => {
  const fake = imitate(LANDLORD)
  const [violation] = decideSpend(
    compile(policyText([DAILY])),
    { action: payment('1', { to: fake }), agent: 'a' },
    factsOf(),
  )
  t.alike(violation.near, { kind: 'address-poisoning', value: LANDLORD, name: 'Landlord' })
  const limits = [DAILY, 'max_unvouched_per_day, symbol: USDT, amount: 5']
  t.alike(judge(limits, payment('1', { to: imitate(OWN), trade: true })), ['block lookalike_recipient'])
  t.alike(judge([DAILY], payment('1', { to: fake }), { rest: `    - ${fake}` }), [])
})

test('no rule lifts a limit or vouches for a recipient', (t) => {
  const rest = 'rules: [{ id: all, match: { sink: evm-transfer }, action: allow }]'
  t.alike(judge([DAILY], payment('101', { to: STRANGER }), { rest }), [
    'block max_per_day',
    'ask unvouched_recipient',
  ])
})

test("the daemon's reports can only tighten a decision", (t) => {
  const rule = (when) => `rules: [{ id: r, match: { sink: evm-transfer }, when: ${when}, action: ask }]`
  const fromUser = { origins: { to: { label: 'user', near: [] } }, sessionTainted: false }
  const notUser = rule('{ not: { arg: to, provenance: { label: user } } }')
  t.alike(judge([DAILY], payment('1'), { rest: notUser, evidence: fromUser }), ['ask r'])
  const tainted = rule('{ arg: to, provenance: { label: untrusted } }')
  t.alike(judge([DAILY], payment('1'), { rest: tainted }), [])
  t.alike(judge([DAILY], payment('1'), { rest: tainted, evidence: untrusted('to') }), ['ask r'])
})

test('rules test the amount, the details and a new recipient, and skip a recipient that is absent', (t) => {
  const fires = (when, action, facts) =>
    judge([DAILY], action, {
      facts,
      rest: `rules: [{ id: r, match: { sink: [evm-transfer, swap] }, when: ${when}, action: block }]`,
    }).length === 1
  t.ok(fires('{ arg: amount, amount_gt: 5 }', payment('5.01')))
  t.absent(fires('{ arg: amount, amount_gt: 5 }', payment('5')))
  t.ok(fires('{ arg: url, glob: "http://*" }', payment('1', { details: { url: 'HTTP://a.example' } })))
  t.ok(
    fires(
      `{ any: [{ arg: to, equals: ${LANDLORD.toLowerCase()} }, { session_tainted: true }] }`,
      payment('1'),
    ),
  )
  t.ok(fires('{ arg: to, first_seen: true }', payment('1')))
  t.absent(fires('{ arg: to, first_seen: true }', payment('1'), { firstSeen: false }))
  t.absent(
    fires('{ not: { arg: to, in_list: trusted-recipients } }', payment('1', { to: undefined, sink: 'swap' })),
  )
})

test('fees count only against their own limit, which has a default for each gas coin', (t) => {
  const fee = { symbol: 'USDT', amount: '1' }
  t.alike(judge([DAILY], payment('100', { fee, chain: 'stable' })), [])
  t.alike(judge([DAILY], payment('1', { fee }), { spent: [{ kind: 'fee', amount: '4.5' }] }), [
    'block max_fee_per_day',
  ])
  t.alike(judge([], payment('500', { spends: false, sink: 'yield', to: undefined, fee })), [])

  const bump = (limits, symbol, amount) =>
    decideFee(
      compile(policyText(limits)),
      { fee: { symbol, amount }, chain: 'ethereum', agent: 'a' },
      factsOf(),
    )
  t.is(bump([], 'ETH', '0.03').length, 1)
  t.is(bump(['max_fee_per_day, symbol: ETH, amount: 1'], 'ETH', '0.03').length, 0)
  t.is(bump(['max_fee_per_day, symbol: ETH, amount: 1, agent: a'], 'ETH', '0.03').length, 1)
  t.ok(bump([], 'AVAX', '0.03')[0].message.includes('{ type: max_fee_per_day, symbol: AVAX'))
})

test('cooldown and confidence', (t) => {
  const cooling = (now) =>
    judge([DAILY, 'cooldown_seconds, seconds: 5'], payment('1'), { facts: { now, lastSpendAt: 1e6 } })
  t.alike([cooling(1e6 + 4999), cooling(1e6 + 5000)], [['block cooldown_seconds'], []])
  const limits = [DAILY, 'require_confidence, min: 0.7']
  t.alike(judge(limits, payment('1'), { confidence: 0.7 }), [])
  t.alike(judge(limits, payment('1'), { confidence: 0.69 }), ['block require_confidence'])
  t.alike(judge(limits, payment('1')), ['block require_confidence'], 'leaving it out is no way round')
  t.alike(judge(limits, payment('1', { trade: true })), [])
})

test('a time window follows its zone through daylight saving and past midnight', (t) => {
  for (const [start, end, zone, time, open] of [
    [8, 22, 'Europe/Lisbon', '2026-03-28T07:30Z', false],
    [8, 22, 'Europe/Lisbon', '2026-03-29T07:30Z', true],
    [8, 22, 'Europe/Lisbon', '2026-03-29T21:00Z', false],
    [22, 6, 'America/New_York', '2026-11-01T10:59Z', true],
    [22, 6, 'America/New_York', '2026-11-01T11:00Z', false],
    [22, 6, 'America/New_York', '2026-07-01T04:00Z', true],
    [9, 17, 'Asia/Kathmandu', '2026-07-01T03:14Z', false],
    [9, 17, 'Asia/Kathmandu', '2026-07-01T03:15Z', true],
    [0, 24, 'UTC', '2026-07-01T00:00Z', true],
  ]) {
    const limit = `time_window, start_hour: ${start}, end_hour: ${end}, timezone: ${zone}`
    const verdict = judge([DAILY, limit], payment('1'), { facts: { now: Date.parse(time) } })
    t.alike(verdict, open ? [] : ['block time_window'], `${zone} ${time}`)
  }
})

test('a peer with a poor history is asked about by default', (t) => {
  const asks = (reputation, ...limits) =>
    judge([DAILY, ...limits], payment('1', { details: { reputation } })).length === 1
  t.alike(
    ['29', '30', 'new', 'junk'].map((each) => asks(each)),
    [true, false, false, true],
  )
  t.alike(
    ['69', '70', 'new'].map((each) => asks(each, 'require_reputation, tier: reliable')),
    [true, false, true],
  )
  t.absent(asks('new', 'require_reputation, min: 50, allow_new: true'))
  t.absent(asks('5', 'require_reputation, min: 0'))
})

test('contacts are found by name or address in any case', (t) => {
  const compiled = compile(policyText([], '    - kim@example.com'))
  t.is(findContact(compiled, ' LANDLORD ').address, LANDLORD)
  t.is(findContact(compiled, LANDLORD.toLowerCase()).name, 'Landlord')
  t.is(findContact(compiled, 'constructor'), undefined)
  t.ok(isVouched(compiled, 'Kim@Example.com'))
  t.absent(isVouched(compiled, '\u212Aim@example.com'), 'the Kelvin sign is not a K')
  t.absent(isVouched(compiled, 'Landlord'))
})

test('the status shows use, cooldown, window and the defaults in force', (t) => {
  const limits = [
    DAILY,
    `${DAILY}, agent: other`,
    'cooldown_seconds, seconds: 9',
    'time_window, start_hour: 8, end_hour: 9',
  ]
  const status = limitStatus(
    compile(policyText(limits)),
    factsOf([{ amount: '130' }], { now: 2000, lastSpendAt: 0 }),
    ['ETH'],
    'agent',
  )
  t.alike(status.slice(0, 5), [
    { type: 'max_per_day', symbol: 'USDT', amount: '100', spent: '130', remaining: '0' },
    { type: 'cooldown_seconds', seconds: 9, remainingSeconds: 7 },
    { type: 'time_window', start_hour: 8, end_hour: 9, timezone: 'UTC', open: false },
    { type: 'max_fee_per_day', symbol: 'ETH', amount: '0.02', spent: '0', remaining: '0.02', default: true },
    { type: 'max_slippage', percent: '0.5', default: true },
  ])
})

test("equals knows a contact's name and a symbol's other name", (t) => {
  const rest = (when) => `rules: [{ id: r, match: { server: purser }, when: { ${when} }, action: block }]`
  const fired = (when) => judge([DAILY], payment('1'), { rest: rest(when) })
  t.alike(fired('arg: to, equals: landlord'), ['block r'])
  t.alike(fired('arg: symbol, equals: USDT0'), ['block r'])
  t.alike(fired(`arg: to, equals: ${STRANGER}`), [])
  t.alike(fired('arg: symbol, equals: XAUT0'), [])
})
