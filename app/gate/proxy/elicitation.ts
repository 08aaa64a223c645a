// A legacy client is sent `elicitation/create` while its call waits. A modern one gets the question as the call's
// result, and makes the call again, under a new id, with the answer.
// https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/mrtr
import { randomUUID } from 'node:crypto'
import { type Frame, frameOf, type Id, trackRequests } from '../../../shared/messages/link.ts'
import { cancellation, cancelledBy, isModern, META, metaOf } from '../../../shared/messages/mcp.ts'
import { field, isObject } from '../../../shared/schema.ts'
import { MINUTE } from '../../../shared/time.ts'
import { type Connect, type Elicit, edited } from './peer.ts'

const RETRY_PATIENCE_MS = 10 * MINUTE
const KEY = 'purser'

interface Call {
  id: Id
  params: unknown
  /** The request that the client now waits on. A modern client has none while it shows the question. */
  current?: { id: Id; params: unknown }
  /** The response that came meanwhile. */
  response?: Frame
  withdraw?(): void
}

/** A client that names no mode can show forms. */
function showsForms(capabilities: unknown): boolean {
  const modes = field(capabilities, 'elicitation')
  return isObject(modes) && ('form' in modes || !('url' in modes))
}

const substanceOf = (params: unknown): string =>
  JSON.stringify([field(params, 'name'), field(params, 'arguments')])

/** Gives what stands behind it `elicit`. */
export function withElicitation(connect: Connect): Connect {
  return (client) => {
    const requests = trackRequests('purser-question-')
    /** The open calls of a client that can be asked, by the id of their first request. */
    const calls = new Map<unknown, Call>()
    /** The questions that modern clients are showing, by their `requestState`. */
    const shown = new Map<unknown, { call: Call; resolve(answer: unknown): void }>()
    let sessionCapabilities: unknown

    function finish(call: Call): void {
      calls.delete(call.id)
      call.withdraw?.()
    }

    function abandon(call: Call): void {
      finish(call)
      server.send(frameOf(cancellation(call.id)))
    }

    async function askInSession(call: Call, params: object): Promise<unknown> {
      const { frame, response } = requests.open('elicitation/create', params)
      const { id } = frame.message
      call.withdraw = () => requests.settle({ id }) && client.receive(frameOf(cancellation(id)))
      client.receive(frame)
      return (await response).result
    }

    function askInResult(call: Call, id: Id, params: object): Promise<unknown> {
      const requestState = `${KEY}-${randomUUID()}`
      const timer = setTimeout(() => abandon(call), RETRY_PATIENCE_MS).unref()
      return new Promise((resolve) => {
        shown.set(requestState, { call, resolve })
        call.current = undefined
        call.withdraw = () => {
          clearTimeout(timer)
          shown.delete(requestState)
          resolve(undefined)
        }
        const inputRequests = { [KEY]: { method: 'elicitation/create', params } }
        client.receive(frameOf({ id, result: { resultType: 'input_required', inputRequests, requestState } }))
      })
    }

    const elicit: Elicit = (id, params) => {
      const call = calls.get(id)
      if (!call?.current) return undefined
      return isModern(call.params) ? askInResult(call, call.current.id, params) : askInSession(call, params)
    }

    /** Takes a modern client's second request for a call. An answer counts only for the call that was asked about. */
    function resume(id: Id, params: unknown): boolean {
      const question = shown.get(field(params, 'requestState'))
      if (!question || substanceOf(question.call.params) !== substanceOf(params)) return false
      const { call, resolve } = question
      call.current = { id, params }
      resolve(field(field(params, 'inputResponses'), KEY))
      call.withdraw?.()
      if (call.response) respond(call, call.response)
      return true
    }

    /** A second request has a progress token of its own. */
    function progress(frame: Frame): void {
      const token = field(frame.message.params, 'progressToken')
      const call = [...calls.values()].find(({ params }) => metaOf(params, 'progressToken') === token)
      const now = call ? metaOf(call.current?.params, 'progressToken') : token
      if (now === token) client.receive(frame)
      else if (now !== undefined) client.receive(edited(frame, ['params', 'progressToken'], now))
    }

    function respond(call: Call, frame: Frame): void {
      call.response = frame
      if (!call.current) return
      finish(call)
      client.receive(call.current.id === call.id ? frame : edited(frame, ['id'], call.current.id))
    }

    function receive(frame: Frame): void {
      const { id, method } = frame.message
      const call = method === undefined && calls.get(id)
      if (call) respond(call, frame)
      else if (method === 'notifications/progress') progress(frame)
      else client.receive(frame)
    }

    const server = connect({ ...client, receive, elicit })
    return {
      close: server.close,
      send(frame) {
        const { id, method, params } = frame.message
        if (requests.settle(frame.message)) return
        if (method === 'initialize') sessionCapabilities = field(params, 'capabilities')
        const cancelled = cancelledBy(frame.message)
        const given =
          cancelled !== undefined && [...calls.values()].find(({ current }) => current?.id === cancelled)
        if (given) return abandon(given)
        if (method !== undefined && id != null) {
          if (method === 'tools/call' && resume(id, params)) return
          // A modern client may use the id again once it has the question.
          const earlier = calls.get(id)
          if (earlier) abandon(earlier)
          if (method === 'tools/call' && showsForms(metaOf(params, META.capabilities) ?? sessionCapabilities))
            calls.set(id, { id, params, current: { id, params } })
        }
        server.send(frame)
      },
    }
  }
}
