import test from 'brittle'
import { KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { checkPolicy } from '../../../shared/policy/parse.ts'
import { warningsOf } from '../../../shared/policy/warnings.ts'
import { addressOf, imitate, LANDLORD, parse, policyText, STRANGER } from './fixtures.js'

const settings = { chains: KNOWN_CHAINS }
const daily = (amount, more = '') => `max_per_day, symbol: USDT, amount: ${amount}${more}`
const rule = (sink, when) =>
  policyText([], `rules: [{ id: r, match: { sink: ${sink} }, when: ${when}, action: block }]`)
const listing = (...entries) => policyText([], entries.map((entry) => `    - ${entry}\n`).join(''))
const problems = (text, context) =>
  checkPolicy(text, KNOWN_CHAINS, { agents: ['research'], ...context }).problems.map(({ message }) => message)

test('what can never take effect is an error with the nearest name', (t) => {
  for (const [text, words] of [
    [policyText([daily(5, ', agent: reserch')]), 'Did you mean "research"?'],
    [policyText(['cooldown_seconds, seconds: 5, agent: nobody']), 'Use one of: research, agent, autopilot'],
    [policyText([daily(5, ', agent: owner')]), 'does not bind the owner'],
    [policyText(['max_per_day, symbol: USTD, amount: 5']), 'Did you mean "USDT"?'],
    [rule('evm-transfer', '{ not: { arg: agent, equals: reserch } }'), 'Did you mean "research"?'],
    [rule('evm-transfer', '{ any: [{ arg: to, equals: Landlrod }] }'), 'Did you mean "Landlord"?'],
    [rule('pay', '{ arg: to, equals: Landlrod }'), 'Did you mean "Landlord"?'],
    [rule('evm-transfer', '{ arg: to, equals: Plumber }'), 'neither an address nor'],
    [rule('evm-transfer', '{ arg: to, equals: vitalik.eth }'), 'does not look up'],
    [rule('evm-transfer', `{ arg: to, equals: ${LANDLORD.slice(0, -1)} }`), 'not an EVM address'],
    [rule('evm-transfer', '{ arg: symbol, equals: USTD }'), 'Did you mean "USDT"?'],
    [rule('swap', '{ arg: toSymbol, equals: GOLD }'), 'not a known symbol'],
    [rule('bridge', '{ arg: toChain, equals: arbitrum-one }'), 'not a known chain'],
    [rule('bridge', '{ arg: toChain, equals: arbitrium }'), 'Did you mean "arbitrum"?'],
    [rule('evm-transfer', '{ arg: type, equals: paymnet }'), 'Did you mean "payment"?'],
    [listing('vitalik.eth'), 'does not look up'],
    [listing('landlord'), `Write ${LANDLORD}`],
    [listing('TR7NHqjeKQxGTCi8q8ZY4pL8otSzgjLj6u'), 'wrong checksum for a Tron address'],
  ]) {
    const found = problems(text)
    t.ok(found.length === 1 && found[0].includes(words), `${words}: ${found}`)
  }

  for (const text of [
    policyText([daily(5, ', agent: Research'), daily(5, ', agent: agent'), daily(5, ', agent: autopilot')]),
    rule('evm-transfer', `{ any: [{ arg: to, equals: LANDLORD }, { arg: to, equals: ${STRANGER} }] }`),
    rule('evm-transfer', '{ arg: symbol, equals: DAI }'),
    rule('swap', '{ arg: symbol, equals: usdt0 }'),
    rule('send', '{ any: [{ arg: to, equals: general }, { arg: agent, equals: Smith }] }'),
    listing(
      `{ name: vitalik.eth, address: ${STRANGER} }`,
      'ann@example.com',
      'TR7NHqjeKQxGTCi8q8ZY4pL8otSzgjLj6t',
    ),
  ])
    t.alike(problems(text), [])
  t.alike(
    problems(policyText([daily(5, ', agent: later')]), { agents: undefined }),
    [],
    'before the first seal',
  )
})

test('a higher limit beside the sealed one is an error, and a lower one is not', (t) => {
  const sealed = { policy: parse(policyText([daily(5)])), settings }
  t.ok(problems(policyText([daily(5), daily(9)]), { sealed })[0].includes('Change that one instead'))
  t.alike(problems(policyText([daily(5), daily(3)]), { sealed }), [])
  t.alike(problems(policyText([daily(9)]), { sealed }), [])
})

test('a mistake that is already sealed is a warning, and a new one is still an error', (t) => {
  const policy = parse(policyText([daily(5, ', agent: reserch')]))
  policy.lists['trusted-recipients'].push({ address: 'vitalik.eth' })
  const sealed = { policy, settings }
  const text = policyText([daily(6, ', agent: reserch')], '    - vitalik.eth\n')
  t.alike(problems(text, { sealed }), [])
  t.is(problems(`${text}    - other.eth`, { sealed }).length, 1)
  t.is(warningsOf(sealed, ['research']).length, 2)
})

test('two near copies on a list are flagged', (t) => {
  const warnings = (text) => warningsOf({ policy: parse(text), settings })
  const [warning, ...more] = warnings(listing(STRANGER, imitate(LANDLORD)))
  t.ok(warning.startsWith(`${imitate(LANDLORD)} is a near copy of ${LANDLORD} ("Landlord")`))
  t.alike(more, [])
  t.is(warnings(listing('ann@example.com', 'ann@exarnple.com')).length, 1)
  const colleagues = Array.from({ length: 500 }, (_, n) => `u${n + 2}x@example.com`)
  t.alike(
    warnings(listing(LANDLORD, ...colleagues, addressOf(1), 'https://a.test/1', 'https://a.test/2')),
    [],
  )
})
