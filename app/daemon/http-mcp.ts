import type { IncomingMessage, ServerResponse } from 'node:http'
import { PurserError } from '../../shared/errors.ts'
import { failure, type Message, parseJson, parseMessage, respond } from '../../shared/messages/link.ts'
import { MCP_REVISIONS, openMcpSession } from '../tools/mcp.ts'
import type { Toolbox } from '../tools/toolbox.ts'
import type { Who } from './callers.ts'
import type { Listener, OpenHost } from './host.ts'
import { readBody, sendJson } from './web.ts'

const MAX_BATCH = 100
const KEEP_ALIVE_MS = 25_000

function streamNotifications(host: OpenHost, who: Who, response: ServerResponse): void {
  response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' }).flushHeaders()
  const notify: Listener = (method, params) =>
    response.write(`data: ${JSON.stringify({ jsonrpc: '2.0', method, params })}\n\n`)
  const timer = setInterval(() => response.write(':\n\n'), KEEP_ALIVE_MS)
  host.agents.set(notify, who)
  response.on('close', () => {
    clearInterval(timer)
    host.agents.delete(notify)
  })
}

function messagesOf(request: IncomingMessage, value: unknown): Message[] {
  const revision = request.headers['mcp-protocol-version']
  if (revision !== undefined && !MCP_REVISIONS.includes(String(revision))) {
    throw new PurserError(
      'invalid_message',
      'Unsupported protocol version.',
      `Use one of: ${MCP_REVISIONS.join(', ')}.`,
    )
  }
  // Revision 2025-03-26 allows batches.
  const values = [value].flat()
  if (values.length > MAX_BATCH)
    throw new PurserError('too_large', `A batch holds at most ${MAX_BATCH} messages.`, 'Send fewer.')
  return values.map(parseMessage)
}

/** Streamable HTTP without sessions. Each POST gets plain JSON, so a lone request from curl works too. */
export async function serveMcp(
  host: OpenHost,
  toolbox: Toolbox,
  who: Who,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const agent = await who()
  if (request.method === 'GET' && request.headers.accept?.includes('text/event-stream'))
    return streamNotifications(host, who, response)
  if (request.method !== 'POST') {
    response.setHeader('allow', 'GET, POST')
    throw new PurserError(
      'method_not_allowed',
      'MCP requests are sent with POST.',
      'POST a JSON-RPC request.',
    )
  }
  const body = await readBody(request)
  let value: unknown
  let messages: Message[]
  try {
    value = parseJson(body.toString())
    messages = messagesOf(request, value)
  } catch (error) {
    return sendJson(response, 400, failure(null, error))
  }

  const session = openMcpSession(toolbox, async () => agent)
  response.on('close', session.close)
  const calls = messages.filter(({ method }) => method !== undefined)
  const answers = (await Promise.all(calls.map((message) => respond(session.handle, message)))).filter(
    Boolean,
  )
  if (answers.length === 0) response.writeHead(202).end()
  else sendJson(response, 200, Array.isArray(value) ? answers : answers[0])
}
