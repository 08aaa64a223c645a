import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import { startChain } from '../../support/chain.js'
import { createHome, emptyHome, eventually, PASSPHRASE, PURSER, purser } from '../../support/purser.js'

const SLOW = { timeout: 120_000 }
// BIP-39's first test vector, and its address at m/44'/60'/0'/0/0.
const PHRASE = `${'abandon '.repeat(11)}about`
const ADDRESS = '0x9858EfFD232B4033E47d90003D41EC34EcaEda94'
const POLICY = 'schema: purser/policy@1\n'

function cliIn(home) {
  const env = { HOME: home.dir, PURSER_HOME: home.dir }
  return (args, ...lines) => {
    const secrets = lines.length > 0 ? ['--passphrase-stdin'] : []
    return purser([...args, ...secrets, '--json'], { env, cwd: home.dir, input: lines.join('\n') })
  }
}

test('without a terminal init never prints the phrase, and it never overwrites a wallet', SLOW, async (t) => {
  const home = emptyHome(t)
  const cli = cliIn(home)
  const made = await purser(['init', '--home', home.dir, '--passphrase-stdin'], { input: PASSPHRASE })
  t.is(made.code, 0)
  for (const text of [home.config, home.policy, 'purser wallet export'])
    t.ok(made.stdout.includes(text), text)

  const words = (await cli(['wallet', 'export'], PASSPHRASE)).json.phrase.split(' ')
  t.is(words.length, 12)
  t.absent(new RegExp(words.slice(0, 3).join('\\W+\\d*\\W*')).test(made.stdout + made.stderr))

  const vault = readFileSync(home.vault, 'utf8')
  const again = await cli(['init'], 'another long passphrase')
  t.alike([again.code, again.json.error.code], [1, 'wallet_exists'])
  t.is(readFileSync(home.vault, 'utf8'), vault)
})

test('a passphrase and a phrase are read as Windows saves them and as people paste them', SLOW, async (t) => {
  const cli = cliIn(emptyHome(t, { chains: [await startChain(t)] }))
  const pasted = PHRASE.split(' ').map((word, at) => `${at + 1}. ${word.toUpperCase()} \r`)
  t.is((await cli(['init', '--import'], `\uFEFF${PASSPHRASE}\r`, ...pasted)).json.address, ADDRESS)
  t.is((await cli(['wallet', 'export'], PASSPHRASE)).json.phrase, PHRASE)
})

test('init refuses a short passphrase or a wrong phrase by its cause, and makes nothing', SLOW, async (t) => {
  const home = emptyHome(t)
  const cli = cliIn(home)
  t.is((await cli(['init'], 'too short')).json.error.code, 'weak_passphrase')
  t.ok((await cli(['init', '--import'], PASSPHRASE)).json.error.message.includes('Line 2'))
  const { json } = await cli(['init', '--import'], PASSPHRASE, PHRASE.replace('about', 'abuot'))
  t.ok(json.error.message.includes('Word 12'))
  t.absent(existsSync(home.vault) || existsSync(home.policy))
})

test('init says how the files that it found differ from the template', SLOW, async (t) => {
  const home = emptyHome(t)
  writeFileSync(home.policy, `${POLICY}lists: { trusted-recipients: [${ADDRESS}] }`)
  const { stdout } = await purser(['init', '--home', home.dir, '--passphrase-stdin'], { input: PASSPHRASE })
  t.ok(new RegExp(`looser.*${ADDRESS}`).test(stdout))
})

test('a home made without a wallet gets one later', SLOW, async (t) => {
  const cli = cliIn(emptyHome(t, { chains: [await startChain(t)] }))
  t.is((await cli(['init', '--no-wallet'], PASSPHRASE)).json.address, undefined)
  t.is((await cli(['wallet', 'export'], PASSPHRASE)).json.error.code, 'no_wallet')
  t.is((await cli(['wallet', 'create', '--import'], PASSPHRASE, PHRASE)).code, 0)
  t.is((await cli(['unlock'], PASSPHRASE)).json.address, ADDRESS)
  t.is((await cli(['wallet', 'create'], PASSPHRASE)).json.error.code, 'wallet_exists')
})

test('a changed or recovered passphrase replaces the old one and opens the same wallet', SLOW, async (t) => {
  const { home, phrase, address } = await createHome(t, { chains: [await startChain(t)], policy: POLICY })
  const cli = cliIn(home)
  t.is((await cli(['wallet', 'passphrase'], PASSPHRASE, 'the second passphrase')).json.locked, true)
  t.is((await cli(['unlock'], PASSPHRASE)).json.error.code, 'wrong_passphrase')
  const { locksAt } = (await cli(['unlock', '--for', '1h30m'], 'the second passphrase')).json
  t.ok(Math.abs(locksAt - Date.now() - 90 * 60_000) < 60_000)

  t.is((await cli(['wallet', 'recover'], 'the third passphrase', PHRASE)).json.error.code, 'wrong_phrase')
  const recovered = (await cli(['wallet', 'recover'], 'the third passphrase', phrase)).json
  t.alike([recovered.locked, recovered.address], [false, address])
  t.ok(Math.abs(recovered.locksAt - locksAt) < 60_000, 'for the time that was left')
})

test('status follows start, unlock, freeze, lock and stop', SLOW, async (t) => {
  const { home } = await createHome(t, { policy: POLICY })
  const cli = cliIn(home)
  async function after(args, ...lines) {
    t.is((await cli(args, ...lines)).code, 0, args.join(' '))
    const { running, locked, frozen } = (await cli(['status'])).json
    return { running, locked, frozen }
  }
  t.alike(await after(['policy', 'history']), { running: false, locked: true, frozen: false })
  t.alike(await after(['start']), { running: true, locked: true, frozen: false })
  t.alike(await after(['start'], PASSPHRASE), { running: true, locked: false, frozen: false })

  const { url, socket, pids, mode, unappliedDraft, clients } = (await cli(['status'])).json
  t.alike([socket, mode, unappliedDraft, clients], [home.socket, 'observe', false, []])
  t.ok(url.startsWith('http://127.0.0.1:') && pids.daemon > 0 && pids.wallet > 0)

  t.alike(await after(['freeze']), { running: true, locked: false, frozen: true })
  t.alike(await after(['lock']), { running: true, locked: true, frozen: true })
  t.alike(await after(['stop']), { running: false, locked: true, frozen: true })
  t.alike(await after(['unfreeze'], PASSPHRASE), { running: false, locked: true, frozen: false })
})

test(
  'start --foreground needs no end to its input, and SIGTERM stops the daemon with it',
  SLOW,
  async (t) => {
    const { home } = await createHome(t, { policy: POLICY })
    const args = [PURSER, 'start', '--foreground', '--passphrase-stdin', '--json', '--home', home.dir]
    const child = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'ignore'] })
    child.stdin.write(`${PASSPHRASE}\n`)
    t.is(JSON.parse(await once(child.stdout, 'data')).locked, false)
    child.kill('SIGTERM')
    t.alike(await once(child, 'exit'), [0, null])
    t.ok(await eventually(async () => !(await cliIn(home)(['status'])).json.running))
  },
)

test('a rotated token replaces the old one at once, and only for the owner', SLOW, async (t) => {
  const { home, status } = await createHome(t, { policy: POLICY })
  const cli = cliIn(home)
  const { url } = await status()
  const answerTo = async (token) =>
    (await fetch(`${url}/api/agent_state`, { headers: { authorization: `Bearer ${token}` } })).status
  const old = (await cli(['token'])).json.token
  t.is((await cli(['token', '--rotate'], 'not the passphrase')).code, 1)
  t.is(await answerTo(old), 200)
  const fresh = (await cli(['token', '--rotate'], PASSPHRASE)).json.token
  t.alike([await answerTo(old), await answerTo(fresh)], [401, 200])
})

test('mistakes get their exit code, and under --json an error with a hint', SLOW, async (t) => {
  const { home } = await createHome(t, { policy: POLICY })
  const cli = cliIn(home)
  async function fails(args, exit, code) {
    const { code: exitCode, json } = await cli(args)
    t.alike([exitCode, json.error.code, json.error.hint !== ''], [exit, code, true], args.join(' '))
  }
  for (const args of [
    ['aprove'],
    ['pay', '1'],
    ['policy'],
    ['ledger', '--limit', '0'],
    ['unlock', '--for', '8'],
  ])
    await fails(args, 2, 'usage')
  await fails(['unlock'], 2, 'usage')
  await fails(['balance'], 1, 'locked')
  for (const name of ['lock', 'freeze', 'ledger', 'token'])
    await fails([name, '--home', join(home.dir, 'mistyped')], 1, 'not_initialized')
  writeFileSync(home.policy, `${POLICY}limits: [{ type: max_per_dya }]`)
  await fails(['policy', 'apply'], 3, 'invalid_policy')
  writeFileSync(home.config, '{ "mode": ')
  await fails(['start'], 3, 'invalid_config')
})

test('every command has help', SLOW, async (t) => {
  const names = [...(await purser([])).stdout.matchAll(/^ {2}([a-z][a-z-]+) {2}/gm)].map(([, name]) => name)
  t.ok(names.length > 25)
  for (const name of names)
    t.ok((await purser(['help', name])).stdout.startsWith(`Usage: purser ${name}`), name)
})
