import type { IncomingMessage, ServerResponse } from 'node:http'
import { connectionLost, errorFrame, type Frame, frameOf, type Id } from '../../../shared/messages/link.ts'
import { cancellation, DISCOVER, META, metaOf } from '../../../shared/messages/mcp.ts'
import { field } from '../../../shared/schema.ts'
import { openReply } from '../../daemon/modern-post.ts'
import { warn } from './checkpoint.ts'
import { edited } from './exact.ts'
import type { Connect, Peer } from './peer.ts'

interface OpenPost {
  /** The client's own id and parameters. */
  id: Id
  params: unknown
  reply(frame: Frame): void
}

export interface ModernListener {
  handle(request: IncomingMessage, response: ServerResponse, frame: Frame): void
  end(): Promise<void>
}

/**
 * Modern clients have no sessions, so all of them share one copy of the servers. Each request gets an id of the
 * gate's own there, which is also its progress token and its subscription's id.
 */
export function serveModern(connect: Connect): ModernListener {
  const open = new Map<unknown, OpenPost>()
  let server: Peer | undefined
  let lastId = 0

  function answer(frame: Frame): void {
    const { id, result } = frame.message
    const post = open.get(id)
    if (!post) return
    open.delete(id)
    const renamed = edited(frame, ['id'], post.id)
    const endsSubscription = metaOf(result, META.subscription) !== undefined
    post.reply(endsSubscription ? edited(renamed, ['result', '_meta', META.subscription], post.id) : renamed)
  }

  function notify(frame: Frame): void {
    const { method, params } = frame.message
    const subscribed = open.get(metaOf(params, META.subscription))
    const working = open.get(field(params, 'progressToken'))
    if (subscribed) subscribed.reply(edited(frame, ['params', '_meta', META.subscription], subscribed.id))
    else if (working)
      working.reply(edited(frame, ['params', 'progressToken'], metaOf(working.params, 'progressToken')))
    else if (method === 'notifications/message') {
      // Stdio does not say which request a log message belongs to, so it is passed on only where one asked for logs.
      const [logged, another] = [...open.values()].filter((post) => metaOf(post.params, META.logLevel))
      if (!another) logged?.reply(frame)
    }
  }

  function start(): Peer {
    const started: Peer = connect({
      receive: (frame) => (frame.message.method === undefined ? answer(frame) : notify(frame)),
      ended(error) {
        if (server !== started) return
        if (error) warn(error.message)
        server = undefined
        for (const id of open.keys()) answer(errorFrame(Number(id), error ?? connectionLost()))
      },
    })
    return started
  }

  async function end(): Promise<void> {
    const last = server
    server = undefined
    await last?.close()
  }

  return {
    end,
    handle(request, response, frame) {
      const reply = openReply(request, response, frame.message)
      const { id, method, params } = frame.message
      if (!reply || id == null) return
      const own = ++lastId
      open.set(own, {
        id,
        params,
        reply(part) {
          reply(part)
          // Legacy servers are of no use to modern clients, which now open sessions of their own.
          if (method === DISCOVER && part.message.error && open.size === 0) end()
        },
      })
      response.on('close', () => open.delete(own) && server?.send(frameOf(cancellation(own))))
      const renamed = edited(frame, ['id'], own)
      const hasToken = metaOf(params, 'progressToken') !== undefined
      server ??= start()
      server.send(hasToken ? edited(renamed, ['params', '_meta', 'progressToken'], own) : renamed)
    },
  }
}
