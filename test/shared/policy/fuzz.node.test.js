import test from 'brittle'
import fc from 'fast-check'
import * as v from 'valibot'
import { KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { classifyCall, decideCall } from '../../../shared/policy/call.ts'
import { compilePolicy } from '../../../shared/policy/compile.ts'
import { Policy } from '../../../shared/policy/document.ts'
import { addContact } from '../../../shared/policy/edit.ts'
import { checkPolicy } from '../../../shared/policy/parse.ts'
import { decideSpend } from '../../../shared/policy/spend.ts'
import { TEMPLATES } from '../../../shared/policy/templates.ts'
import { createTotals } from '../../../shared/policy/totals.ts'
import { SEED } from '../../support/seed.js'
import { compile, factsOf, LANDLORD, parse, payment } from './fixtures.js'

const options = { numRuns: Number(process.env.FUZZ_RUNS ?? 300), seed: SEED }
const holds = (t, ...property) => t.execution(() => fc.assert(fc.property(...property), options))

const source = addContact(TEMPLATES.everyday.replaceAll('\n  # - {', '\n  - {'), 'A', LANDLORD).replace(
  / *#.*/g,
  '',
)
const piece = fc.oneof(
  fc.constantFrom(...'{}[]:,-*&!|>?"\'#%@\n\t ', '&a ', '*a ', '!!int ', '<<: ', 'not: '),
  fc.string({ unit: 'binary', maxLength: 4 }),
)

test('a damaged policy gives problems inside the file, or a policy that is stable and decides', (t) => {
  holds(
    t,
    fc.array(fc.tuple(fc.nat(source.length), fc.nat(12), piece), { minLength: 1, maxLength: 3 }),
    (edits) => {
      const text = edits.reduce(
        (text, [at, cut, insert]) => text.slice(0, at) + insert + text.slice(at + cut),
        source,
      )
      const { policy, problems } = checkPolicy(text, KNOWN_CHAINS)
      const lines = text.split(/\r\n?|\n/).length
      if (!policy) return problems.length > 0 && problems.every(({ line }) => line >= 1 && line <= lines)
      decideSpend(compilePolicy(policy), { action: payment('1'), agent: 'a' }, factsOf())
      return JSON.stringify(v.parse(Policy, JSON.parse(JSON.stringify(policy)))) === JSON.stringify(policy)
    },
  )
})

test("a contact's name stays text in the file", (t) => {
  const before = parse(TEMPLATES.strict)
  holds(t, fc.array(piece, { minLength: 1 }), (pieces) => {
    const name = `n${pieces.join('').replace(/[\p{C}\p{Zl}\p{Zp}\p{DI}]/gu, '')}`.trim()
    const lists = { 'trusted-recipients': [{ name, address: LANDLORD }] }
    return (
      JSON.stringify(parse(addContact(TEMPLATES.strict, name, LANDLORD))) ===
      JSON.stringify({ ...before, lists })
    )
  })
})

test('any arguments can be judged', (t) => {
  const compiled = compile(TEMPLATES.everyday)
  holds(t, fc.constantFrom('transfer', 'send', 'x'), fc.jsonValue(), (tool, to) =>
    decideCall(classifyCall(compiled, { server: 's', tool, args: { to } })).every(
      ({ rule }) => rule !== 'too_large',
    ),
  )
})

test('running totals equal the sum of the items that remain', (t) => {
  const fields = {
    kind: fc.constantFrom('spend', 'fee'),
    symbol: fc.constantFrom('USDT', 'ETH'),
    chain: fc.constantFrom('a', 'b'),
    agent: fc.constantFrom('a', 'b'),
    to: fc.constantFrom('x', 'y', undefined),
    unvouched: fc.constantFrom(true, undefined),
  }
  const amount = fc.bigInt(0n, 1000n)
  const items = fc.array(fc.record({ ...fields, amount, usd: amount, removed: fc.boolean() }), {
    size: 'medium',
  })
  const queries = fc.record(
    { ...fields, symbol: fc.constantFrom('USDT', 'USD') },
    { requiredKeys: ['kind', 'symbol'] },
  )
  holds(t, items, queries, (items, query) => {
    const totals = createTotals()
    for (const item of items) totals.add(item, 1)
    for (const item of items) if (item.removed) totals.add(item, -1)
    const fits = (item) =>
      Object.entries(query).every(([key, value]) => [undefined, 'USD', item[key]].includes(value))
    const kept = items.filter((item) => !item.removed && fits(item))
    return (
      totals.total(query) ===
      kept.reduce((sum, item) => sum + (query.symbol === 'USD' ? item.usd : item.amount), 0n)
    )
  })
})
