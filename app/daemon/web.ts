import { once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import type { Server } from 'node:net'
import { errorBody } from '../../shared/errors.ts'
import { tooLarge } from '../../shared/messages/link.ts'

// What Purser's HTTP servers have in common.

/** Node's five seconds are as long as an agent thinks, and a request that meets the closing is lost. */
const IDLE_CONNECTION_MS = 65_000

export const MAX_BODY_BYTES = 1024 * 1024

const STATUS_OF: Record<string, number> = {
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  unknown_tool: 404,
  method_not_allowed: 405,
  idempotency_conflict: 409,
  too_large: 413,
  locked: 423,
  rate_limited: 429,
  internal: 500,
  chain_unreachable: 502,
  node_refused: 502,
  node_wrong: 502,
  connection_lost: 503,
}

/** Resolves with the port that the server got, which for port 0 is any free one. */
export async function listenAt(server: Server, port: number, host = '127.0.0.1'): Promise<number> {
  if ('keepAliveTimeout' in server) server.keepAliveTimeout = IDLE_CONNECTION_MS
  await once(server.listen(port, host), 'listening')
  const bound = server.address()
  return typeof bound === 'object' && bound ? bound.port : port
}

export function sendJson(response: ServerResponse, status: number, value: unknown): void {
  const body = JSON.stringify(value)
  response.writeHead(status, {
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(body),
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  })
  response.end(body)
}

export function sendError(response: ServerResponse, thrown: unknown): void {
  const error = errorBody(thrown)
  if (response.headersSent) {
    response.destroy()
    return
  }
  if (error.code === 'unauthorized') response.setHeader('www-authenticate', 'Bearer realm="purser"')
  sendJson(response, STATUS_OF[error.code] ?? 400, { error })
}

/** Refuses a body over the limit at once. The rest of it is dropped as it comes, so the client hears why. */
export function readBody(request: IncomingMessage, maxBytes = MAX_BODY_BYTES): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    if (Number(request.headers['content-length']) > maxBytes) throw tooLarge(maxBytes)
    const chunks: Buffer[] = []
    let size = 0
    request.on('data', (chunk: Buffer) => {
      size += chunk.length
      if (size <= maxBytes) chunks.push(chunk)
      else reject(tooLarge(maxBytes))
    })
    request.on('end', () => resolve(Buffer.concat(chunks)))
    request.on('error', reject)
  })
}
