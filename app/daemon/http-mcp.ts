import type { IncomingMessage, ServerResponse } from 'node:http'
import { PurserError } from '../../shared/errors.ts'
import {
  batchTooLong,
  failure,
  frameOf,
  MAX_BATCH,
  type Message,
  parseJson,
  parseMessage,
  respond,
} from '../../shared/messages/link.ts'
import { LEGACY_REVISIONS, unsupportedRevision } from '../../shared/messages/mcp.ts'
import { openMcpSession } from '../tools/mcp.ts'
import type { Toolbox } from '../tools/toolbox.ts'
import type { Who } from './callers.ts'
import type { Listener, OpenHost } from './host.ts'
import { isModernPost, openEventStream, openReply } from './modern-post.ts'
import { readBody, sendJson } from './web.ts'

function streamNotifications(host: OpenHost, who: Who, response: ServerResponse): void {
  const send = openEventStream(response)
  const notify: Listener = (method, params) => send(frameOf({ method, params }))
  host.agents.set(notify, who)
  response.on('close', () => host.agents.delete(notify))
}

function messagesOf(request: IncomingMessage, value: unknown): Message[] {
  if (isModernPost(request, value)) return [parseMessage(value)]
  const revision = request.headers['mcp-protocol-version']
  if (revision !== undefined && !LEGACY_REVISIONS.includes(String(revision)))
    throw unsupportedRevision(revision)
  // Revision 2025-03-26 allows batches.
  const values = [value].flat()
  if (values.length > MAX_BATCH) throw batchTooLong()
  return values.map((item) => parseMessage(item))
}

async function serveModern(
  host: OpenHost,
  toolbox: Toolbox,
  who: Who,
  request: IncomingMessage,
  response: ServerResponse,
  message: Message,
): Promise<void> {
  const reply = openReply(request, response, message)
  if (!reply) return
  const session = openMcpSession(host, toolbox, who, (method, params) => reply(frameOf({ method, params })))
  response.on('close', session.close)
  const answer = await respond(session.handle, message)
  if (answer) reply({ message: answer })
}

/** Streamable HTTP without sessions. Each call gets plain JSON, so a lone request from curl works too. */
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

  const [first] = messages
  if (first && isModernPost(request, value)) return serveModern(host, toolbox, who, request, response, first)
  // A legacy client gets its notifications on the stream that it opens with GET.
  const session = openMcpSession(
    host,
    toolbox,
    async () => agent,
    () => {},
  )
  response.on('close', session.close)
  const calls = messages.filter(({ method }) => method !== undefined)
  const answers = (await Promise.all(calls.map((message) => respond(session.handle, message)))).filter(
    Boolean,
  )
  if (answers.length === 0) response.writeHead(202).end()
  else sendJson(response, 200, Array.isArray(value) ? answers : answers[0])
}
