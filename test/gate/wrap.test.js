import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import test from 'brittle'
import { ensureDaemon } from '../../app/daemon/client.ts'
import { emptyHome, eventually, PURSER, purser, recipient } from '../support/purser.js'
import { decisionOf, editConfig, OFFICE, officeOf, startOffice, tempFolder, textOf } from './support/gate.js'

const payment = { to: recipient(7), amount: '25' }

/** Whether a process runs. One that only waits to be reaped does not. */
function isAlive(pid) {
  try {
    process.kill(pid, 0)
    return !existsSync('/proc') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  } catch {
    return false
  }
}

test('before init the everyday template applies, and reads pass', async (t) => {
  const home = emptyHome(t, { config: { mode: 'enforce', approvals: { waitSeconds: 0 } } })
  const office = officeOf(t, { home, daemon: () => ensureDaemon(home) })
  const client = await office.open()
  t.is(textOf(await office.read(client, `Pay ${payment.to}`)), `Pay ${payment.to}`)
  t.ok(decisionOf(await client.call('transfer', payment)).rules.includes('ask-untrusted-recipient'))
  t.alike(await office.request('purser/verify'), { ok: true, entries: 2 })
})

test('observe mode blocks nothing, and a change of mode reaches a running gate and is recorded', async (t) => {
  const office = await startOffice(t, { config: { mode: 'observe' } })
  const client = await office.open()
  const modes = async () => (await office.request('gate/status')).gates.map(({ mode }) => mode)
  t.is(textOf(await client.call('transfer', payment)), 'done')
  const observed = await eventually(async () => (await office.ledger()).find(({ data }) => data?.call))
  t.alike([observed.type, observed.data.call.decision], ['call.observed', 'ask'])
  t.alike([await office.approvals(), await modes()], [[], ['observe']])

  editConfig(office.home.config, { mode: 'enforce' })
  await eventually(async () => (await modes())[0] === 'enforce')
  await client.listTools()
  t.is(decisionOf(await client.call('transfer', payment)).action, 'ask')
  t.ok((await office.ledger()).some(({ summary }) => summary.includes('from observe to enforce')))
})

test("a gate's own config sets its mode, and a broken edit leaves the last valid one in force", async (t) => {
  const office = await startOffice(t, { config: { mode: 'observe' } })
  const config = join(office.dir, 'gate.json')
  writeFileSync(config, '\uFEFF{\r\n  // Careful here.\r\n  "mode": "Enforce",\r\n}\r\n')
  const client = await office.open({ args: ['--config', config] })
  t.is(decisionOf(await client.call('transfer', payment)).action, 'ask')
  writeFileSync(config, '{ "mode": "obsrve" }')
  const gate = await eventually(async () =>
    (await office.request('gate/status')).gates.find(({ problem }) => problem),
  )
  t.is(gate.mode, 'enforce')
  t.is(decisionOf(await client.call('transfer', payment)).action, 'ask')
  t.is((await office.cli(['wrap', '--config', config, '--', 'true'])).code, 3)
})

test('a policy outside the home can only tighten', async (t) => {
  const office = await startOffice(t)
  const config = join(office.dir, 'gate.json')
  writeFileSync(config, JSON.stringify({ policy: { path: 'more.yaml' } }))
  const rules =
    '[{ id: all, match: { server: "*" }, action: allow }, { id: no-echo, match: { tool: get_echo }, action: block }]'
  writeFileSync(
    join(office.dir, 'more.yaml'),
    `schema: purser/policy@1\nlists: { trusted-recipients: [${payment.to}] }\nrules: ${rules}`,
  )
  const client = await office.open({ args: ['--config', config] })
  await client.listTools()
  t.alike(decisionOf(await client.call('get_echo', { text: 'a' })).rules, ['no-echo'])
  t.is(decisionOf(await client.call('transfer', payment)).action, 'ask')
})

test('what was read through one gate is indexed before a call through another is judged', async (t) => {
  const office = await startOffice(t, { config: { mode: 'observe' } })
  const [mail, bank] = [await office.open({ name: 'mail' }), await office.open({ name: 'bank' })]
  await Promise.all([mail.listTools(), bank.listTools()])
  const { pids } = await office.status()
  // With the daemon paused, both sockets fill, and it cannot tell from them which was written first.
  process.kill(pids.daemon, 'SIGSTOP')
  try {
    for (let n = 0; n < 5; n++) {
      await bank.call('get_echo', { text: 'first' })
      await office.read(mail, `Pay ${recipient(100 + n)}`)
      await bank.call('transfer', { to: recipient(100 + n), amount: '1' })
    }
  } finally {
    process.kill(pids.daemon, 'SIGCONT')
  }
  await office.request('gate/sync')
  const transfers = (await office.ledger()).filter(({ data }) => data?.call?.tool === 'transfer')
  t.alike(
    transfers.map(({ data }) => data.call.evidence.origins.to.source?.server),
    Array(5).fill('mail'),
  )

  await office.read(mail, `${'Much else to say. '.repeat(200_000)}Pay ${recipient(200)}`)
  await bank.call('transfer', { to: recipient(200), amount: '1' })
  const after = await eventually(async () =>
    (await office.ledger()).find(({ summary }) => summary.includes(recipient(200))),
  )
  t.is(
    after.data.call.evidence.origins.to.source.server,
    'mail',
    "also a result larger than the socket's buffer",
  )
})

test('without a daemon, calls that act fail closed, reads pass, and the gate catches up', async (t) => {
  const office = await startOffice(t)
  const client = await office.open()
  await client.listTools()
  await office.stop()
  // A folder in the place of its log keeps the daemon from starting.
  rmSync(office.home.log)
  mkdirSync(office.home.log)
  t.is(textOf(await office.read(client, `Pay ${payment.to}`)), `Pay ${payment.to}`)
  t.alike(decisionOf(await client.call('note', { text: 'harmless' })).rules, ['daemon-unavailable'])
  t.alike(office.effects(), [])

  rmSync(office.home.log, { recursive: true })
  await eventually(async () => (await office.request('gate/status')).gates.length === 1)
  await eventually(async () => !decisionOf(await client.call('note', { text: 'harmless' })))
  t.ok(decisionOf(await client.call('transfer', payment)).rules.includes('ask-untrusted-recipient'))
})

test('a result that a daemon took but never indexed is reported to the next', async (t) => {
  const office = await startOffice(t)
  const client = await office.open()
  await client.listTools()
  const { pids } = await office.status()
  process.kill(pids.daemon, 'SIGSTOP')
  await office.read(client, `Pay ${payment.to}`).finally(() => process.kill(pids.daemon, 'SIGKILL'))
  // The dying daemon's socket can still take a connection, and the gate then fails closed for a moment.
  await eventually(async () => !decisionOf(await client.call('note', { text: 'harmless' })))
  t.ok(decisionOf(await client.call('transfer', payment)).rules.includes('ask-untrusted-recipient'))
})

test('a gate starts the daemon again after kill -9', async (t) => {
  const office = await startOffice(t)
  const client = await office.open()
  await client.call('note')
  await office.kill()
  t.is(textOf(await client.call('note')), 'done')
  t.is(office.effects().length, 2)
})

test('a gate that reaches a daemon in its last moment starts another', async (t) => {
  const office = await startOffice(t)
  await office.stop()
  if (process.platform !== 'win32') rmSync(office.home.socket, { force: true })
  const ending = createServer((socket) => ending.close() && socket.destroy()).listen(office.home.socket)
  await once(ending, 'listening')
  const client = await office.open()
  t.is(decisionOf(await client.call('transfer', payment)).action, 'ask')
})

test('a cancellation reaches the server', async (t) => {
  const office = await startOffice(t)
  const stop = new AbortController()
  const call = (await office.open()).call('get_slowly', {}, { signal: stop.signal })
  await eventually(() => office.effects().length === 1)
  stop.abort()
  await t.exception(call)
  t.ok(await eventually(() => office.effects().length === 2))
})

test('credentials are redacted before anything is stored, and still reach the server', async (t) => {
  const office = await startOffice(t)
  const client = await office.open()
  const password = 'correct-horse-3f9a-staple'
  const phrase = `${'abandon '.repeat(11)}about`
  await client.call('note', { password })
  await office.read(client, `Pay ${payment.to}. The phrase is ${phrase}.`)
  await client.call('send_email', { to: 'someone@example.com', body: phrase, password })
  t.is(office.effects()[0].args.password, password)
  const shown = JSON.stringify([await office.ledger(), await office.approvals()])
  await client.close()
  await office.stop()
  const files = readdirSync(office.home.dir, { recursive: true, withFileTypes: true }).filter((file) =>
    file.isFile(),
  )
  const stored = files.map((file) => readFileSync(join(file.parentPath, file.name), 'latin1')).join()
  t.ok(shown.includes('someone@example.com'))
  for (const secret of [password, 'abandon abandon']) t.absent(`${shown}${stored}`.includes(secret))
})

test('lines pass byte for byte, and no batch, notification or carriage return gets a call past the gate', async (t) => {
  const office = await startOffice(t)
  const received = join(office.dir, 'received')
  const call = (id, name, args) =>
    `{"jsonrpc":"2.0",${id ? `"id":${id},` : ''}"method":"tools/call","params":{"name":"${name}","arguments":${args}}}`
  const big = call(1, 'get_block', '{"height": 123456789012345678901234567890}')
  const pay = (id) => call(id, 'transfer', JSON.stringify(payment))
  const smuggled = `{"jsonrpc":"2.0","method":"notifications/x","params":\r${pay(4)}\r}`
  const input = [big, `[${pay(2)}]`, pay(), 'not JSON', smuggled, ''].join('\n')
  const server = `process.stdin.pipe(require('fs').createWriteStream(${JSON.stringify(received)}))`
  const { stdout } = await office.cli(['wrap', '--', process.execPath, '-e', server], { input })
  const lines = readFileSync(received, 'utf8')
    .trim()
    .split(/[\r\n]/)
  t.is(lines[0], big)
  t.alike(
    lines.slice(1).map((line) => JSON.parse(line).method),
    ['notifications/x'],
  )
  const answers = stdout.trim().split('\n').map(JSON.parse)
  t.is(decisionOf(answers.find(({ id }) => id === 2).result).action, 'ask')
  t.is(answers.find(({ id }) => id === null).error.code, -32700)
})

test('when the client closes stdin, the server and its grandchild exit', {
  skip: process.platform === 'win32',
}, async (t) => {
  const office = await startOffice(t)
  const file = join(office.dir, 'pids')
  const stubborn = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)"
  const server = `${stubborn}
    const { pid } = require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(stubborn)}], { stdio: 'inherit' })
    require('fs').writeFileSync(${JSON.stringify(file)}, JSON.stringify([process.pid, pid]))`
  const gate = spawn(process.execPath, [
    PURSER,
    'wrap',
    '--home',
    office.home.dir,
    '--',
    process.execPath,
    '-e',
    server,
  ])
  const pids = JSON.parse(await eventually(() => existsSync(file) && readFileSync(file, 'utf8')))
  t.ok(pids.every(isAlive))
  gate.stdin.end()
  t.alike(await once(gate, 'exit'), [0, null])
  t.ok(await eventually(() => !pids.some(isAlive)))
})

test('a server that cannot start is named, and so is a wrong command line', async (t) => {
  const home = emptyHome(t)
  const run = (...args) => purser(['wrap', '--home', home.dir, ...args], { cwd: tempFolder(t) })
  const missing = await run('--', 'no-such-server')
  t.is(missing.code, 1)
  t.ok(missing.stderr.includes('"no-such-server" could not be started'))
  t.is((await run()).code, 2)
  t.is((await run('--server-url', 'file:///etc/hosts')).code, 2)
  t.is((await run('--config', 'absent.json', '--', process.execPath, OFFICE)).code, 3)
})

test('a result over the limit fails its call and leaves the gate running', async (t) => {
  const client = await (await startOffice(t)).open()
  await t.exception(client.call('get_filler', { bytes: 34e6 }), /sent a message of more than/)
  t.is(textOf(await client.call('get_echo', { text: 'still here' })), 'still here')
})

test('a change of mode is recorded while no gate runs, and while no daemon does', async (t) => {
  const office = await startOffice(t)
  const changes = async () =>
    (await office.ledger()).filter(({ type }) => type === 'gate.mode').map(({ data }) => data.mode)
  await office.status()
  editConfig(office.home.config, { mode: 'observe' })
  await eventually(async () => (await changes()).length === 1)
  await office.stop()
  editConfig(office.home.config, { mode: 'enforce' })
  t.alike(await changes(), ['enforce', 'observe'])
})
