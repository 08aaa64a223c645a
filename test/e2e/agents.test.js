import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import test from 'brittle'
import { connectClient, overHttp } from '../support/mcp.js'
import { PURSER, policyWith, recipient, startWallet } from '../support/purser.js'

const LIMITS = [
  'type: max_per_day, symbol: USDT, amount: 12',
  'type: max_per_day, symbol: USDT, amount: 5, agent: research',
  'type: max_per_day, symbol: USDT, amount: 10, agent: Shopper',
]

const pay = (client, to, more) =>
  client.callTool({
    name: 'propose_payment',
    arguments: {
      amount: '1',
      symbol: 'USDT',
      chain: 'ethereum',
      to: recipient(to),
      reason: 'A test',
      confidence: 1,
      ...more,
    },
  })

test("two agents in parallel pass neither their own limits nor the wallet's, and a revoked token fails at once", {
  timeout: 120_000,
}, async (t) => {
  const wallet = await startWallet(t, { policy: policyWith(LIMITS, { trusted: 50 }) })
  const agent = (...args) => wallet.cli(['agent', ...args, '--passphrase-stdin', '--json'])
  t.is((await agent('add', 'Research')).json.name, 'research')
  const { token } = (await agent('add', 'shopper', '--no-keep')).json
  t.is((await agent('add', 'owner')).code, 2)

  const { url } = await wallet.status()
  const args = [PURSER, 'mcp', '--home', wallet.home.dir, '--agent', 'research']
  const research = await connectClient(t, new StdioClientTransport({ command: process.execPath, args }))
  const shopper = await overHttp(t, `${url}/mcp`, token)
  const asked = (await pay(research, 99)).structuredContent
  t.is((await wallet.approvals())[0].agent, 'research')

  const keyed = [
    await pay(research, 40, { idempotencyKey: 'one' }),
    await pay(shopper, 41, { idempotencyKey: 'one' }),
  ]
  const results = [
    ...keyed,
    ...(await Promise.all(Array.from({ length: 30 }, (_, n) => pay(n % 2 ? research : shopper, n)))),
  ]
  const ended = await Promise.all(results.map(({ structuredContent }) => wallet.outcome(structuredContent)))
  const paidBy = (name) =>
    ended.filter(({ agent, status }) => agent === name && status === 'confirmed').length
  t.alike(
    ended.slice(0, 2).map(({ status }) => status),
    ['confirmed', 'confirmed'],
    'each has its own idempotency keys',
  )
  t.ok(paidBy('research') <= 5 && paidBy('shopper') <= 10)
  t.is(await wallet.chain.balanceOf(wallet.address, 'USDT'), '988')

  const ownLimitOf = async (client) =>
    (await client.callTool({ name: 'policy_status' })).structuredContent.limits.find(({ agent }) => agent)
  const polled = await Promise.all(
    Array.from({ length: 20 }, (_, n) => ownLimitOf(n % 2 ? research : shopper)),
  )
  t.alike(
    polled.map(({ amount, spent }) => [amount, Number(spent)]),
    polled.map((_, n) => (n % 2 ? ['5', paidBy('research')] : ['10', paidBy('shopper')])),
    'agents that poll together each read their own limit',
  )

  for (const name of ['research', 'shopper']) t.is((await agent('revoke', name)).code, 0)
  t.ok(
    /unauthorized/.test((await research.callTool({ name: 'policy_status' })).content[0].text),
    'on a connection that is open',
  )
  t.is(
    (await fetch(`${url}/api/policy_status`, { headers: { authorization: `Bearer ${token}` } })).status,
    401,
  )
  t.is((await wallet.outcome(asked)).violations[0].rule, 'revoked')
  t.ok((await agent('list')).json.agents.every(({ revokedAt }) => revokedAt))
})
