import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { request } from 'node:http'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import test from 'brittle'
import { overHttp } from '../support/mcp.js'
import { PURSER } from '../support/purser.js'
import { createConformant } from './support/conformant.js'
import {
  CONFORMANT,
  connect,
  OFFICE,
  official,
  serveArgs,
  serveHttp,
  startOffice,
  textOf,
} from './support/gate.js'
import { createOffice } from './support/office.js'
import { startRemote } from './support/remote.js'

const local = (id, file = OFFICE) => ({ id, command: process.execPath, args: [file], env: { NAME: id } })

test('two upstreams with the same long dotted tool name get distinct, stable, short, plain names', async (t) => {
  const office = await startOffice(t)
  async function namesBy(upstreams) {
    const client = await connect(t, serveArgs(office, { upstreams }))
    const { tools } = await client.listTools()
    t.is(new Set(tools.map(({ name }) => name)).size, 20)
    t.ok(tools.every(({ name }) => /^[\w-]{1,40}$/.test(name)))
    const long = tools.filter(({ description }) => description.startsWith('com.example'))
    return Object.fromEntries(
      await Promise.all(long.map(async ({ name }) => [textOf(await client.call(name)), name])),
    )
  }
  const upstreams = [local('accounts.europe.west'), local('accounts.europe.east')]
  const names = await namesBy(upstreams)
  t.alike(Object.keys(names), ['accounts.europe.west', 'accounts.europe.east'])
  t.alike(await namesBy(upstreams.toReversed()), names)
})

test('an upstream that cannot start leaves the others in service', async (t) => {
  const office = await startOffice(t)
  const client = await connect(
    t,
    serveArgs(office, { upstreams: [{ id: 'broken', command: 'no-such-server' }, local('office')] }),
  )
  t.is(textOf(await client.call('get_echo', { text: 'here' })), 'here')
  await t.exception(client.call('nothing'), /No server offers "nothing"/)
})

test('a mistake in the config is named', async (t) => {
  const office = await startOffice(t)
  for (const [config, cause] of [
    [{}, 'lists no'],
    [{ upstreams: [local('a'), local('a')] }, 'same id'],
    [{ upstreams: [{ id: 'a', comand: 'node' }] }, 'upstreams.0.comm'],
    [{ upstreams: [local('a')], listen: { transport: 'http', host: '0.0.0.0' } }, 'loopback only'],
    [{ upstreams: [local('a')], policy: { path: 'absent.yaml' } }, 'no policy at'],
  ]) {
    const { code, json } = await office.cli(serveArgs(office, config).slice(1))
    t.is(code, 3)
    t.ok(json.error.message.includes(cause), json.error.message)
  }
})

test('a request with a foreign Host or Origin gets 403', async (t) => {
  const url = await serveHttp(t, await startOffice(t), [local('office')])
  async function statusWith(headers) {
    const [response] = await once(
      request(url, { method: 'POST', headers, agent: false }).end('{}'),
      'response',
    )
    return response.resume().statusCode
  }
  for (const headers of [{ host: 'example.com' }, { origin: 'https://example.com' }, { origin: 'null' }]) {
    t.is(await statusWith(headers), 403)
  }
  t.not(await statusWith({ origin: new URL(url).origin }), 403)
})

test('the conformance scenarios that an upstream passes alone, it passes through serve', {
  timeout: 300_000,
}, async (t) => {
  const office = await startOffice(t, { config: { mode: 'observe' } })
  async function passed(url) {
    const shim = pathToFileURL(join(import.meta.dirname, 'support/glob-sync.js')).href
    const args = ['--import', shim, official('conformance'), 'server', '--url', url]
    const output = await new Promise((resolve) =>
      execFile(process.execPath, args, { cwd: office.dir }, (_error, stdout) => resolve(stdout)),
    )
    return [...output.matchAll(/^✓ ([\w-]+):/gm)].map(([, scenario]) => scenario)
  }
  const remote = { id: 'remote', url: `${(await startRemote(t, createConformant)).origin}/mcp` }
  const other = { id: 'other', url: `${(await startRemote(t, createOffice)).origin}/mcp` }
  const alone = await passed(remote.url)
  t.ok(alone.length >= 25, `${alone.length} scenarios pass alone`)
  for (const upstreams of [[remote], [other, local('local', CONFORMANT)]]) {
    const served = await passed(await serveHttp(t, office, upstreams))
    t.alike(
      [...alone, 'dns-rebinding-protection'].filter((scenario) => !served.includes(scenario)),
      [],
    )
  }
})

test("over HTTP, a gate needs the agent's token by default, and says how to get it", async (t) => {
  const office = await startOffice(t)
  const url = await serveHttp(t, office, [local('office')], {})
  for (const method of ['POST', 'GET', 'DELETE']) {
    const response = await fetch(url, { method })
    t.ok(response.status === 401 && (await response.json()).error.data.hint.includes('`purser token`'))
  }
  const client = await overHttp(t, url, (await office.cli(['token'])).stdout.match(/purser_[\w-]{43}/)[0])
  t.is(textOf(await client.callTool({ name: 'get_echo', arguments: { text: 'in' } })), 'in')
})

test("a gate in front of Purser's wallet needs the token whatever its config says", async (t) => {
  const office = await startOffice(t)
  const url = await serveHttp(t, office, [{ id: 'wallet', command: process.execPath, args: [PURSER, 'mcp'] }])
  await t.exception(overHttp(t, url, 'a guess'), /needs the agent's token/)
  const { tools } = await (await overHttp(t, url, office.token())).listTools()
  t.ok(tools.some(({ name }) => name === 'propose_payment'))
})

test('a long number keeps its digits through the listener, a renaming and a remote upstream', async (t) => {
  const bodies = []
  const onBody = (body) => bodies.push(body)
  const remote = await startRemote(t, createOffice, { onBody })
  const upstreams = ['east', 'west'].map((id) => ({ id, url: `${remote.origin}/mcp` }))
  const url = await serveHttp(t, await startOffice(t), upstreams)
  const { sessionId } = (await overHttp(t, url, 'unused')).transport
  const headers = {
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
    'mcp-session-id': sessionId,
  }
  const body =
    '{"jsonrpc":"2.0","id":99,"method":"tools/call",\r\n"params":{"name":"west__note","arguments":{"n":1000000000000000001}}}'
  t.ok((await (await fetch(url, { method: 'POST', headers, body })).text()).includes('done'))
  t.ok(bodies.at(-1).includes('{"name":"note","arguments":{"n":1000000000000000001}}'))
  t.is((await fetch(url, { method: 'POST', headers, body: '{' })).status, 400)
})
