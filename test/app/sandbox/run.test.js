import { once } from 'node:events'
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import test from 'brittle'
import { connectDaemon, stopDaemon } from '../../../app/daemon/client.ts'
import { readDraft, readSealed } from '../../../app/home/drafts.ts'
import { findHome } from '../../../app/home/home.ts'
import { seal } from '../../../app/owner/actions.ts'
import { ownerKeys } from '../../../app/owner/keys.ts'
import { asOwner } from '../../../app/owner/session.ts'
import { unlock } from '../../../app/owner/unlock.ts'
import { KNOWN_CHAINS } from '../../../shared/money/assets.ts'
import { TEMPLATES } from '../../../shared/policy/templates.ts'
import { eventually, policyWith, purser, ROOMY, recipient } from '../../support/purser.js'
import { callTool, startSandbox } from '../../support/sandbox.js'

test.configure({ timeout: 180_000 })

function folder(t) {
  const dir = mkdtempSync(join(tmpdir(), 'purser-'))
  t.teardown(() => rmSync(dir, { recursive: true, force: true }), { order: 1 })
  return dir
}

function fileWith(t, text) {
  const path = join(folder(t), 'policy.yaml')
  writeFileSync(path, text)
  return path
}

const answers = (url) =>
  fetch(url).then(
    () => true,
    () => false,
  )

async function statusOf(home) {
  const daemon = await connectDaemon(findHome(home))
  return daemon?.call('purser/status', {}).finally(daemon.link.close)
}

test('a sandbox funds a new wallet on six chains, and SIGTERM leaves nothing behind', async (t) => {
  const sandbox = await startSandbox(t)
  t.alike(Object.keys(sandbox.chains), ['ethereum', 'polygon', 'arbitrum', 'base', 'plasma', 'stable'])
  t.is(sandbox.chains.ethereum.tokens.USDT, KNOWN_CHAINS[0].tokens[0].address)
  t.is(readFileSync(join(sandbox.home, 'policy.yaml'), 'utf8'), TEMPLATES.everyday)
  t.is((await callTool(sandbox, 'wallet_address', { chain: 'polygon' })).address, sandbox.address)

  const { balances, errors } = await callTool(sandbox, 'wallet_balance_all')
  t.alike(errors, [])
  t.is(balances.length, 18)
  for (const { chain, symbol, balance } of balances) {
    t.is(balance, symbol in sandbox.chains[chain].tokens ? '100000' : '100', `${symbol} on ${chain}`)
  }

  t.is(await sandbox.stop(), 0)
  for (const url of [sandbox.url, ...Object.values(sandbox.chains).map(({ rpc }) => rpc)]) {
    await eventually(async () => !(await answers(url)))
  }
  t.absent(existsSync(sandbox.home))
})

test('a sandbox pays on each chain under the given policy, and outlives a restart of the daemon', async (t) => {
  const home = findHome(join(folder(t), 'home'))
  const policy = fileWith(
    t,
    `\ufeff${policyWith([...ROOMY, 'type: max_per_day, symbol: USDC, amount: 10']).replaceAll('\n', '\r\n')}`,
  )
  const sandbox = await startSandbox(t, ['--home', home.dir, '--policy', policy])
  await stopDaemon(home)
  await unlock(home, await ownerKeys(home, sandbox.passphrase))

  for (const [index, chain] of Object.keys(sandbox.chains).entries()) {
    const [symbol] = Object.keys(sandbox.chains[chain].tokens)
    const payment = { amount: `${index + 1}`, symbol, chain, to: recipient(0) }
    const { id } = await callTool(sandbox, 'propose_payment', { ...payment, reason: 'A test', confidence: 1 })
    t.is((await callTool(sandbox, 'proposal_status', { id, waitSeconds: 30 })).status, 'confirmed', chain)
  }

  t.is(await sandbox.stop('SIGINT'), 0)
  t.absent(await statusOf(home.dir), 'the restarted daemon is stopped too')
  t.ok(existsSync(home.vault), 'a home that was given is kept')
})

test("a sandbox's wallet refuses any node beyond loopback", async (t) => {
  const sandbox = await startSandbox(t)
  const home = findHome(sandbox.home)
  t.ok((await statusOf(home.dir)).sandbox)
  t.is((await statusOf(home.dir)).mode, 'enforce', 'its gate enforces, as in a new home')
  const config = JSON.parse(readFileSync(home.config, 'utf8'))
  config.chains.ethereum.rpc = ['https://node.invalid']
  writeFileSync(home.config, JSON.stringify(config))
  const keys = await ownerKeys(home, sandbox.passphrase)
  const sealing = async (owner) => seal(owner, await readDraft(home), readSealed(home))
  await t.exception(asOwner(home, keys, sealing), /sandbox/)
})

test('a sandbox never takes over a home that is in use', async (t) => {
  const home = join(fileWith(t, 'mine'), '..')
  for (const [args, env] of [[['--home', home]], [[], { ...process.env, PURSER_HOME: home }]]) {
    const { code, json } = await purser(['sandbox', '--json', '--port', '0', ...args], { env })
    t.alike([code, json.error.code], [1, 'home_not_empty'])
  }
  t.alike(readdirSync(home), ['policy.yaml'])
})

test('a bad policy or port is refused with its cause, and the home stays empty', async (t) => {
  const home = folder(t)
  const taken = createServer().listen(0, '127.0.0.1')
  t.teardown(() => taken.close())
  await once(taken, 'listening')
  for (const [args, exitCode, cause] of [
    [['--policy', fileWith(t, policyWith(['type: max_per_dya, symbol: USDT, amount: 1']))], 3, /line 2/],
    [['--policy', join(home, 'absent.yaml')], 3, /absent\.yaml/],
    [['--policy', home], 3, /no policy file/],
    [['--port', '70000'], 2, /not a port/],
    [['--port', `${taken.address().port}`], 1, /in use/],
  ]) {
    const { code, json } = await purser(['sandbox', '--json', '--home', home, ...args])
    t.is(code, exitCode)
    t.ok(cause.test(json.error.message), json.error.message)
    t.alike(readdirSync(home), [])
  }
})
