import { randomUUID } from 'node:crypto'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js'
import { JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js'
import type { HttpListener } from '../../../shared/config/gate.ts'
import { isLoopbackUrl } from '../../../shared/config/loopback.ts'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import {
  errorFrame,
  type Frame,
  failure,
  type Id,
  itemsOf,
  lineOf,
  parseJson,
  parseMessage,
} from '../../../shared/messages/link.ts'
import { cancelledBy } from '../../../shared/messages/mcp.ts'
import { field } from '../../../shared/schema.ts'
import { digestOf } from '../../../shared/store/digest.ts'
import { HOUR } from '../../../shared/time.ts'
import { isModernPost } from '../../daemon/modern-post.ts'
import { listenAt, readBody } from '../../daemon/web.ts'
import type { Home } from '../../home/home.ts'
import { agentToken } from '../../home/token.ts'
import { warn } from './checkpoint.ts'
import { serveModern } from './listener-modern.ts'
import { type Connect, FRAME_LIMITS, MAX_FRAME_BYTES, notMcp, type Peer } from './peer.ts'

// Each session runs its own copy of every server, since capabilities, roots and subscriptions are a client's own.
const MAX_SESSIONS = 32
const IDLE_MS = HOUR

interface Post {
  body: unknown
  /** Its messages as they were written, so that long numbers keep their digits. */
  frames: Frame[]
}

async function readPost(request: IncomingMessage): Promise<Post> {
  const text = (await readBody(request, MAX_FRAME_BYTES)).toString()
  const body = parseJson(text)
  // JSON has line breaks only between its tokens.
  const line = text.replace(/[\r\n]/g, ' ')
  const lines = Array.isArray(body) ? itemsOf(line) : [line]
  const frames = [body]
    .flat()
    .map((value, at) => ({ message: parseMessage(value, FRAME_LIMITS.maxDepth), line: lines[at] }))
  return { body, frames }
}

// The SDK writes each message out again, which would round its long numbers. So it is made to write the message's
// line as a JSON string, and each event is unquoted on its way out.
const asLine = <T extends object>(message: T, frame: Frame): T =>
  Object.defineProperty(message, 'toJSON', { value: () => lineOf(frame) })

const unquote = (event: Uint8Array): string =>
  Buffer.from(event)
    .toString()
    .split('\n')
    .map((line) => (line.startsWith('data: "') ? `data: ${parseJson(line.slice(6))}` : line))
    .join('\n')

/** Resolves when the answer has ended, or the client has gone. */
async function sendAnswer(response: ServerResponse, { status, headers, body }: Response): Promise<void> {
  response.writeHead(status, Object.fromEntries(headers)).flushHeaders()
  if (!body) return void response.end()
  const events = body.getReader()
  // This tells the SDK that the stream is free.
  const cancel = () => events.cancel().catch((error) => warn(messageOf(error)))
  if (response.closed) return cancel()
  response.once('close', cancel)
  for (let event = await events.read(); !event.done; event = await events.read())
    response.write(unquote(event.value))
  response.off('close', cancel).end()
}

interface Session {
  handle(request: IncomingMessage, response: ServerResponse, post?: Post): Promise<void>
  /** HTTP requests and streams that are open. */
  streams: number
  usedAt: number
  end(): Promise<void>
}

function refuse(response: ServerResponse, status: number, error: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' })
  response.end(JSON.stringify(failure(null, error)))
}

/** A page on another site can reach a loopback port, by its own name (DNS rebinding) or from its own origin. */
function isLocal({ headers: { host, origin } }: IncomingMessage): boolean {
  const urls = [`http://${host}`, ...(origin === undefined ? [] : [origin])]
  return urls.every((url) => URL.canParse(url) && isLoopbackUrl(url))
}

function openSession(connect: Connect, sessions: Map<string, Session>): Session {
  const id = randomUUID()
  /** The client's open requests, with their progress tokens. */
  const open = new Map<Id, unknown>()
  /** The messages of each POST that the SDK is yet to hand on, by the `authInfo` that it hands on with them. */
  const posted = new Map<unknown, Frame[]>()
  let server: Peer | undefined
  let ending: Promise<void> | undefined

  /** Stdio does not say which request a server's message belongs to, but HTTP needs a stream to put it on. */
  function related({ message: { method, params } }: Frame): Id | undefined {
    const token = method === 'notifications/progress' ? field(params, 'progressToken') : undefined
    return [...open].findLast(([, own]) => token === undefined || own === token)?.[0]
  }

  function receive(frame: Frame): void {
    const { id: answered, method } = frame.message
    const wasOpen = method === undefined && answered != null && open.delete(answered)
    const { data } = JSONRPCMessageSchema.safeParse(frame.message)
    if (data)
      transport
        .send(asLine(data, frame), { relatedRequestId: related(frame) })
        .catch((error) => warn(messageOf(error)))
    else if (wasOpen) receive(errorFrame(answered, notMcp()))
    else warn(notMcp().message)
  }

  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => id,
    onsessioninitialized() {
      sessions.set(id, session)
      server = connect({
        receive,
        ended(error) {
          if (error && !ending) warn(error.message)
          session.end()
        },
      })
    },
    onsessionclosed: () => void session.end(),
  })
  transport.onmessage = (value, extra) => {
    const frame = posted.get(extra?.authInfo)?.shift() ?? { message: parseMessage(value) }
    const { message } = frame
    const { id: request, method, params } = message
    if (method !== undefined && request != null)
      open.set(request, field(field(params, '_meta'), 'progressToken'))
    const cancelled = cancelledBy(message)
    if (cancelled !== undefined) {
      open.delete(cancelled)
      transport.closeSSEStream(cancelled)
    }
    server?.send(frame)
  }

  async function handle(request: IncomingMessage, response: ServerResponse, post?: Post): Promise<void> {
    const { method, headersDistinct } = request
    const headers = new Headers()
    for (const [name, values = []] of Object.entries(headersDistinct)) headers.set(name, values.join(', '))
    const authInfo = { token: '', clientId: '', scopes: [] }
    posted.set(authInfo, post?.frames ?? [])
    const answer = await transport
      .handleRequest(new Request('http://localhost/mcp', { method, headers }), {
        parsedBody: post?.body,
        authInfo,
      })
      .finally(() => posted.delete(authInfo))
    await sendAnswer(response, answer)
  }

  async function end(): Promise<void> {
    sessions.delete(id)
    await server?.close()
    await transport.close()
  }
  const session: Session = { handle, streams: 0, usedAt: performance.now(), end: () => (ending ??= end()) }
  return session
}

/** Serves clients over Streamable HTTP on loopback. */
export async function listen(
  connect: Connect,
  { host, port, requireToken }: HttpListener,
  home: Home,
): Promise<{ url: string; close(): Promise<void> }> {
  const sessions = new Map<string, Session>()
  const modern = serveModern(connect)
  const idle = (): Session[] =>
    [...sessions.values()].filter(({ streams }) => streams === 0).sort((a, b) => a.usedAt - b.usedAt)

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!isLocal(request)) {
      return refuse(
        response,
        403,
        new PurserError('foreign_host', 'The Host or Origin is not local.', 'Use the loopback address.'),
      )
    }
    if (
      requireToken &&
      digestOf(request.headers.authorization ?? '') !== digestOf(`Bearer ${agentToken(home)}`)
    ) {
      response.setHeader('www-authenticate', 'Bearer realm="purser"')
      const hint = 'Run `purser token`, and send it as "Authorization: Bearer TOKEN".'
      return refuse(
        response,
        401,
        new PurserError('unauthorized', "This gate needs the agent's token.", hint),
      )
    }
    if (!/^\/mcp\/?(\?|$)/.test(request.url ?? '')) {
      return refuse(
        response,
        404,
        new PurserError('not_found', 'There is nothing here.', 'The gate is at /mcp.'),
      )
    }
    const post = request.method === 'POST' ? await readPost(request) : undefined
    if (post && isModernPost(request, post.body))
      return modern.handle(request, response, { ...post.frames[0], message: parseMessage(post.body) })
    const id = request.headers['mcp-session-id']
    if (id === undefined && sessions.size >= MAX_SESSIONS) idle()[0]?.end()
    if (id === undefined && sessions.size >= MAX_SESSIONS) {
      return refuse(
        response,
        503,
        new PurserError('busy', `${MAX_SESSIONS} clients are connected.`, 'Close one of them.'),
      )
    }
    const session = id === undefined ? openSession(connect, sessions) : sessions.get(String(id))
    if (!session)
      return refuse(
        response,
        404,
        new PurserError('unknown_session', 'The session has ended.', 'Initialize again.'),
      )
    session.streams++
    response.on('close', () => {
      session.streams--
      session.usedAt = performance.now()
    })
    await session.handle(request, response, post)
  }

  const server = createServer((request, response) =>
    serve(request, response).catch((error) => {
      if (response.headersSent) response.destroy()
      else refuse(response, hasCode(error, 'too_large') ? 413 : 400, error)
    }),
  )
  const bound = await listenAt(server, port, host).catch((cause) => {
    const message = `The gate cannot listen on port ${port}: ${messageOf(cause)}`
    throw new PurserError('port_unavailable', message, 'Set another "listen.port" in the config.', cause)
  })
  const sweep = setInterval(() => {
    for (const session of idle()) if (performance.now() - session.usedAt > IDLE_MS) session.end()
  }, IDLE_MS / 4)

  return {
    url: `http://${host === '::1' ? '[::1]' : host}:${bound}/mcp`,
    async close() {
      clearInterval(sweep)
      server.close()
      await Promise.all([modern, ...sessions.values()].map((session) => session.end()))
      server.closeAllConnections()
    },
  }
}
