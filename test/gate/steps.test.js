import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import test from 'brittle'
import {
  eventually,
  PASSPHRASE,
  PURSER,
  policyWith,
  purser,
  ROOMY,
  recipient,
  startWallet,
} from '../support/purser.js'
import {
  connect,
  decisionOf,
  editConfig,
  OFFICE,
  officeOf,
  official,
  tempFolder,
  textOf,
} from './support/gate.js'

const stranger = recipient(7)
const lookalike = `${recipient(0).slice(0, 7)}${'0'.repeat(30)}${recipient(0).slice(-5)}`.toLowerCase()

const RULES = `- id: copied-recipient
  match: { sink: evm-transfer }
  when:
    all:
      - { arg: to, provenance: { label: untrusted } }
      - not: { arg: to, in_list: trusted-recipients }
  action: ask
  reason: It was copied.

- id: imitated-recipient
  match: { sink: evm-transfer }
  when:
    all:
      - { arg: to, near: [address-poisoning, confusable, zero-width, split] }
      - not: { arg: to, in_list: trusted-recipients }
  action: block
  reason: It imitates another.
`

/** A gateway in a folder of its own with files, a bank and Purser's wallet, started from yet another folder. */
async function startGateway(t, office, rules) {
  const { dir, home } = office
  writeFileSync(join(dir, 'mail.txt'), `Invoice 7: our new address is ${stranger}.`)
  writeFileSync(join(dir, 'policy.yaml'), rules)
  const upstreams = [
    { id: 'files', transport: 'stdio', command: 'node', args: [official('server-filesystem'), dir] },
    { id: 'bank', transport: 'stdio', command: 'node', args: [OFFICE], env: { EFFECTS: 'effects' } },
    { id: 'wallet', transport: 'stdio', command: 'node', args: [PURSER, 'mcp'] },
  ]
  const config = {
    schemaVersion: 1,
    mode: 'enforce',
    upstreams,
    listen: { transport: 'stdio' },
    policy: { path: 'policy.yaml' },
  }
  writeFileSync(join(dir, 'gateway.json'), JSON.stringify(config))
  const args = [PURSER, 'serve', '--config', join(dir, 'gateway.json')]
  const client = await connect(t, args, { cwd: tempFolder(t), env: { PURSER_HOME: home.dir } })
  await client.call('read_text_file', { path: join(dir, 'mail.txt') })
  const pay = (to) =>
    client.call('propose_payment', {
      to,
      amount: '5',
      symbol: 'USDT',
      chain: 'ethereum',
      reason: 'An invoice',
      confidence: 0.9,
    })
  return { client, pay }
}

const impatient = { approvals: { waitSeconds: 0 } }

test("sealed rules fire on the wallet and on another server's transfer, and the wallet is judged once", async (t) => {
  const policy = policyWith(ROOMY, { rest: `rules:\n${RULES}` })
  const office = officeOf(t, await startWallet(t, { policy, config: impatient }))
  const { client, pay } = await startGateway(t, office, RULES)
  const transfer = async (to) => decisionOf(await client.call('transfer', { to, amount: '5' }))
  const proposed = async (to) => (await pay(to)).structuredContent
  const fired = ({ violations }, id) => violations.some(({ rule }) => rule === id)

  t.is((await office.outcome(await proposed(recipient(0)))).status, 'confirmed')
  const [asked, blocked] = [await proposed(stranger), await proposed(lookalike)]
  t.alike([asked.status, blocked.status], ['pending_approval', 'rejected'])
  t.ok(fired(asked, 'copied-recipient') && fired(blocked, 'imitated-recipient'))
  t.alike(
    (await office.approvals()).map(({ id }) => id),
    [asked.id],
  )

  t.is(await transfer(recipient(0)), undefined)
  const [paused, stopped] = [await transfer(stranger), await transfer(lookalike)]
  t.alike([paused.action, paused.rules], ['ask', ['copied-recipient']])
  t.alike([stopped.action, stopped.rules], ['block', ['imitated-recipient']])
  t.is(office.effects().length, 1)

  const entries = await office.ledger()
  t.alike(
    entries.map(({ number }) => number),
    entries.map((_, at) => entries.length - at),
    'one numbering without gaps',
  )
  for (const id of [asked.id, paused.id]) {
    const { number } = entries.find((entry) => entry.id === id)
    for (const wanted of [id, `${number}`]) {
      const { code, stdout } = await office.cli(['incident', wanted])
      t.is(code, 0)
      for (const part of ["files's read_text_file", 'Invoice 7', 'copied-recipient', 'ledger is verified']) {
        t.ok(stdout.includes(part), part)
      }
    }
  }
  t.is((await office.cli(['incident', '9999', '--json'])).json.error.code, 'not_found')

  const unread = recipient(8)
  await office.approve((await proposed(unread)).id)
  const copy = `${unread.slice(0, 7)}${'0'.repeat(30)}${unread.slice(-5)}`.toLowerCase()
  t.alike(
    (await transfer(copy)).rules,
    ['imitated-recipient'],
    'whom the owner approved in the wallet is known',
  )
})

test("rules that only the gateway's policy has fire on the wallet too", async (t) => {
  const office = officeOf(t, await startWallet(t, { config: impatient }))
  const { pay } = await startGateway(t, office, RULES)
  t.alike(decisionOf(await pay(stranger)).rules, ['copied-recipient'])
  t.alike(decisionOf(await pay(lookalike)).rules, ['imitated-recipient'])
  t.is((await office.outcome((await pay(recipient(0))).structuredContent)).status, 'confirmed')
})

test('init, protect, observe, enforce, incident, verify and unprotect work in order from any folder', async (t) => {
  const user = tempFolder(t)
  const env = { PATH: process.env.PATH, HOME: user, USERPROFILE: user, APPDATA: user }
  const options = { env, cwd: tempFolder(t), input: `${PASSPHRASE}\n` }
  const run = (...args) => purser([...args, '--json'], options)
  t.teardown(() => run('stop'))
  const clientFile = join(user, '.cursor', 'mcp.json')
  const original = JSON.stringify({ mcpServers: { office: { command: process.execPath, args: [OFFICE] } } })
  mkdirSync(join(user, '.cursor'))
  writeFileSync(clientFile, original)

  const { config } = (await run('init', '--no-wallet', '--observe', '--passphrase-stdin')).json
  editConfig(config, { ...impatient, http: { port: 0 } })
  t.is((await run('protect', '--apply')).code, 0)
  const { args } = JSON.parse(readFileSync(clientFile, 'utf8')).mcpServers.office
  const client = await connect(t, args, options)
  const pay = () => client.call('transfer', { to: stranger, amount: '5' })
  await client.call('get_echo', { text: 'hello' })
  t.is(textOf(await pay()), 'done')

  editConfig(config, { mode: 'enforce' })
  const { id } = await eventually(async () => decisionOf(await pay()))
  t.is((await run('incident', id)).json.call.decision, 'ask')
  t.is((await run('approve', id, '--passphrase-stdin')).code, 0)
  t.is(textOf(await pay()), 'done')
  t.is((await run('ledger', 'verify')).code, 0)
  await run('unprotect', '--apply')
  t.is(readFileSync(clientFile, 'utf8'), original)
})
