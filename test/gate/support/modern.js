// A server on the SDK's second version. As a program it speaks only the modern revision, or both with BOTH=1.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { createMcpHandler, fromJsonSchema, McpServer } from '@modelcontextprotocol/server'
import { serveStdio } from '@modelcontextprotocol/server/stdio'

export const MODERN = import.meta.filename
export const PINNED = { pin: '2026-07-28' }
export const NAME_FORM = {
  message: 'Who are you?',
  requestedSchema: { type: 'object', properties: { name: { type: 'string' } } },
}

const text = (words) => ({ content: [{ type: 'text', text: words }] })

function createModern(onChange) {
  const server = new McpServer(
    { name: 'modern', version: '1' },
    { capabilities: { tools: { listChanged: true } } },
  )
  const tool = (name, properties, run) =>
    server.registerTool(name, { inputSchema: fromJsonSchema({ type: 'object', properties }) }, run)
  tool('get_echo', { text: { type: 'string', 'x-mcp-header': 'Text' } }, (args) => text(args.text))
  tool('transfer', {}, () => text('done'))
  tool('get_news', {}, () => {
    onChange(server)
    return text('changed')
  })
  tool('get_steps', {}, async (_args, { mcpReq }) => {
    const params = { progressToken: mcpReq._meta.progressToken, progress: 1 }
    await mcpReq.notify({ method: 'notifications/progress', params })
    await once(mcpReq.signal, 'abort')
    onChange(server)
    return text('too late')
  })
  for (const name of ['get_name', 'send_money'])
    tool(name, {}, (_args, { mcpReq }) => {
      const answer = mcpReq.inputResponses?.who
      if (answer) return text(`Hello, ${answer.content.name}.`)
      const inputRequests = { who: { method: 'elicitation/create', params: NAME_FORM } }
      return { resultType: 'input_required', inputRequests }
    })
  return server
}

/** Hosts it on loopback, for the modern revision alone. Returns its URL. */
export async function startModern(t) {
  const handler = createMcpHandler(() => createModern(() => handler.notify.toolsChanged()), {
    legacy: 'reject',
  })
  const server = createServer(async (request, response) => {
    const { method, headers } = request
    const gone = new AbortController()
    response.on('close', () => gone.abort())
    const body = method === 'POST' ? await buffer(request) : undefined
    const answer = await handler.fetch(new Request(url, { method, headers, body, signal: gone.signal }))
    response.writeHead(answer.status, Object.fromEntries(answer.headers))
    Readable.from(answer.body ?? []).pipe(response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${server.address().port}/mcp`
  t.teardown(async () => {
    await handler.close()
    server.close()
    server.closeAllConnections()
  })
  return url
}

/** The SDK's second client, on a Node program's arguments or at a URL. It answers every form as Ada. */
export async function connectModern(t, target, { mode = PINNED, token, env } = {}) {
  const options = { versionNegotiation: { mode }, capabilities: { elicitation: {} } }
  const client = new Client({ name: 'second', version: '1' }, options)
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { name: 'Ada' } }))
  const requestInit = token && { headers: { authorization: `Bearer ${token}` } }
  t.teardown(() => client.close(), { order: -2 })
  await client.connect(
    Array.isArray(target)
      ? new StdioClientTransport({ command: process.execPath, args: target, env, stderr: 'ignore' })
      : new StreamableHTTPClientTransport(new URL(target), { requestInit }),
  )
  return Object.assign(client, {
    call: (name, values = {}, more) => client.callTool({ name, arguments: values }, more),
  })
}

if (process.argv[1] === MODERN)
  serveStdio(() => createModern((server) => server.sendToolListChanged()), {
    legacy: process.env.BOTH ? 'serve' : 'reject',
  })
