// The client's side of Streamable HTTP in the modern revision, where each request is one POST with its own stream.
// https://modelcontextprotocol.io/specification/2026-07-28/basic/transports/streamable-http
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import * as v from 'valibot'
import type { Frame, Id, Message } from '../../../shared/messages/link.ts'
import { encodeHeader, mirroredHeaders } from '../../../shared/messages/mcp.ts'
import { field, isObject } from '../../../shared/schema.ts'

/** Lets the SDK hand on what it has read of a stream before the stream's end counts as a lost answer. */
const DRAIN_MS = 250

const Refusal = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ error: v.object({ code: v.number(), message: v.string(), data: v.optional(v.unknown()) }) }),
)
const Tools = v.object({ tools: v.array(v.unknown()) })

/** The `Mcp-Param-*` headers that a tool's schema asks for with `x-mcp-header`. */
function paramHeaders(schema: unknown, value: unknown): [string, unknown][] {
  const name = field(schema, 'x-mcp-header')
  if (typeof name === 'string') return [[`mcp-param-${name}`, value]]
  const properties = field(schema, 'properties')
  if (!isObject(properties) || !isObject(value)) return []
  return Object.entries(properties).flatMap(([key, inner]) => paramHeaders(inner, field(value, key)))
}

type Options = NonNullable<ConstructorParameters<typeof StreamableHTTPClientTransport>[1]> & {
  requestInit: { headers: Record<string, string> }
  fetch(url: string | URL, init?: RequestInit): Promise<Response>
}

/** What the two revisions share: signing in, reading a message, and reporting a request that got no answer. */
interface Remote {
  post(transport: StreamableHTTPClientTransport, frame: Frame): Promise<void>
  read(value: unknown): void
  fail(id: Id, cause: unknown): void
}

export interface ModernRequests {
  send(frame: Frame, id: Id): void
  /** Closes a request's stream, which is how this revision cancels. Says whether there was one. */
  cancel(id: Id): boolean
  close(): void
}

export function modernRequests(url: URL, options: Options, remote: Remote): ModernRequests {
  const open = new Map<Id, StreamableHTTPClientTransport>()
  const schemas = new Map<unknown, unknown>()

  function headersOf(message: Message): [string, string][] {
    const { method, params } = message
    const schema = method === 'tools/call' ? schemas.get(field(params, 'name')) : undefined
    return [...Object.entries(mirroredHeaders(message)), ...paramHeaders(schema, field(params, 'arguments'))]
      .filter(([, value]) => value != null && !isObject(value))
      .map(([name, value]) => [name, encodeHeader(String(value))])
  }

  function cancel(id: Id): boolean {
    open.get(id)?.close()
    return open.delete(id)
  }

  function send(frame: Frame, id: Id): void {
    const mirrored = headersOf(frame.message)
    const fail = (cause: unknown): void => {
      if (open.get(id) === transport && cancel(id)) remote.fail(id, cause)
    }

    async function post(address: string | URL, init?: RequestInit): Promise<Response> {
      // The SDK also signs in through this function.
      if (typeof init?.body !== 'string' || String(address) !== url.href) return options.fetch(address, init)
      const headers = new Headers(init.headers)
      for (const [name, value] of mirrored) headers.set(name, value)
      const response = await options.fetch(address, { ...init, headers })
      if (response.status === 400 || response.status === 404) {
        // The client needs the server's own error to choose a revision.
        const refusal = v.safeParse(Refusal, await response.clone().text())
        if (refusal.success) return Response.json({ jsonrpc: '2.0', id, ...refusal.output })
      }
      if (!response.ok) return response
      const ended = () => void setTimeout(fail, DRAIN_MS, new Error('its stream ended'))
      if (!response.body) ended()
      return new Response(response.body?.pipeThrough(new TransformStream({ flush: ended })), response)
    }

    const transport = new StreamableHTTPClientTransport(url, { ...options, fetch: post })
    transport.onerror = (error) => /SSE stream/.test(error.message) && fail(error)
    transport.onmessage = (message) => {
      const result = field(message, 'result')
      if (frame.message.method === 'tools/list' && v.is(Tools, result))
        for (const tool of result.tools) schemas.set(field(tool, 'name'), field(tool, 'inputSchema'))
      if (!('method' in message) && message.id === id) open.delete(id)
      remote.read(message)
    }
    open.set(id, transport)
    transport
      .start()
      .then(() => remote.post(transport, frame))
      .catch(fail)
  }

  return {
    send,
    cancel,
    close() {
      for (const id of open.keys()) cancel(id)
    },
  }
}
