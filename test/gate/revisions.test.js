import { Client } from '@modelcontextprotocol/client'
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'
import test from 'brittle'
import { withElicitation } from '../../app/gate/proxy/elicitation.ts'
import { eventually, PURSER, recipient } from '../support/purser.js'
import { piloted, strategyWith } from '../support/strategies.js'
import { connect, decisionOf, OFFICE, serveArgs, serveHttp, startOffice, textOf } from './support/gate.js'
import { connectModern, MODERN, NAME_FORM, PINNED, startModern } from './support/modern.js'

const local = (id, file) => ({ id, command: process.execPath, args: [file] })
const wrapArgs = ({ home }, ...rest) => [PURSER, 'wrap', '--home', home.dir, '--name', 'modern', ...rest]

/** What must work with the modern server, whichever client and path. `changes` counts list notifications. */
async function exercise(t, client, changes, name = (tool) => tool) {
  t.ok((await client.listTools()).tools.some((tool) => tool.name === name('get_echo')))
  t.is(textOf(await client.call(name('get_echo'), { text: ' Grüße ' })), ' Grüße ')
  t.is(textOf(await client.call(name('get_name'))), 'Hello, Ada.')
  const refused = await client.call(name('transfer'), { to: recipient(7), amount: '1' })
  t.ok(decisionOf(refused) && textOf(refused).includes('has not run'))
  await eventually(async () => (await client.call(name('get_news'))) && changes() > 0)

  await client.call(name('get_echo'), { text: 'all notifications have come' })
  const before = changes()
  const stop = new AbortController()
  await t.exception(
    client.call(name('get_steps'), {}, { signal: stop.signal, onprogress: () => stop.abort() }),
  )
  t.ok(await eventually(() => changes() > before), 'progress came, and the server saw the cancellation')
}

async function exerciseModern(t, target, name) {
  const client = await connectModern(t, target)
  let changes = 0
  client.setNotificationHandler('notifications/tools/list_changed', () => void changes++)
  await client.listen({ toolsListChanged: true })
  await exercise(t, client, () => changes, name)
  await client.close()
}

async function exerciseLegacy(t, args) {
  let changes = 0
  const client = await connect(t, args, {
    capabilities: { elicitation: {} },
    prepare(fresh) {
      fresh.setRequestHandler(ElicitRequestSchema, () => ({ action: 'accept', content: { name: 'Ada' } }))
      fresh.setNotificationHandler(ToolListChangedNotificationSchema, () => void changes++)
    },
  })
  t.is(client.getServerVersion().name, 'modern')
  t.alike(await client.ping(), {})
  await exercise(t, client, () => changes)
  await client.close()
}

test('a server that speaks only 2026-07-28 serves both clients through wrap', async (t) => {
  const office = await startOffice(t)
  for (const server of [
    ['--', process.execPath, MODERN],
    ['--server-url', await startModern(t)],
  ]) {
    await exerciseModern(t, wrapArgs(office, ...server))
    await exerciseLegacy(t, wrapArgs(office, ...server))
  }

  const client = await connectModern(t, wrapArgs(office, '--', process.execPath, MODERN))
  const pay = () => client.call('send_money', { to: recipient(8), amount: '1' })
  const { id } = decisionOf(await pay())
  t.ok(JSON.stringify((await office.approvals()).find((card) => card.id === id)).includes('"second"'))
  t.is((await office.cli(['approve', id, '--passphrase-stdin'])).code, 0)
  t.is(textOf(await pay()), 'Hello, Ada.', "one approval covers a call and the server's question about it")
  t.ok(decisionOf(await pay()))
})

test('serve speaks 2026-07-28 where all its servers do, and otherwise has the client fall back', async (t) => {
  const office = await startOffice(t)
  const far = { id: 'far', url: await startModern(t) }
  await exerciseModern(t, await serveHttp(t, office, [local('near', MODERN), far]), (tool) => `far__${tool}`)

  const mixed = [local('office', OFFICE), far]
  for (const target of [await serveHttp(t, office, mixed), serveArgs(office, { upstreams: mixed })]) {
    const client = await connectModern(t, target, { mode: 'auto' })
    t.is(client.getNegotiatedProtocolVersion(), '2025-11-25')
    t.is(textOf(await client.call('office__get_echo', { text: 'old' })), 'old')
    t.is(textOf(await client.call('get_name')), 'Hello, Ada.')
    await client.close()
  }
})

test("the wallet's server speaks 2026-07-28 on stdio and over HTTP", async (t) => {
  const office = piloted(await startOffice(t, { wallet: true }))
  await office.unlock()
  const { url } = await office.status()
  const token = office.token()
  let changes = 0
  for (const target of [[PURSER, 'mcp', '--home', office.home.dir], `${url}/mcp/remote`]) {
    const client = await connectModern(t, target, { token })
    t.is(client.getServerVersion().name, 'purser')
    t.ok((await client.listTools()).tools.some(({ name }) => name === 'propose_payment'))
    t.ok((await client.call('policy_status')).structuredContent.limits)
    t.ok((await client.call('propose_payment')).isError)
    t.is((await client.listPrompts()).prompts.length, 1)
    client.setNotificationHandler('notifications/prompts/list_changed', () => void changes++)
    await client.listen({ promptsListChanged: true })
  }
  await office.activate('idle', strategyWith())
  t.ok(await eventually(() => changes === 2))

  async function post(method, revision, headers) {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': revision,
      'io.modelcontextprotocol/clientCapabilities': {},
    }
    const response = await fetch(`${url}/mcp`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${token}`,
        'mcp-protocol-version': revision,
        'mcp-method': method,
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params: { _meta } }),
    })
    const { error } = await response.json()
    return [response.status, error.code, error.data.supported?.[0]]
  }
  t.alike(await post('tools/list', '2031-01-01'), [400, -32022, '2026-07-28'])
  t.alike(await post('tools/list', '2026-07-28', { 'mcp-method': 'prompts/list' }), [400, -32020, undefined])
  t.alike(await post('ping', '2026-07-28'), [404, -32601, undefined])
})

test('the gate can put a question to the user in either revision, and the call goes on', async (t) => {
  const asking = withElicitation((client) => ({
    close: async () => {},
    async send({ message: { id, method } }) {
      if (id === undefined) return
      const answer = method === 'tools/call' && (await client.elicit(id, NAME_FORM))
      const result = {
        resultType: 'complete',
        content: [{ type: 'text', text: answer?.content?.name ?? 'nobody was asked' }],
        capabilities: { tools: {} },
        protocolVersion: '2025-11-25',
        serverInfo: { name: 'asking', version: '1' },
        supportedVersions: ['2026-07-28'],
        ttlMs: 0,
        cacheScope: 'private',
      }
      client.receive({ message: { jsonrpc: '2.0', id, result } })
    },
  }))
  for (const mode of [PINNED, 'legacy']) {
    for (const elicitation of [{}, { url: {} }, undefined]) {
      const client = new Client(
        { name: 'c', version: '1' },
        { versionNegotiation: { mode }, capabilities: { elicitation } },
      )
      if (elicitation)
        client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { name: 'Ada' } }))
      const gate = asking({ receive: ({ message }) => transport.onmessage(message) })
      const transport = {
        start: async () => {},
        close: gate.close,
        send: async (message) => gate.send({ message }),
      }
      await client.connect(transport)
      const expected = elicitation && !elicitation.url ? 'Ada' : 'nobody was asked'
      t.is(textOf(await client.callTool({ name: 'any', arguments: {} })), expected)
    }
  }
})
