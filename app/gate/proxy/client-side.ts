import { messageOf } from '../../../shared/errors.ts'
import { errorFrame, type Frame, frameOf, type Id } from '../../../shared/messages/link.ts'
import {
  cancelledBy,
  isModern,
  LIST_CHANGES,
  LISTEN,
  META,
  metaOf,
  onSubscription,
} from '../../../shared/messages/mcp.ts'
import { field } from '../../../shared/schema.ts'
import { warn } from './checkpoint.ts'
import { withElicitation } from './elicitation.ts'
import { edited } from './exact.ts'
import type { Connect, Receiver } from './peer.ts'

/** Puts what the gate itself says into the client's revision, so that the guard need know only the legacy one. */
function inClientsRevision(connect: Connect): Connect {
  return (client) => {
    const subscriptions = new Map<Id, unknown>()
    let modern = false

    function receive(frame: Frame): void {
      const { id, method, params, result } = frame.message
      const wanted = LIST_CHANGES.get(method ?? '')
      if (method === undefined && id != null) subscriptions.delete(id)
      if (modern && metaOf(result, 'purser/decision')) {
        client.receive(edited(frame, ['result', 'resultType'], 'complete'))
      } else if (modern && wanted && metaOf(params, META.subscription) === undefined) {
        for (const [subscription, filter] of subscriptions)
          if (field(filter, wanted)) client.receive(frameOf({ method, params: onSubscription(subscription) }))
      } else client.receive(frame)
    }

    const server = connect({ ...client, receive })
    return {
      close: server.close,
      send(frame) {
        const { id, method, params } = frame.message
        const cancelled = cancelledBy(frame.message)
        if (cancelled !== undefined) subscriptions.delete(cancelled)
        if (method !== undefined && id != null) modern = isModern(params)
        if (method === LISTEN && id != null) subscriptions.set(id, field(params, 'notifications'))
        server.send(frame)
      },
    }
  }
}

/** Runs `step` on a message. If that throws, the client's call fails, and the gate goes on. */
function attempt(client: Receiver, call: Id | null | undefined, step: () => void): void {
  try {
    step()
  } catch (error) {
    if (call == null) warn(`A message was dropped: ${messageOf(error)}`)
    else client.receive(errorFrame(call, error))
  }
}

/** Joins a server and its guard into what one client talks to, in either revision. */
export function facingClient(server: Connect, guard: (server: Connect) => Connect): Connect {
  return withElicitation(
    inClientsRevision((client) => {
      const guarded = guard((inner) =>
        server({
          ...inner,
          receive(frame) {
            const { id, method } = frame.message
            attempt(client, method === undefined ? id : undefined, () => inner.receive(frame))
          },
        }),
      )(client)
      return {
        close: guarded.close,
        send(frame) {
          const { id, method } = frame.message
          attempt(client, method === undefined ? undefined : id, () => guarded.send(frame))
        },
      }
    }),
  )
}
