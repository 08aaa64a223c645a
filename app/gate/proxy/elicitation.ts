// A legacy client is sent `elicitation/create` while its call waits. A modern one gets the question as the call's
// result, and makes the call again, under a new id, with the answer.
// https://modelcontextprotocol.io/specification/2026-07-28/basic/patterns/mrtr
import { randomUUID } from 'node:crypto'
import { PurserError } from '../../../shared/errors.ts'
import { errorFrame, type Frame, frameOf, type Id, trackRequests } from '../../../shared/messages/link.ts'
import { cancellation, cancelledBy, isModern, LISTEN, META, metaOf } from '../../../shared/messages/mcp.ts'
import { field, isObject } from '../../../shared/schema.ts'
import { MINUTE } from '../../../shared/time.ts'
import { edited, spelledOut } from './exact.ts'
import type { Connect, Elicit } from './peer.ts'

const RETRY_PATIENCE_MS = 10 * MINUTE
const KEY = 'purser'

interface Call {
  /** Its id at the server. */
  id: Id
  first: Frame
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

function substanceOf(request: Frame): string {
  const { params } = spelledOut(request)
  return JSON.stringify([field(params, 'name'), field(params, 'arguments')])
}

/** Gives what stands behind it `elicit`. */
export function withElicitation(connect: Connect): Connect {
  return (client) => {
    const requests = trackRequests('purser-question-')
    /** The open calls of a client that can be asked, by their ids at the server. */
    const calls = new Map<unknown, Call>()
    /** The questions that modern clients are showing, by their `requestState`. */
    const shown = new Map<unknown, { call: Call; resolve(answer: unknown): void }>()
    let sessionCapabilities: unknown

    const mayAsk = (params: unknown): boolean =>
      showsForms(metaOf(params, META.capabilities) ?? sessionCapabilities)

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
      if (!call?.current || !mayAsk(call.first.message.params)) return undefined
      return isModern(call.first.message.params)
        ? askInResult(call, call.current.id, params)
        : askInSession(call, params)
    }

    /** Takes a modern client's second request for a call. An answer counts only for the call that was asked about. */
    function resume(id: Id, request: Frame): boolean {
      const { params } = request.message
      const question = shown.get(field(params, 'requestState'))
      if (!question || substanceOf(question.call.first) !== substanceOf(request)) return false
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
      const call = [...calls.values()].find(
        ({ first }) => metaOf(first.message.params, 'progressToken') === token,
      )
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

    /** A modern client may use an id again once it has the question, while the call keeps that id at the server. */
    function begin(id: Id, request: Frame): void {
      const { method, params } = request.message
      const earlier = calls.get(id)
      if (earlier && method === LISTEN) displace(earlier)
      const own = calls.has(id) ? `${KEY}-${randomUUID()}` : id
      if (own !== id || (method === 'tools/call' && mayAsk(params)))
        calls.set(own, { id: own, first: request, current: { id, params } })
      server.send(own === id ? request : edited(request, ['id'], own))
    }

    /** A subscription is known by its id in every notification, so it cannot be given another. */
    function displace(call: Call): void {
      abandon(call)
      const error = new PurserError(
        'invalid_request',
        "A subscription took this call's id.",
        'The call may have run.',
      )
      if (call.current) client.receive(errorFrame(call.current.id, error))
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
        if (method === undefined || id == null) server.send(frame)
        else if (method !== 'tools/call' || !resume(id, frame)) begin(id, frame)
      },
    }
  }
}
