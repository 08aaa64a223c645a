import * as v from 'valibot'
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
import { edited, exact, written } from './exact.ts'
import { type Connect, notMcp, type Peer, type Receiver } from './peer.ts'

const DISCOVER_MS = 10_000
const LISTEN_AGAIN_MS = 5000
const MAX_ROUNDS = 20

const Fields = v.custom<object>((value) => isObject(value) && !Array.isArray(value))

/** All that a modern server may ask of a client. */
const InputRequest = v.object({
  method: v.picklist(['elicitation/create', 'sampling/createMessage', 'roots/list']),
  params: v.optional(Fields),
})

/** A client's open request, with what is open on its behalf at the server and at the client. */
interface Work {
  sent?: Message['id']
  inputs: Set<Id>
}

const envelopeFor = (greeting: unknown): object => ({
  [META.revision]: MODERN_REVISION,
  [META.client]: field(greeting, 'clientInfo'),
  [META.capabilities]: field(greeting, 'capabilities') ?? {},
})

/** Legacy clients reject an output that is not an object, and with it the whole result. */
function withObjectOutputs(result: unknown): unknown {
  const [tools, output] = [field(result, 'tools'), field(result, 'structuredContent')]
  if (output !== undefined && !v.is(Fields, output))
    return Object.assign({}, result, { structuredContent: undefined })
  if (!Array.isArray(tools)) return result
  const isPlain = (tool: unknown): boolean => field(field(tool, 'outputSchema'), 'type') === 'object'
  return Object.assign({}, result, {
    tools: tools.map((tool) =>
      !v.is(Fields, tool) || isPlain(tool) ? tool : { ...tool, outputSchema: undefined },
    ),
  })
}

/** Keeps a legacy client's session for a modern server, which has none. */
function translate(greeting: unknown, capabilities: unknown, server: Peer, client: Receiver) {
  const toServer = trackRequests('purser-bridge-')
  const toClient = trackRequests('purser-input-')
  const open = new Map<Id, Work>()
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

  /** Forgets a request, and withdraws what is still open for it on either side. */
  function finish(id: Id): void {
    const work = open.get(id)
    open.delete(id)
    if (work?.sent != null) cancel(work.sent)
    for (const asked of work?.inputs ?? [])
      if (toClient.settle({ id: asked })) client.receive(frameOf(cancellation(asked)))
  }

  async function input(work: Work, key: string, request: unknown): Promise<[string, unknown]> {
    if (!v.is(InputRequest, request)) throw new Error('it asked for what no client offers')
    const { frame, response } = toClient.open(request.method, request.params)
    if (frame.message.id != null) work.inputs.add(frame.message.id)
    client.receive(written(frame.message))
    const { result, error } = await response
    if (error) throw new Error(error.message)
    return [key, result]
  }

  /** What a modern server asks for in a result, a legacy client expects as requests of the server's. */
  async function forward(request: Frame, id: Id, work: Work): Promise<Frame> {
    const meta = Object.assign({}, field(request.message.params, '_meta'), envelope)
    const first = edited(request, ['params', '_meta'], meta)
    let attempt = first
    for (let round = 0; round < MAX_ROUNDS && open.get(id) === work; round++) {
      const { frame, response } = toServer.open('')
      work.sent = frame.message.id
      server.send(edited(attempt, ['id'], work.sent))
      const { result, error } = await response
      work.sent = undefined
      if (error) return written({ id, error })
      if (!v.is(Fields, result)) return errorFrame(id, notMcp())
      if (field(result, 'resultType') !== 'input_required' || open.get(id) !== work)
        return written({ id, result: withObjectOutputs(result) })
      const asked = Object.entries(field(result, 'inputRequests') ?? {})
      const answers = await Promise.all(asked.map(([key, each]) => input(work, key, each)))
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
    const work: Work = { inputs: new Set() }
    finish(id)
    open.set(id, work)
    const answer = await forward(request, id, work).catch((cause) => {
      const message = `The server did not get the input that it needs: ${messageOf(cause)}`
      return errorFrame(id, new PurserError('upstream_failed', message, 'Try the call again.', cause))
    })
    if (open.get(id) !== work) return
    finish(id)
    client.receive(answer)
  }

  return {
    fromClient(frame: Frame): void {
      const { id, method } = frame.message
      const cancelled = cancelledBy(frame.message)
      if (method === undefined) toClient.settle(exact(frame))
      else if (method === 'notifications/initialized') listen()
      else if (cancelled !== undefined) finish(cancelled)
      else if (id != null && keep(frame.message)) client.receive(frameOf({ id, result: {} }))
      else if (id != null) serve(frame, id)
    },
    fromServer(frame: Frame): void {
      const { method } = frame.message
      if (method === undefined) toServer.settle(exact(frame))
      else if (method !== ACKNOWLEDGED) client.receive(frame)
    },
    /** The client begins a new session. */
    close() {
      if (subscription != null) cancel(subscription)
      subscription = undefined
      const message = 'The client began a new session before the answer came.'
      for (const id of open.keys()) {
        finish(id)
        client.receive(errorFrame(id, new PurserError('connection_lost', message, 'The call may have run.')))
      }
    },
    serverEnded() {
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
      const capabilities = field(found, 'capabilities') ?? {}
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
        session?.serverEnded()
        client.ended(error)
      },
    })

    return {
      close: server.close,
      send(frame) {
        if (frame.message.method === 'initialize') {
          session?.close()
          session = undefined
          greeting = frame.message
        }
        if (session) session.fromClient(frame)
        else server.send(frame)
      },
    }
  }
}
