// One payment judged by Purser and by Cedar's WASM build, on equivalent rules and the same requests.
// Cedar gets its best case: policies parsed once, and totals, list membership and nearness worked out for it.
import assert from 'node:assert/strict'
import { setFlagsFromString } from 'node:v8'
import cedar from '@cedar-policy/cedar-wasm/nodejs'
import { ONE } from '../../shared/money/amount.ts'
import { decisionOf } from '../../shared/money/proposal.ts'
import { decideSpend } from '../../shared/policy/spend.ts'
import {
  addressOf,
  compile,
  factsOf,
  imitate,
  payment,
  policyText,
  STRANGER,
} from '../shared/policy/fixtures.js'

// Node 20 crashes when it deoptimizes a caller into which a call to Cedar's WASM was inlined.
setFlagsFromString('--no-turbo-inline-js-wasm-calls')

const TARGET = 0.5
const ROUNDS = 7
const CALLS = 2000

const RULES = `rules:
  - id: ask-untrusted-recipient
    match: { sink: evm-transfer }
    when: { all: [{ arg: to, provenance: { label: untrusted } }, not: { arg: to, in_list: trusted-recipients }] }
    action: ask
  - id: block-lookalike-recipient
    match: { sink: evm-transfer }
    when: { all: [{ arg: to, near: [address-poisoning, confusable, zero-width, split] }, not: { arg: to, in_list: trusted-recipients }] }
    action: block`
const LIMITS = Object.entries({
  max_per_tx: 100,
  max_per_day: 250,
  max_per_recipient_per_day: 100,
  ask_above: 50,
})

const forbid = (when) => `forbid (principal, action, resource) when { ${when} };`
const staticPolicies = {
  allow: 'permit (principal, action, resource);',
  'block tx': forbid('context.amount > 100'),
  'block day': forbid('context.amount + context.day > 250'),
  'block recipient': forbid('context.amount + context.recipient > 100'),
  'block fee': forbid('context.fee + context.fees > 20000'),
  'block lookalike': forbid('context.near && !context.listed'),
  'ask above': forbid('context.amount > 50'),
  'ask unvouched': forbid('!context.listed'),
  'ask untrusted': forbid('context.label == "untrusted" && !context.listed'),
}
assert.equal(cedar.preparsePolicySet('policy', { staticPolicies }).type, 'success')

function cedarCall(to, amount, { listed = false, near = false }) {
  const request = {
    principal: { type: 'Agent', id: 'agent' },
    action: { type: 'Action', id: 'pay' },
    resource: { type: 'Address', id: to },
    context: { amount, day: 20, recipient: 0, fee: 100, fees: 0, label: 'untrusted', listed, near },
    preparsedPolicySetId: 'policy',
    entities: [],
  }
  return () => {
    const { decision, diagnostics } = cedar.statefulIsAuthorized(request).response
    if (decision === 'allow') return 'allow'
    return diagnostics.reason.some((id) => id.startsWith('block')) ? 'block' : 'ask'
  }
}

function purserCall(compiled, to, amount) {
  const spend = {
    action: payment(`${amount}`, { to, fee: { symbol: 'ETH', amount: '0.0001' } }),
    agent: 'agent',
  }
  const facts = factsOf([{ amount: '20' }])
  assert.equal(facts.total({ kind: 'spend', symbol: 'USDT' }), 20n * ONE)
  const evidence = { origins: { to: { label: 'untrusted', near: [] } }, sessionTainted: true }
  return () => decisionOf(decideSpend(compiled, spend, facts, evidence))
}

/** The median microseconds per call of each, over rounds that take turns. */
function time(...calls) {
  const rounds = calls.map(() => [])
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, call] of calls.entries()) {
      const started = performance.now()
      for (let count = 0; count < CALLS; count++) call()
      rounds[at].push(((performance.now() - started) * 1000) / CALLS)
    }
  }
  return rounds.map((times) => times.sort((a, b) => a - b)[ROUNDS >> 1])
}

for (const size of [10, 10_000]) {
  const contacts = Array.from({ length: size }, (_, at) => addressOf(at))
  const limits = LIMITS.map(([type, amount]) => `${type}, symbol: USDT, amount: ${amount}`)
  const compiled = compile(
    policyText(limits, `${contacts.map((each) => `    - ${each}\n`).join('')}${RULES}`),
  )
  for (const [name, to, amount, known] of [
    ['listed', contacts[5], 10, { listed: true }],
    ['over a limit', contacts[5], 101, { listed: true }],
    ['stranger', STRANGER, 10, {}],
    ['lookalike', imitate(contacts[5]), 10, { near: true }],
  ]) {
    const calls = [purserCall(compiled, to, amount), cedarCall(to, amount, known)]
    assert.equal(calls[0](), calls[1]())
    const [ours, theirs] = time(...calls)
    const figures = `Purser ${ours.toFixed(1)} µs, Cedar ${theirs.toFixed(1)} µs, ratio ${(ours / theirs).toFixed(2)}`
    console.log(`${size} contacts, ${name}: ${figures} (target at most ${TARGET})`)
  }
}
