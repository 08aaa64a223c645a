import { messageOf, PurserError } from '../../../shared/errors.ts'
import {
  errorFrame,
  type Frame,
  frameOf,
  type Id,
  type Message,
  trackRequests,
} from '../../../shared/messages/link.ts'
import {
  ACKNOWLEDGED,
  cancellation,
  cancelledBy,
  DISCOVER,
  LEGACY_REVISIONS,
  LISTEN,
  META,
  MODERN_REVISION,
  metaOf,
  offersModern,
} from '../../../shared/messages/mcp.ts'
import { field, isObject } from '../../../shared/schema.ts'
import { within } from '../../../shared/time.ts'
import { type Connect, edited, type Peer, type Receiver } from './peer.ts'

const DISCOVER_MS = 10_000
const LISTEN_AGAIN_MS = 5000
const MAX_ROUNDS = 20

const envelopeFor = (greeting: unknown): object => ({
  [META.revision]: MODERN_REVISION,
  [META.client]: field(greeting, 'clientInfo'),
  [META.capabilities]: field(greeting, 'capabilities') ?? {},
})

/** Legacy clients reject an output that is not an object, and with it the whole result. */
function withObjectOutputs(result: unknown): unknown {
  const [tools, output] = [field(result, 'tools'), field(result, 'structuredContent')]
  if (output !== undefined && (!isObject(output) || Array.isArray(output)))
    return Object.assign({}, result, { structuredContent: undefined })
  if (!Array.isArray(tools)) return result
  const isPlain = (tool: unknown): boolean => field(field(tool, 'outputSchema'), 'type') === 'object'
  return Object.assign({}, result, {
    tools: tools.map((tool) => (isPlain(tool) ? tool : { ...tool, outputSchema: undefined })),
  })
}

/** Keeps a legacy client's session for a modern server, which has none. */
function translate(greeting: unknown, capabilities: unknown, server: Peer, client: Receiver) {
  const toServer = trackRequests('purser-bridge-')
  const toClient = trackRequests('purser-input-')
  /** The client's open requests, with the id that each now has at the server. */
  const open = new Map<Id, unknown>()
  const uris = new Set<unknown>()
  const envelope = envelopeFor(greeting)
  let subscription: Message['id']

  function listen(): void {
    const changes = (list: string): boolean => field(field(capabilities, list), 'listChanged') === true
    const lists = ['tools', 'prompts', 'resources']
      .filter(changes)
      .map((list) => [`${list}ListChanged`, true])
    const previous = subscription
    subscription = undefined
    if (previous != null) cancel(previous)
    if (lists.length + uris.size === 0) return
    const notifications = { ...Object.fromEntries(lists), resourceSubscriptions: [...uris] }
    const { frame, response } = toServer.open(LISTEN, { notifications, _meta: envelope })
    subscription = frame.message.id
    server.send(frame)
    response.then(() =>
      setTimeout(() => subscription === frame.message.id && listen(), LISTEN_AGAIN_MS).unref(),
    )
  }

  function cancel(id: Id): void {
    server.send(frameOf(cancellation(id)))
    toServer.settle({ id })
  }

  async function input([key, request]: [string, unknown]): Promise<[string, unknown]> {
    const { frame, response } = toClient.open(String(field(request, 'method')), field(request, 'params'))
    client.receive(frame)
    const { result, error } = await response
    if (error) throw new Error(error.message)
    return [key, result]
  }

  /** What a modern server asks for in a result, a legacy client expects as requests of the server's. */
  async function forward(request: Frame, id: Id): Promise<Message | undefined> {
    const meta = Object.assign({}, field(request.message.params, '_meta'), envelope)
    const first = edited(request, ['params', '_meta'], meta)
    let attempt = first
    for (let round = 0; round < MAX_ROUNDS && open.has(id); round++) {
      const { frame, response } = toServer.open('')
      open.set(id, frame.message.id)
      server.send(edited(attempt, ['id'], frame.message.id))
      const { result, error } = await response
      if (field(result, 'resultType') !== 'input_required')
        return error ? { id, error } : { id, result: withObjectOutputs(result) }
      const answers = await Promise.all(Object.entries(field(result, 'inputRequests') ?? {}).map(input))
      attempt = edited(first, ['params', 'inputResponses'], Object.fromEntries(answers))
      attempt = edited(attempt, ['params', 'requestState'], field(result, 'requestState'))
    }
    throw new Error(`it asked more than ${MAX_ROUNDS} times`)
  }

  /** Takes what the modern revision has no request for. */
  function keep({ method, params }: Message): boolean {
    if (method === 'logging/setLevel') Object.assign(envelope, { [META.logLevel]: field(params, 'level') })
    else if (method === 'resources/subscribe') uris.add(field(params, 'uri'))
    else if (method === 'resources/unsubscribe') uris.delete(field(params, 'uri'))
    else return method === 'ping'
    if (method !== 'logging/setLevel') listen()
    return true
  }

  async function serve(request: Frame, id: Id): Promise<void> {
    open.set(id, undefined)
    const answer = await forward(request, id).then(
      (message) => message && frameOf(message),
      (cause) => {
        const message = `The server did not get the input that it needs: ${messageOf(cause)}`
        return errorFrame(id, new PurserError('upstream_failed', message, 'Try the call again.', cause))
      },
    )
    if (open.delete(id) && answer) client.receive(answer)
  }

  return {
    fromClient(frame: Frame): void {
      const { id, method } = frame.message
      const cancelled = cancelledBy(frame.message)
      if (method === undefined) toClient.settle(frame.message)
      else if (method === 'notifications/initialized') listen()
      else if (cancelled !== undefined) {
        const sent = open.get(cancelled)
        if (open.delete(cancelled) && typeof sent === 'string') cancel(sent)
      } else if (id != null && keep(frame.message)) client.receive(frameOf({ id, result: {} }))
      else if (id != null) serve(frame, id)
    },
    fromServer(frame: Frame): void {
      const { method } = frame.message
      if (method === undefined) toServer.settle(frame.message)
      else if (method !== ACKNOWLEDGED) client.receive(frame)
    },
    end() {
      subscription = undefined
    },
  }
}

/**
 * Lets a legacy client use a server that speaks only the modern revision. Until a server turns `initialize` away,
 * everything passes as it came.
 */
export function bridged(connect: Connect): Connect {
  return (client) => {
    const probes = trackRequests('purser-discover-')
    let greeting: Message | undefined
    let session: ReturnType<typeof translate> | undefined

    async function discover({ id, params }: Message, refusal: Frame): Promise<void> {
      const { frame, response } = probes.open(DISCOVER, { _meta: envelopeFor(params) })
      server.send(frame)
      const found = (await within(DISCOVER_MS, response))?.result
      if (!offersModern(found)) return client.receive(refusal)
      const capabilities = field(found, 'capabilities')
      const asked = field(params, 'protocolVersion')
      session = translate(params, capabilities, server, client)
      const result = {
        protocolVersion: LEGACY_REVISIONS.find((revision) => revision === asked) ?? LEGACY_REVISIONS[0],
        capabilities,
        serverInfo: metaOf(found, META.server) ?? { name: 'server', version: '' },
        instructions: field(found, 'instructions'),
      }
      client.receive(frameOf({ id, result }))
    }

    const server = connect({
      ...client,
      receive(frame) {
        const { id, method, error } = frame.message
        if (probes.settle(frame.message)) return
        if (session) return session.fromServer(frame)
        const answered = method === undefined && greeting?.id === id ? greeting : undefined
        if (answered) greeting = undefined
        // A server that was not reached at all would only fail a second time.
        if (answered && error && field(error.data, 'code') !== 'upstream_failed') discover(answered, frame)
        else client.receive(frame)
      },
      ended(error) {
        session?.end()
        client.ended(error)
      },
    })

    return {
      close: server.close,
      send(frame) {
        if (frame.message.method === 'initialize') {
          session?.end()
          session = undefined
          greeting = frame.message
        }
        if (session) session.fromClient(frame)
        else server.send(frame)
      },
    }
  }
}
