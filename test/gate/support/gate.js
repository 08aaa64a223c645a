import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { createHome, eventually, PURSER } from '../../support/purser.js'

export const OFFICE = join(import.meta.dirname, 'office.js')
export const CONFORMANT = join(import.meta.dirname, 'conformant.js')

export const official = (name) =>
  join(process.cwd(), 'node_modules/@modelcontextprotocol', name, 'dist/index.js')
export const decisionOf = (result) => result._meta?.['purser/decision']
export const textOf = (result) => result.content[0].text

export function tempFolder(t) {
  const dir = mkdtempSync(join(tmpdir(), 'purser-gate-'))
  t.teardown(() => rmSync(dir, { recursive: true, force: true }), { order: 1 })
  return dir
}

/** The official client on a Node program. It is closed before any home is, so that it starts no daemon again. */
export async function connect(t, args, { capabilities, prepare, ...options } = {}) {
  const client = new Client({ name: 'tester', version: '1' }, { capabilities })
  prepare?.(client)
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    stderr: 'ignore',
    ...options,
  })
  t.teardown(() => client.close(), { order: -1 })
  await client.connect(transport)
  return Object.assign(client, {
    call: (name, values = {}, more) => client.callTool({ name, arguments: values }, undefined, more),
  })
}

export const wrap = (t, home, args, options) =>
  connect(t, [PURSER, 'wrap', '--home', home.dir, ...args], options)

export function serveArgs({ home, dir }, config) {
  const file = join(dir, 'gateway.json')
  writeFileSync(file, JSON.stringify(config))
  return [PURSER, 'serve', '--home', home.dir, '--config', file, '--json']
}

/** Most tests' clients send no token. */
export async function serveHttp(t, office, upstreams, settings = { requireToken: false }) {
  const args = serveArgs(office, { upstreams, listen: { transport: 'http', port: 0, ...settings } })
  const gate = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] })
  t.teardown(() => gate.kill() && once(gate, 'exit'), { order: -1 })
  return JSON.parse((await once(gate.stdout, 'data'))[0]).url
}

export function editConfig(file, change) {
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), ...change }))
}

/** What a test needs to put the office server behind gates of this home. */
export function officeOf(t, owner) {
  const dir = tempFolder(t)
  const EFFECTS = join(dir, 'effects')
  const request = async (method, params = {}) => (await owner.daemon()).link.request(method, params)
  return {
    ...owner,
    dir,
    request,
    async stop() {
      const { link } = await owner.daemon()
      await owner.stop()
      await link.closed
    },
    open: ({ name = 'office', env, args = [] } = {}) =>
      wrap(t, owner.home, ['--name', name, ...args, '--', process.execPath, OFFICE], {
        env: { EFFECTS, ...env },
      }),
    effects: () =>
      existsSync(EFFECTS) ? readFileSync(EFFECTS, 'utf8').trim().split('\n').map(JSON.parse) : [],
    /** Has a client read an email with this text. */
    read(client, text) {
      writeFileSync(join(dir, 'mail.txt'), text)
      return client.call('read_file', { path: join(dir, 'mail.txt') })
    },
    ledger: async () => (await request('purser/ledger', { limit: 1000 })).entries,
    card: () => eventually(async () => (await owner.approvals())[0]),
  }
}

/** A locked home with no wallet and the everyday policy, in enforce mode. */
export async function startOffice(t, { config, ...setup } = {}) {
  const settings = { mode: 'enforce', approvals: { waitSeconds: 0 }, ...config }
  return officeOf(t, await createHome(t, { wallet: false, config: settings, ...setup }))
}

/** A server whose tools and instructions `say` sets. `args` start it with Node. */
export function catalogIn({ dir }, pages) {
  const file = join(dir, 'catalog.json')
  const say = (now, instructions) => writeFileSync(file, JSON.stringify({ pages: now, instructions }))
  say(pages)
  return { say, args: [join(import.meta.dirname, 'catalog.js'), file] }
}
