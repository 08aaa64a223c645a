import test from 'brittle'
import { replay } from '../../../shared/policy/replay.ts'
import { parse, payment, policyText, STRANGER } from './fixtures.js'

const HOUR = 3_600_000
const daily = (amount) => `max_per_day, symbol: USDT, amount: ${amount}`

/** The entries of one proposal, which passes through `statuses`. */
function proposed(id, hour, action, decision = 'allow', statuses = ['submitted', 'confirmed'], more = {}) {
  return statuses.map((status, at) => ({
    at: hour * HOUR,
    type: `proposal.${status}`,
    proposal: { id, status, action, agent: 'agent', violations: [], ...more },
    data: at === 0 ? { decision } : undefined,
  }))
}

async function changes(limits, entries, rest) {
  const found = []
  for await (const { id, was, now } of replay({ policy: parse(policyText(limits, rest)) }, entries.flat())) {
    found.push(`${id} ${was}→${now}`)
  }
  return found
}

test('a stopped payment uses no budget, and the day rolls', async (t) => {
  const entries = [
    [0, '6'],
    [1, '6'],
    [2, '4'],
    [23, '1'],
    [24, '6'],
    [25, '1'],
    [99, '10'],
    [100, '1'],
    [124, '10'],
  ]
  const history = entries.map(([hour, amount]) => proposed(`h${hour}`, hour, payment(amount)))
  t.alike(
    await changes([daily(10)], history),
    ['h1', 'h23', 'h25', 'h100'].map((id) => `${id} allow→block`),
  )
  t.alike(await changes([daily(100)], history), [])
})

test("failed, denied and the owner's payments use no budget, and approved ones do", async (t) => {
  const toStranger = payment('6', { to: STRANGER })
  const history = [
    proposed('failed', 0, payment('6'), 'allow', ['submitted', 'failed']),
    proposed('denied', 0, toStranger, 'ask', ['pending_approval', 'rejected']),
    proposed('own', 0, payment('60'), 'allow', undefined, { agent: 'owner' }),
    proposed('approved', 0, toStranger, 'ask', ['pending_approval', 'submitted', 'confirmed']),
    proposed('over', 0, payment('6')),
  ]
  t.alike(await changes([daily(10)], history), ['over allow→block'])
})

test("the wallet's own refusals stand, and those of a deleted rule do not", async (t) => {
  const refused = (id, violation) =>
    proposed(id, 0, payment('6'), 'block', ['rejected'], {
      violations: [{ message: '', decision: 'block', ...violation }],
    })
  const history = [
    refused('poor', { rule: 'insufficient_funds' }),
    refused('ruled', { rule: 'old', byPolicy: true }),
    proposed('next', 0, payment('6')),
  ]
  t.alike(await changes([daily(10)], history), ['ruled block→allow', 'next allow→block'])
})

test('unlocking starts a session', async (t) => {
  const [a, b, c] = ['a', 'b', 'c'].map((id) => proposed(id, 0, payment('6')))
  const limits = [daily(99), 'max_per_session, symbol: USDT, amount: 10']
  t.alike(await changes(limits, [a, { type: 'wallet.unlocked', at: 0 }, b, c]), ['c allow→block'])
})

test("the gate's calls are judged again", async (t) => {
  const entry = (id, tool) => ({
    at: 0,
    type: 'call',
    data: { call: { id, server: 's', tool, decision: 'allow', violations: [] } },
  })
  const rules = 'rules: [{ id: r, match: { sink: delete }, action: ask }]'
  t.alike(await changes([], [entry('a', 'read_file'), entry('b', 'delete_file')], rules), ['b allow→ask'])
})

test('a call that was too long to record is counted as not judged', async (t) => {
  const call = { id: 'a', server: 's', tool: 'delete_file', decision: 'allow', violations: [] }
  const entries = ['{"path":"…', { path: 'a' }].map((args) => ({
    at: 0,
    type: 'call',
    data: { call: { ...call, args } },
  }))
  const policy = parse(policyText([], 'rules: [{ id: r, match: { sink: delete }, action: ask }]'))
  let [changed, unjudged] = [0, 0]
  for await (const _ of replay({ policy }, entries, undefined, () => unjudged++)) changed++
  t.alike([changed, unjudged], [1, 1])
})
