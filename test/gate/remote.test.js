import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, statSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import test from 'brittle'
import { listenAt } from '../../app/daemon/web.ts'
import { eventually, PURSER, recipient } from '../support/purser.js'
import { decisionOf, startOffice, textOf, wrap } from './support/gate.js'
import { createOffice } from './support/office.js'
import { startRemote } from './support/remote.js'

for (const path of ['/mcp', '/sse']) {
  test(`a server at ${path} is reached with its headers, and judged`, async (t) => {
    const { home } = await startOffice(t)
    const remote = await startRemote(t, createOffice, { token: 'key' })
    const env = { URL: `${remote.origin}${path}`, AUTH: 'Bearer key' }
    const client = await wrap(t, home, ['--url-env', 'URL', '--header-env', 'Authorization=AUTH'], { env })
    t.is((await client.listTools()).nextCursor, 'rest')
    t.is(textOf(await client.call('get_echo', { text: 'far away' })), 'far away')
    t.is(decisionOf(await client.call('transfer', { to: recipient(7), amount: '1' })).action, 'ask')
  })

  test(`a server at ${path} that restarts gets a new session, and a write in flight is not repeated`, async (t) => {
    const { home } = await startOffice(t)
    const effects = []
    function onEffect({ args }) {
      effects.push(args.n)
      if (args.n === 2) return new Promise(() => {})
    }
    const remote = await startRemote(t, () => createOffice({ onEffect }))
    const client = await wrap(t, home, ['--server-url', `${remote.origin}${path}`])
    await client.call('note', { n: 1 })
    const inFlight = client.call('note', { n: 2 })
    await eventually(() => effects.length === 2)
    remote.restart()
    await t.exception(inFlight, /did not answer/)
    t.is(textOf(await client.call('note', { n: 3 })), 'done')
    t.alike(effects, [1, 2, 3])
  })
}

test('a long number in a result keeps its digits, as JSON and in a stream', async (t) => {
  const { home } = await startOffice(t)
  const results = {
    initialize:
      '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}',
    'tools/list': '{"tools":[{"name":"get_id","inputSchema":{"type":"object"}}]}',
    'tools/call': '{"content":[],"structuredContent":{"id":1000000000000000001}}',
  }
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end()
    const { id, method, params } = await json(request)
    if (id === undefined) return response.writeHead(202).end()
    const answer = `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${results[method]}}`
    const streams = params?.arguments?.streams
    response.writeHead(200, { 'content-type': streams ? 'text/event-stream' : 'application/json' })
    response.end(streams ? `data: ${answer}\n\n` : answer.replaceAll(',', ',\n'))
  })
  const url = `http://127.0.0.1:${await listenAt(server, 0)}/mcp`
  t.teardown(() => server.close())
  const gate = spawn(process.execPath, [PURSER, 'wrap', '--home', home.dir, '--server-url', url])
  t.teardown(() => gate.kill() && once(gate, 'exit'), { order: -1 })
  const lines = createInterface(gate.stdout)
  async function ask(id, method, params) {
    gate.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`)
    return (await once(lines, 'line'))[0]
  }

  const clientInfo = { name: 'tester', version: '1' }
  await ask(1, 'initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo })
  for (const streams of [false, true]) {
    const answer = await ask(2 + streams, 'tools/call', { name: 'get_id', arguments: { streams } })
    t.ok(answer.includes('"id":1000000000000000001'), answer)
  }
})

test('calls that a server turns away for a forgotten session each run once in a new one', async (t) => {
  const { home } = await startOffice(t)
  const effects = []
  const remote = await startRemote(t, () => createOffice({ onEffect: ({ args }) => effects.push(args.n) }))
  const client = await wrap(t, home, ['--server-url', `${remote.origin}/mcp`])
  await client.ping()
  remote.forget()
  await Promise.all([1, 2, 3].map((n) => client.call('note', { n })))
  t.alike(effects.sort(), [1, 2, 3])
})

async function startWithOAuth(t, path) {
  const { home, dir } = await startOffice(t)
  const remote = await startRemote(t, createOffice, { token: 'not yet granted' })
  const BROWSER = join(dir, 'browser')
  writeFileSync(BROWSER, `#!/bin/sh\nexec "${process.execPath}" -e 'fetch(process.argv[1])' "$1"\n`, {
    mode: 0o755,
  })
  const open = () => wrap(t, home, ['--server-url', `${remote.origin}${path}`], { env: { BROWSER } })
  return { home, remote, open }
}

for (const path of ['/mcp', '/sse']) {
  test(`OAuth at ${path}: the owner signs in once, and tokens are kept and refreshed`, {
    skip: process.platform === 'win32',
  }, async (t) => {
    const { home, remote, open } = await startWithOAuth(t, path)
    t.is(textOf(await (await open()).call('get_echo', { text: 'in' })), 'in')
    const client = await open()
    // The handshake goes on after `initialize`, and a request of its own could ask for a second refresh.
    await client.ping()
    remote.token = 'expired'
    t.is(textOf(await client.call('get_echo', { text: 'still in' })), 'still in')
    t.alike(remote.grants, ['authorization_code', 'refresh_token'])
    const [file] = readdirSync(join(home.dir, 'oauth'))
    t.is(statSync(join(home.dir, 'oauth', file)).mode & 0o777, 0o600)
  })
}

for (const [what, isLate] of [
  ['a refusal that comes', ({ method, url }) => method === 'POST' && url === '/mcp'],
  ['a refresh that begins', ({ url }) => url.startsWith('/.well-known/')],
]) {
  test(`OAuth: ${what} after another call's refresh uses that one's token`, {
    skip: process.platform === 'win32',
  }, async (t) => {
    const { remote, open } = await startWithOAuth(t, '/mcp')
    const client = await open()
    await client.ping()
    let release
    remote.delay = (request) => !release && isLate(request) && new Promise((resolve) => (release = resolve))
    remote.token = 'expired'
    const late = client.call('get_echo', { text: 'late' })
    await eventually(() => release)
    t.is(textOf(await client.call('get_echo', { text: 'early' })), 'early')
    release()
    t.is(textOf(await late), 'late')
    t.alike(remote.grants, ['authorization_code', 'refresh_token'])
  })
}
