// The server's side of Streamable HTTP in the modern revision, where each POST is one request with its own stream.
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http
import type { IncomingMessage, ServerResponse } from 'node:http'
import { PurserError } from '../../shared/errors.ts'
import { type Frame, failure, lineOf, type Message } from '../../shared/messages/link.ts'
import {
  checkEnvelope,
  decodeHeader,
  isModern,
  MODERN_REVISION,
  mirroredHeaders,
} from '../../shared/messages/mcp.ts'
import { field } from '../../shared/schema.ts'
import { sendJson } from './web.ts'

const KEEP_ALIVE_MS = 25_000

/** The errors that the specification gives a status. Every other answer has 200. */
const STATUS_OF = new Map([
  [-32601, 404],
  [-32020, 400],
  [-32021, 400],
  [-32022, 400],
])

export const isModernPost = ({ headers }: IncomingMessage, body: unknown): boolean =>
  isModern(field(body, 'params')) || headers['mcp-protocol-version'] === MODERN_REVISION

/** Makes a response a stream of server-sent events. Returns what sends a message on it. */
export function openEventStream(response: ServerResponse): (frame: Frame) => void {
  const headers = {
    'content-type': 'text/event-stream',
    'cache-control': 'no-store',
    'x-accel-buffering': 'no',
  }
  response.writeHead(200, headers).flushHeaders()
  const write = (text: string): void => void (response.writableEnded || response.write(text))
  const timer = setInterval(() => write(':\n\n'), KEEP_ALIVE_MS)
  response.on('close', () => clearInterval(timer))
  return (frame) => write(`data: ${lineOf(frame)}\n\n`)
}

function checkRequest({ headers }: IncomingMessage, message: Message): void {
  if (!isModern(message.params))
    throw new PurserError(
      'invalid_request',
      '"_meta" names no modern protocol version.',
      'Send it with each request.',
    )
  for (const [name, value] of Object.entries(mirroredHeaders(message))) {
    const given = headers[name]
    if ((typeof given === 'string' ? decodeHeader(given) : given) !== value) {
      const cause = `The ${name} header is missing or differs from the body.`
      throw new PurserError('header_mismatch', cause, 'Send the same value in both.')
    }
  }
  checkEnvelope(message.params)
}

/**
 * Returns what sends a request's notifications and then its response: as plain JSON where that is all, or else as a
 * stream. Returns nothing for a message that is not a valid request, which it has answered itself.
 */
export function openReply(
  request: IncomingMessage,
  response: ServerResponse,
  message: Message,
): ((frame: Frame) => void) | undefined {
  if (message.id == null || message.method === undefined) return void response.writeHead(202).end()
  try {
    checkRequest(request, message)
  } catch (error) {
    return void sendJson(response, 400, failure(message.id, error))
  }
  let send: ((frame: Frame) => void) | undefined
  const stream = () => (send ??= openEventStream(response))
  // A call may wait for the owner for longer than a client waits for the headers.
  const slow = setTimeout(stream, KEEP_ALIVE_MS)
  response.on('close', () => clearTimeout(slow))

  return (frame) => {
    const { method, error } = frame.message
    if (response.writableEnded || response.destroyed) return
    if (method !== undefined) return stream()(frame)
    clearTimeout(slow)
    if (send) send(frame)
    else {
      const status = STATUS_OF.get(error?.code ?? 0) ?? 200
      response.writeHead(status, { 'content-type': 'application/json', 'cache-control': 'no-store' })
      response.write(lineOf(frame))
    }
    response.end()
  }
}
