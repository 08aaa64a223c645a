// Task budgets, monthly limits, limits for lending and contacts, on one wallet, from the CLI and the app.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import test from 'brittle'
import { addAgent, revokeAgent } from '../../app/owner/agents.ts'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { GROUP_NAMES, offersTool } from '../../shared/policy/tool-groups.ts'
import { HOUR } from '../../shared/time.ts'
import { startTrader } from '../support/defi.js'
import { connectClient } from '../support/mcp.js'
import { accessibilityFaults, goTo, openApp, press, sees, signIn, step } from '../support/page.js'
import { eventually, PURSER, policyWith, recipient, rules } from '../support/purser.js'
import { callTool } from '../support/sandbox.js'
import { piloted } from '../support/strategies.js'

const LIMITS = [
  'type: max_per_month, symbol: USDT, amount: 100',
  'type: max_per_day, symbol: ETH, amount: 1',
  'type: max_fee_per_day, symbol: ETH, amount: 1',
  'type: duplicate_window, seconds: 0',
  'type: ask_expiry, hours: 72',
]

test('limits that fit a task, a month and a kind of action', { timeout: 900_000 }, async (t) => {
  const wallet = piloted(await startTrader(t, { limits: LIMITS, funds: { USDT: '46000', ETH: '1' } }))
  const cli = (...args) => wallet.cli([...args, '--passphrase-stdin', '--json'])
  const add = async (name, task) =>
    (await wallet.asOwner((owner) => addAgent(wallet.home, owner, name, false, task))).token
  const as = async (agentToken, name, args) =>
    callTool({ url: (await wallet.status()).url, agentToken }, name, args)
  const funds = { symbol: 'USDT', chain: 'ethereum', reason: 'A test', confidence: 1 }
  const pay = (token, amount, more) =>
    as(token, 'propose_payment', { ...funds, to: recipient(0), amount, ...more })
  const isolate = async (...call) => (await wallet.daemon()).wallet(...call)
  const rest = async (token, path) =>
    fetch(`${(await wallet.status()).url}/api/${path}`, { headers: { authorization: `Bearer ${token}` } })

  await step(
    t,
    'a budget holds through parallel payments and a kill, and nothing outside it can be spent',
    async (t) => {
      const { token } = (
        await cli('agent', 'add', 'task', '--budget', '5 USDT', '--for', '1h', '--tools', 'pay,x402')
      ).json
      const first = await Promise.all([0, 1, 2].map((n) => pay(token, '2', { to: recipient(n) })))
      const ended = await Promise.all(first.map(wallet.outcome))
      t.alike(ended.map(({ status }) => status).sort(), ['confirmed', 'confirmed', 'rejected'])
      await wallet.kill()
      await wallet.unlock()
      t.alike(rules(await pay(token, '1.01')), ['task_budget'])
      t.alike(rules(await pay(token, '0.1', { symbol: 'ETH' })), ['task_budget'])
      const { limits } = await as(token, 'policy_status')
      t.alike(
        limits
          .filter(({ type, remaining }) => remaining && type !== 'max_fee_per_day')
          .map(({ type, remaining }) => [type, remaining]),
        [
          ['task_budget', '1'],
          ['max_per_month', '96'],
        ],
      )
      t.ok(
        /own budget +5 USDT +4 +1\n/.test((await wallet.cli(['policy', 'limits', '--agent', 'task'])).stdout),
      )

      await t.exception(
        as(token, 'propose_swap', { ...funds, amount: '1', toSymbol: 'XAUT' }),
        /unknown_tool/,
      )
      t.is((await rest(token, 'audit_log')).status, 404)
      const swap = await isolate('simulateLimits', { ...funds, agent: 'task', type: 'swap', amount: '1' })
      t.alike(rules(swap), ['tool_not_granted'], 'the isolate refuses it by itself')

      await wallet.asOwner((owner) => revokeAgent(wallet.home, owner, 'task'))
      const again = await add('task', { budget: { amount: '5', symbol: 'USD' } })
      t.is((await wallet.outcome(await pay(again, '4.5'))).status, 'confirmed', 'a name starts afresh')
      t.ok(rules(await pay(again, '0.001', { symbol: 'ETH' })).includes('task_budget'), 'dollars span assets')
      await t.exception(add('typo', { budget: { amount: '5', symbol: 'USTD' } }), /Did you mean "USDT"/)
    },
  )

  await step(t, 'after its end a token gets 401, and the isolate signs nothing for it', async (t) => {
    const token = await add('brief', { seconds: 1 })
    await eventually(async () => (await rest(token, 'policy_status')).status === 401)
    await eventually(
      async () => (await isolate('agents', {})).agents.find(({ name }) => name === 'brief').ended,
    )
    const trial = { ...funds, agent: 'brief', type: 'payment', amount: '1' }
    t.alike(rules(await isolate('simulateLimits', trial)), ['task_end'])
  })

  await step(t, 'every tool is in a group, and the group for paying is small', async (t) => {
    const all = (await (await wallet.daemon()).link.request('tools/list')).tools
    t.alike(
      all.map(({ name }) => name).filter((name) => !offersTool(GROUP_NAMES, name)),
      [],
    )
    const args = [PURSER, 'mcp', '--home', wallet.home.dir, '--tools', 'pay']
    const client = await connectClient(t, new StdioClientTransport({ command: process.execPath, args }))
    const { tools } = await client.listTools()
    const names = tools.map(({ name }) => name)
    for (const name of ['wallet_balance', 'propose_payment', 'propose_batch', 'proposal_status'])
      t.ok(names.includes(name), name)
    const bytesOf = (list) =>
      JSON.stringify(list.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })))
        .length
    t.ok(bytesOf(tools) < 7000, `${bytesOf(tools)} bytes`)
    t.ok(bytesOf(all) < 21_000, `${bytesOf(all)} bytes with every tool`)
    t.ok((await client.callTool({ name: 'audit_log' })).isError)
  })

  await step(t, 'contacts are imported, suggested, and vouched for only on their chains', async (t) => {
    const file = join(wallet.home.dir, 'contacts.csv')
    writeFileSync(
      file,
      `Contractors\n\nName;Address;Chain\nAna;${recipient(10)};\nExchange;${recipient(11)};Arbitrum\n`,
    )
    t.is((await cli('contacts', 'import', file)).json.changes.length, 2)
    t.alike((await wallet.tool('list_contacts', { search: 'EXCH' })).contacts, [
      { name: 'Exchange', address: recipient(11), chains: ['arbitrum'] },
    ])
    await t.exception(wallet.pay('1', 'Anna'), /Did you mean "Ana"/)
    const own = await cli('send', '1', 'USDT', '--to', 'Exchange', '--chain', 'ethereum')
    t.is(own.json.error.code, 'contact_on_other_chain', 'the owner is warned too')

    const asked = await wallet.pay('1', 'exchange')
    t.alike(rules(asked), ['unvouched_recipient', 'contact_on_other_chain'])
    t.is(asked.expiresAt - asked.createdAt, 72 * HOUR)
    t.is((await cli('approve', asked.id, '--remember', 'Exchange')).code, 0)
    t.ok(/arbitrum, ethereum/.test(readFileSync(wallet.home.policy, 'utf8')))
    t.is((await wallet.outcome(await wallet.pay('1.5', 'Exchange'))).status, 'confirmed')
  })

  await step(t, "the owner's own swap is outside the agents' limits", async (t) => {
    const { json } = await cli('swap', '200', 'USDT', '--to', 'XAUT', '--chain', 'ethereum', '--as-owner')
    const { status, agent } = await wallet.outcome(json)
    t.alike([status, agent], ['confirmed', 'owner'])
    t.is((await wallet.limit('max_per_month')).spent, '11')
    t.alike(rules(await wallet.pay('89.01')), ['max_per_month'])
  })

  await step(t, 'the app adds an agent for a task, imports contacts and lends for the owner', async (t) => {
    const page = await openApp(t, wallet.home, 'agents')
    const dialog = page.getByRole('dialog')
    await press(page, 'Add an agent')
    await dialog.getByLabel('Name').fill('scout')
    await dialog.getByLabel('Budget').fill('7')
    await dialog.getByLabel('Ends after').fill('2h')
    await dialog.getByText('Tools').click()
    await dialog.getByLabel('Swaps').uncheck()
    t.alike(await accessibilityFaults(page), [])
    await press(dialog, 'Add it')
    await signIn(page)
    await press(dialog, 'Done')
    const { budget, addedAt, endsAt, tools } = (await isolate('agents', {})).agents.at(-1)
    t.alike(
      [budget, endsAt - addedAt, tools.includes('swap')],
      [{ amount: '7', symbol: 'USD' }, 2 * HOUR, false],
    )
    await press(page.getByRole('listitem').filter({ hasText: 'scout' }), 'What it can spend')
    for (const text of ['7 USD left', '89 USDT left', '1 ETH left']) await sees(dialog, text)
    await press(dialog, 'Close')

    await goTo(page, 'Overview')
    await press(page, 'Move')
    await dialog.getByLabel('Action').selectOption('deposit')
    await dialog.getByLabel('Amount').fill('300')
    await press(dialog, 'Review')
    await press(dialog, 'Send')
    await press(dialog, 'Done')
    await eventually(
      async () => Number((await wallet.tool('wallet_balance_all')).positions[0]?.balance) > 299,
    )

    await goTo(page, 'Policy')
    await page.getByText('Recipients', { exact: true }).click()
    await press(page, 'Import')
    const buffer = Buffer.from(`name,address,chains\nCy,${recipient(12)},base\n`)
    await dialog.getByLabel('CSV file').setInputFiles({ name: 'a.csv', mimeType: 'text/csv', buffer })
    await press(dialog, 'Save to draft')
    await sees(page, 'Only on base')

    // The shipped strategy, under the default policy and the limit that is offered with it.
    await wallet.seal(TEMPLATES.everyday)
    wallet.writeDraft('idle-cash.md', readFileSync('examples/strategies/idle-cash.md', 'utf8'))
    await goTo(page, 'Strategies')
    await press(page, 'Open')
    await press(page, 'Review and activate')
    await press(dialog, 'Activate')
    const lent = await eventually(
      async () => (await wallet.moves()).find(({ status }) => status === 'confirmed'),
      120_000,
    )
    t.is(lent.action.amount, '44989')
    t.is((await wallet.limit('max_per_day')).spent, '11', 'it uses nothing of the limit for payments')
    t.ok(rules(await wallet.pay('400')).includes('max_per_day'), 'and opens none')
    t.alike(page.faults, [])
  })

  await step(t, 'the CLI seals the same limit as it activates the strategy', async (t) => {
    await wallet.seal(policyWith(LIMITS))
    t.is((await cli('strategy', 'activate', 'idle-cash', '--lend-up-to', '46000')).code, 0)
    const own = (await isolate('policyStatus', { agent: 'autopilot' })).limits.find(({ action }) => action)
    t.alike([own.action, own.agent, own.remaining], ['yield', 'autopilot', '1011'])
  })
})
