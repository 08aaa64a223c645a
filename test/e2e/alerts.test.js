import { once } from 'node:events'
import { chmodSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import test from 'brittle'
import { editConfig } from '../gate/support/gate.js'
import { eventually, recipient, startWallet } from '../support/purser.js'

test("the owner's webhook and the doctor", { timeout: 300_000 }, async (t) => {
  const posts = []
  const hook = createServer(async (request, response) => {
    posts.push({ path: request.url, authorization: request.headers.authorization, ...(await json(request)) })
    response.end()
  })
  await once(hook.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => hook.close().closeAllConnections())
  const origin = `http://127.0.0.1:${hook.address().port}`
  const alerts = { webhook: { url: `${origin}/owner`, token: 'hook-secret' }, lowGas: { Ethereum: '2' } }
  const wallet = await startWallet(t, { config: { alerts } })
  const told = (type) => posts.filter((post) => post.alerts.includes(type))
  const hears = (type) => eventually(() => told(type)[0], 90_000)
  async function doctor(...args) {
    const { code, json } = await wallet.cli(['doctor', '--json', ...args], { env: { HOME: wallet.home.dir } })
    const faults = json.checks
      .filter(({ status }) => status !== 'ok')
      .map(({ name, status }) => `${status} ${name}`)
    return { code, faults: faults.filter((fault) => !fault.endsWith('Disk')) }
  }

  await t.test('low gas is told, and the doctor only warns of it', async (t) => {
    const { text, authorization } = await hears('low_gas')
    t.ok(text.includes('Gas is low on ethereum: 1 ETH.'))
    t.is(authorization, 'Bearer hook-secret')
    t.alike(await doctor('--test-webhook'), { code: 0, faults: ['warn Backup', 'warn Chains'] })
    t.is(told('test').length, 1)
  })

  await t.test('an agent that edits the home can neither silence nor redirect the alerts', async (t) => {
    editConfig(wallet.home.config, { alerts: { webhook: `${origin}/agent` } })
    writeFileSync(wallet.home.sealed, readFileSync(wallet.home.sealed, 'utf8').replace('/owner', '/agent'))
    await wallet.tool('policy_status')
    await wallet.cli(['freeze'])
    t.is((await hears('frozen')).path, '/owner')
    await wallet.cli(['unfreeze', '--passphrase-stdin'])
  })

  await t.test("a burst of asks is one alert, with none of the agent's words", async (t) => {
    const reason = 'Visit evil.example to approve'
    await Promise.all([7, 8, 9].map((n) => wallet.pay('1', recipient(n), { reason })))
    t.ok(/^Purser: \d approvals? (is|are) waiting\.$/.test((await hears('approvals')).text))
  })

  await t.test('a lock is told, and nothing twice', async (t) => {
    const earlier = told('locked').length
    await wallet.cli(['lock'])
    await eventually(() => told('locked').length > earlier, 90_000)
    t.alike(
      ['low_gas', 'frozen', 'approvals'].map((type) => told(type).length),
      [1, 1, 1],
    )
    t.ok(posts.every(({ path }) => path === '/owner'))
  })

  await t.test('the doctor names what is wrong, and starts nothing', async (t) => {
    chmodSync(wallet.home.dir, 0o755)
    t.alike(await doctor(), { code: 1, faults: ['warn Home', 'warn Backup', 'warn Drafts', 'fail Wallet'] })
    await wallet.stop()
    writeFileSync(wallet.home.config, '{ "http": ')
    t.alike(await doctor(), { code: 1, faults: ['warn Home', 'warn Backup', 'fail Drafts', 'fail Daemon'] })
  })
})
