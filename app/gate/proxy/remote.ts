import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js'
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import {
  StreamableHTTPClientTransport,
  StreamableHTTPError,
} from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js'
import type { RemoteUpstream } from '../../../shared/config/gate.ts'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import {
  errorFrame,
  type Frame,
  frameOf,
  type Id,
  type Message,
  readFrame,
  trackRequests,
} from '../../../shared/messages/link.ts'
import { cancelledBy, isModern, MODERN_REVISION, unsupportedRevision } from '../../../shared/messages/mcp.ts'
import { field } from '../../../shared/schema.ts'
import { within } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Home } from '../../home/home.ts'
import { mayHaveLongNumber } from './exact.ts'
import { keepExactAnswers } from './exact-answers.ts'
import { signInFor } from './oauth.ts'
import { type Connect, FRAME_LIMITS } from './peer.ts'
import { modernRequests } from './remote-modern.ts'

type Transport = StreamableHTTPClientTransport | SSEClientTransport

const HANDSHAKE_MS = 30_000
const CLOSE_MS = 1000

/** What a session is told once and expected to remember. A new session is told it again. */
const SETTINGS = new Set(['logging/setLevel', 'resources/subscribe'])

/** The codes with which a server that speaks only the modern revision turns `initialize` away. */
const MODERN_REFUSAL = /"code":\s*-3202[02]\b/

const statusOf = (error: unknown): number => (error instanceof StreamableHTTPError ? (error.code ?? 0) : 0)

/** "fetch failed" alone does not tell a missing host from a bad certificate. */
function whyOf(error: unknown): string {
  const code =
    field(field(error, 'cause'), 'code') ?? (statusOf(error) > 0 ? `HTTP ${statusOf(error)}` : undefined)
  return typeof code === 'string' ? `${code}, ${messageOf(error)}` : messageOf(error)
}

/** A server over Streamable HTTP or SSE. If it forgets the session, the gate opens another by itself. */
export function remoteServer(upstream: RemoteUpstream, home: Home): Connect {
  const url = new URL(upstream.url)
  const hasCredentials = Object.keys(upstream.headers).some((name) => /^authorization$/i.test(name))
  const signIn = hasCredentials || upstream.signIn === false ? undefined : signInFor(home, upstream)
  /** The SDK writes a message out again, which would round its long numbers. These are the lines as they came. */
  const exactBodies = new Map<unknown, string>()

  return (receiver) => {
    const exactAnswers = keepExactAnswers()
    const options = {
      requestInit: { headers: upstream.headers },
      authProvider: signIn?.provider,
      fetch: (address: string | URL, init?: RequestInit) =>
        (signIn?.fetch ?? fetch)(address, { ...init, body: exactBodies.get(init?.body) ?? init?.body }).then(
          exactAnswers.watch,
        ),
    }
    const sent = new Map<Id, Transport>()
    const own = trackRequests('purser-gate-')
    const settings = new Map<string, Message>()
    let sse = upstream.transport === 'sse'
    let greeting: Message | undefined
    let session: Promise<Transport> | undefined
    let current: Transport | undefined
    let handshake: Promise<unknown> | undefined
    let probing = false

    function fail(id: Id, cause: unknown): void {
      sent.delete(id)
      // The URL may hold a key, so only its host is named.
      const message = `${quote(upstream.id)} at ${url.host} did not answer: ${whyOf(cause).slice(0, 300)}`
      const hint = 'The call was not repeated. Check whether it took effect before you repeat it.'
      const isRefusal = hasCode(cause, 'unsupported_revision')
      receiver.receive(
        errorFrame(id, isRefusal ? cause : new PurserError('upstream_failed', message, hint, cause)),
      )
    }

    function drop(transport: Transport, cause: unknown): void {
      if (current === transport) session = current = undefined
      transport.onerror = undefined
      transport.close()
      for (const [id, through] of sent) if (through === transport) fail(id, cause)
    }

    async function post(transport: Transport, { message, line }: Frame): Promise<void> {
      const checked = JSONRPCMessageSchema.parse(message)
      const rounded = mayHaveLongNumber(line) && JSON.stringify(checked)
      if (rounded && line) exactBodies.set(rounded, line)
      try {
        await transport.send(checked)
      } catch (error) {
        if (!signIn || !(error instanceof UnauthorizedError)) throw error
        await signIn.finish(transport)
        await transport.send(checked)
      } finally {
        exactBodies.delete(rounded)
      }
    }

    async function ask(transport: Transport, { method = '', params }: Message): Promise<Message> {
      const { frame, response } = own.open(method, params)
      await post(transport, frame)
      const answer = await within(HANDSHAKE_MS, response)
      if (!answer) throw new Error(`no answer to ${method}`)
      return answer
    }

    function receive(frame: Frame): void {
      const { id, method } = frame.message
      if (own.settle(frame.message)) return
      if (method === undefined && id != null) sent.delete(id)
      receiver.receive(frame)
    }

    function read(parsed: unknown): void {
      const { value = parsed, line } = exactAnswers.take(parsed) ?? {}
      const refuse = (answer: Frame) => answer.message.id !== null && forward(answer, false).catch(() => {})
      readFrame({ receive, refuse }, value, FRAME_LIMITS.maxDepth, line)
    }

    const modern = modernRequests(url, options, { post, read, fail })

    /** A broken stream does not say whose it was. If the session is gone too, no answer can come any more. */
    async function probe(transport: Transport): Promise<void> {
      if (probing || ![...sent.values()].includes(transport)) return
      probing = true
      await ask(transport, { method: 'ping' }).catch((error) => drop(transport, error))
      probing = false
    }

    async function start(): Promise<Transport> {
      const transport = new (sse ? SSEClientTransport : StreamableHTTPClientTransport)(url, options)
      transport.onmessage = read
      try {
        await transport.start()
      } catch (error) {
        await transport.close()
        if (!signIn || !(error instanceof UnauthorizedError)) throw error
        await signIn.finish(transport)
        return start()
      }
      transport.onerror = (error) => {
        // An SSE session is its stream.
        if (sse && error.message.startsWith('SSE error')) drop(transport, error)
        else if (/SSE stream|reconnect/i.test(error.message)) probe(transport)
      }
      return transport
    }

    /** Opens a session with the client's own greeting. The client hears the answer only the first time. */
    async function open(first?: Id): Promise<Transport> {
      const transport = await start()
      try {
        if (greeting) {
          const answer = await ask(transport, greeting)
          const version = field(answer.result, 'protocolVersion')
          if (typeof version === 'string') transport.setProtocolVersion(version)
          if (first !== undefined) receiver.receive({ message: { ...answer, id: first } })
        }
        if (greeting && first === undefined) {
          await post(transport, frameOf({ method: 'notifications/initialized' }))
          for (const setting of settings.values()) await ask(transport, setting)
        }
      } catch (error) {
        await transport.close()
        if (statusOf(error) === 400 && MODERN_REFUSAL.test(messageOf(error)))
          throw unsupportedRevision(field(greeting?.params, 'protocolVersion'), [MODERN_REVISION])
        // MCP 2025-11-25, Transports, "Backwards Compatibility".
        if (sse || upstream.transport || ![400, 404, 405].includes(statusOf(error))) throw error
        sse = true
        return open(first).catch(() => {
          sse = false
          throw error
        })
      }
      current = transport
      return transport
    }

    function opened(first?: Id): Promise<Transport> {
      session ??= open(first).catch((error) => {
        session = undefined
        throw error
      })
      return session
    }

    async function forward(frame: Frame, mayRetry: boolean): Promise<void> {
      const { message } = frame
      const request = message.method === undefined ? undefined : (message.id ?? undefined)
      await handshake
      const transport = await opened()
      if (request !== undefined) sent.set(request, transport)
      try {
        await post(transport, frame)
      } catch (error) {
        // The server turned the request away for its session, so it has not run. The spec says 404, and servers
        // that follow the SDK's example say 400.
        const status = statusOf(error)
        const forgotten =
          status === 404 || (status === 400 && /session|not initialized/i.test(messageOf(error)))
        if (!forgotten || !greeting || !mayRetry) throw error
        if (current === transport) session = current = undefined
        // Other posts to the old session may still be on their way to the same refusal.
        setTimeout(() => drop(transport, error), CLOSE_MS).unref()
        // A request that has already been reported as failed stays so.
        if (request !== undefined && sent.delete(request)) await forward(frame, false)
      }
    }

    return {
      send(frame) {
        const { message } = frame
        const { id, method, params } = message
        const cancelled = cancelledBy(message)
        if (cancelled !== undefined && modern.cancel(cancelled)) return
        if (id != null && isModern(params)) return modern.send(frame, id)
        if (method !== 'initialize' && id == null && !greeting) return
        const subject = String(field(params, 'uri'))
        if (method && SETTINGS.has(method)) settings.set(subject, message)
        if (method === 'resources/unsubscribe') settings.delete(subject)
        if (cancelled !== undefined) sent.delete(cancelled)
        if (method === 'initialize') greeting = message
        if (method === 'initialize' && current) drop(current, new Error('the client began a new session'))
        const sending = method === 'initialize' ? opened(id ?? undefined) : forward(frame, true)
        // Posts can overtake each other, and a server may refuse a request that comes before this one.
        if (method === 'notifications/initialized') handshake = Promise.allSettled([sending])
        sending.catch((error) => method !== undefined && id != null && fail(id, error))
      },
      async close() {
        modern.close()
        const last = current
        if (last instanceof StreamableHTTPClientTransport) {
          await within(CLOSE_MS, last.terminateSession()).catch(() => undefined)
        }
        if (last) drop(last, new Error('the client has gone'))
        receiver.ended()
      },
    }
  }
}
