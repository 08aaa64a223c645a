import { once } from 'node:events'
import { existsSync, mkdirSync } from 'node:fs'
import { createServer } from 'node:http'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import test from 'brittle'
import { parse } from 'jsonc-parser'
import { configFor } from '../../support/purser.js'
import { newUser } from '../../support/user.js'

const SLOW = { timeout: 120_000 }
const EVERYTHING = createRequire(import.meta.url).resolve(
  '@modelcontextprotocol/server-everything/dist/index.js',
)

function desktopUser(t) {
  const user = newUser(t, { home: 'Library/Application Support/purser' })
  user.write(join(user.home, 'config.json'), configFor([], { mode: 'enforce' }))
  return user
}

async function startAsDesktop(t, user, { command, args, env }) {
  const client = new Client({ name: 'desktop', version: '1' })
  const bare = { HOME: user.dir, PATH: '/usr/bin:/bin', ...env }
  await client.connect(new StdioClientTransport({ command, args, env: bare, cwd: '/', stderr: 'ignore' }))
  t.teardown(() => client.close(), { order: -1 })
  return client
}

test('the written entries start with a bare PATH and a home under Application Support', SLOW, async (t) => {
  const user = desktopUser(t)
  user.write('.cursor/mcp.json', {
    mcpServers: { all: { command: 'node', args: [EVERYTHING, 'stdio', '--json', '--home'] } },
  })
  t.is((await user.run(['connect', 'cursor'])).code, 0)
  t.is((await user.run(['protect', '--apply', '--json'])).json.changes, 1)
  const { purser, all } = parse(user.read('.cursor/mcp.json')).mcpServers

  const { tools } = await (await startAsDesktop(t, user, purser)).listTools()
  t.ok(tools.some(({ name }) => name === 'propose_payment'))
  const echo = await (await startAsDesktop(t, user, all)).callTool({
    name: 'echo',
    arguments: { message: 'hi' },
  })
  t.is(echo.content[0].text, 'Echo: hi')

  const { clients, gates } = (await user.run(['status', '--json'])).json
  t.alike(clients[0].servers, [
    { name: 'all', state: 'protected' },
    { name: 'purser', state: 'wallet' },
  ])
  t.alike([gates[0].server, gates[0].mode], ['all', 'enforce'])
})

test('a protected URL server is reached with its own URL and headers', SLOW, async (t) => {
  const http = createServer(async (request, response) => {
    const server = new McpServer({ name: 'notes', version: '1' })
    const text = `${request.url} ${request.headers.authorization}`
    server.registerTool('get_request', {}, () => ({ content: [{ type: 'text', text }] }))
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined })
    await server.connect(transport)
    await transport.handleRequest(request, response)
  })
  await once(http.listen(0, '127.0.0.1'), 'listening')
  t.teardown(() => http.close().closeAllConnections())

  const user = desktopUser(t)
  const url = `http://127.0.0.1:${http.address().port}/mcp?key=1`
  user.write('.claude.json', {
    mcpServers: { notes: { type: 'http', url, headers: { Authorization: 'Bearer a=b' } } },
  })
  await user.run(['protect', '--apply'])
  const client = await startAsDesktop(t, user, JSON.parse(user.read('.claude.json')).mcpServers.notes)
  t.is((await client.callTool({ name: 'get_request' })).content[0].text, '/mcp?key=1 Bearer a=b')
})

test('connect finds the installed clients, keeps their comments and is safe to repeat', SLOW, async (t) => {
  const user = desktopUser(t)
  const settings = '\uFEFF{\r\n\t// dark\r\n\t"theme": "Dracula", // really\r\n}\r\n'
  user.write('.gemini/settings.json', settings)
  mkdirSync(join(user.dir, '.claude'))
  const { clients, mcpServers } = (await user.run(['connect', '--json'])).json
  t.alike(
    clients.map(({ client }) => client),
    ['claude-code', 'gemini-cli'],
  )
  t.alike(JSON.parse(user.read('.claude.json')), { mcpServers })
  const text = user.read('.gemini/settings.json')
  t.alike(JSON.parse(JSON.stringify(parse(text.slice(1)))), { theme: 'Dracula', mcpServers })
  t.ok(text.startsWith('\uFEFF{\r\n\t// dark\r\n') && text.includes('// really') && !/[^\r]\n/.test(text))

  t.absent((await user.run(['connect', '--json'])).json.clients.some(({ changed }) => changed))
  await user.run(['connect', 'Claude Code', '--project'])
  t.alike(JSON.parse(user.read('project/.mcp.json')), { mcpServers })
})

test('connect writes nothing when the entry does not start, or the name is taken', SLOW, async (t) => {
  const user = desktopUser(t)
  const taken = user.write('.claude.json', { mcpServers: { purser: { command: 'something-else' } } })
  t.is((await user.run(['connect', 'claude-code', '--json'])).json.error.code, 'name_taken')
  t.ok(user.read(taken).includes('something-else'))

  user.write(join(user.home, 'config.json'), '{ "mode": ')
  const { code, stderr } = await user.run(['connect', 'cursor'])
  t.alike([code, stderr.includes('config.json')], [1, true])
  t.absent(existsSync(join(user.dir, '.cursor')))
})
