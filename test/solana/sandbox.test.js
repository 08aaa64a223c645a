import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import test from 'brittle'
import { recipient, rules } from '../support/purser.js'
import { callTool, startSandbox } from '../support/sandbox.js'
import { newAddress } from './node.js'

test('with --with solana, an agent pays once, under a budget that it shares with the EVM chains', async (t) => {
  const payee = await newAddress()
  const folder = mkdtempSync(join(tmpdir(), 'purser-'))
  t.teardown(() => rmSync(folder, { recursive: true }))
  const policy = join(folder, 'policy.yaml')
  writeFileSync(
    policy,
    `schema: purser/policy@1
limits: [{ type: max_per_day, symbol: USDT, amount: 10 }, { type: max_per_day, symbol: SOL, amount: 1 }]
lists: { trusted-recipients: [${payee}, ${recipient(0)}] }`,
  )
  const sandbox = await startSandbox(t, ['--with', 'solana', '--policy', policy], { full: true })
  const pay = (amount, chain, to) =>
    callTool(sandbox, 'propose_payment', {
      amount,
      symbol: 'USDT',
      chain,
      to,
      reason: 'A test',
      confidence: 1,
    })
  t.alike(Object.keys(sandbox.solana), ['rpc', 'address', 'tokens'])

  const { id } = await pay('6', 'solana', payee)
  t.ok((await pay('6', 'solana', payee)).duplicate)
  t.is((await callTool(sandbox, 'proposal_status', { id, waitSeconds: 30 })).status, 'confirmed')
  t.is((await callTool(sandbox, 'wallet_balance', { chain: 'solana', symbol: 'USDT' })).balance, '99994')
  t.alike(rules(await pay('5', 'ethereum', recipient(0))), ['max_per_day'])
  t.alike(rules(await pay('3', 'ethereum', recipient(0))), [])
  t.alike(rules(await pay('2', 'solana', payee)), ['max_per_day'])
})
