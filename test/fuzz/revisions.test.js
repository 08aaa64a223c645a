// Conversations through the parts of the gate that keep state between messages: the bridge from a legacy client to
// a modern server, the gate's own questions, and a server's. Either side may say anything, in any order.
import { setImmediate as settled } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { JSONRPCMessageSchema } from '@modelcontextprotocol/sdk/types.js'
import test from 'brittle'
import fc from 'fast-check'
import { askInClient } from '../../app/gate/proxy/ask-in-client.ts'
import { bridged } from '../../app/gate/proxy/bridge.ts'
import { trackContinuations } from '../../app/gate/proxy/continuations.ts'
import { withElicitation } from '../../app/gate/proxy/elicitation.ts'
import { lineOf } from '../../shared/messages/link.ts'
import * as mcp from '../../shared/messages/mcp.ts'
import { damaged, holds, junk } from '../support/fuzz.js'

/** On the wire, each string that begins with these digits is a number which a double would round. */
const LONG = '900719925474099300'
const long = (last) => `${LONG}${last}1`

function frame(message) {
  const line = JSON.stringify({ jsonrpc: '2.0', ...message }).replace(RegExp(`"(${LONG}\\d+)"`, 'g'), '$1')
  return { message: JSON.parse(line), line }
}

function check(isTrue, what, message) {
  if (!isTrue) throw new Error(`${what}: ${JSON.stringify(message)}`)
}

/** A stage of the gate between a client and a server. `flush` hands them what it has sent. */
function between(stage, { toClient, toServer }) {
  const heard = []
  const hear = (listener) => (sent) =>
    heard.push(() => listener(JSON.parse(lineOf(sent).replace(RegExp(`(?<=:)${LONG}\\d+`, 'g'), '"$&"'))))
  let inner
  const outer = stage((receiver) => {
    inner = receiver
    return { send: hear(toServer) }
  })({ receive: hear(toClient), ended() {} })
  return {
    inner,
    client: (message) => outer.send(frame(message)),
    server: (message) => inner.receive(frame(message)),
    async flush() {
      await settled()
      for (const deliver of heard.splice(0)) deliver()
    },
  }
}

const pick = (map, at) => [...map][at % map.size] ?? []
const stepsOf = (kinds) =>
  fc.array(
    fc.oneof(...Object.entries(kinds).map(([kind, value]) => fc.tuple(fc.constant(kind), fc.nat(3), value))),
    { minLength: 4, maxLength: 24, size: 'max' },
  )
const nothing = fc.constant()

const INPUTS = ['elicitation/create', 'sampling/createMessage', 'roots/list']
const FORM = { method: 'elicitation/create', params: { message: 'Who?', n: long(0) } }
const ASKING = { resultType: 'input_required', inputRequests: { a: FORM, b: FORM }, requestState: 'state' }
const DONE = { resultType: 'complete', structuredContent: { a: 1 }, tools: [{ name: 'a', outputSchema: {} }] }
const FAILURE = { error: { code: -32603, message: 'No.' } }
const DISCOVERED = {
  supportedVersions: [mcp.MODERN_REVISION],
  capabilities: { tools: { listChanged: true } },
  instructions: 'Be brief.',
  _meta: { [mcp.META.server]: { name: 'modern', version: '1' } },
}

const bridgeSteps = stepsOf({
  call: damaged({ progressToken: 1 }),
  keep: fc.tuple(fc.constantFrom('ping', 'resources/subscribe', 'logging/setLevel'), damaged({ uri: 'a:b' })),
  cancel: nothing,
  answer: fc.oneof(damaged(ASKING), damaged(ASKING), damaged(DONE), nothing),
  input: fc.boolean(),
  greet: nothing,
})

test('through the bridge, each request gets its own answer once, with all its digits, and no question outlives it', (t) =>
  holds(t, 600, damaged(DISCOVERED), bridgeSteps, async (discovered, steps) => {
    const [waiting, questions, working] = [new Map(), new Map(), new Map()]
    let [lastId, answered] = [0, 0]
    const wire = between(bridged, {
      toClient(message) {
        const { id, method, result, params } = message
        check(JSONRPCMessageSchema.safeParse(message).success, 'The client got what is not MCP', message)
        if (method === 'notifications/cancelled') questions.delete(params.requestId)
        else if (method) check(INPUTS.includes(method) && questions.set(id), 'No such input', message)
        else {
          const isOwn = !result || waiting.get(id) !== 'tools/call' || result.for === long(id)
          check(isOwn && waiting.delete(id), 'An answer is not that of an open request', message)
          answered++
        }
      },
      toServer(message) {
        const { id, method, params } = message
        if (method === 'initialize') wire.server({ id, ...FAILURE })
        if (method === mcp.DISCOVER) wire.server({ id, result: discovered })
        if (method === 'notifications/cancelled') working.delete(params.requestId)
        if (method !== 'tools/call') return
        const inputs = Object.values(params.inputResponses ?? {})
        check(mcp.isModern(params) && inputs.every(({ n }) => n === long(0)), 'A call was altered', message)
        working.set(id, params.arguments.n)
      },
    })
    function request(method, params) {
      waiting.set(++lastId, method)
      wire.client({ id: lastId, method, params })
    }
    async function greet() {
      request('initialize', { protocolVersion: '2025-06-18', capabilities: { elicitation: {} } })
      for (let turn = 0; turn < 3; turn++) await wire.flush()
    }
    const act = {
      call: (_at, _meta) => request('tools/call', { name: 'a', arguments: { n: long(lastId + 1) }, _meta }),
      keep: (_at, [method, params]) => request(method, params),
      cancel(at) {
        const [id] = pick(waiting, at)
        if (waiting.delete(id)) wire.client(mcp.cancellation(id))
      },
      answer(at, value) {
        const [id, n] = pick(working, at)
        const result = value?.constructor === Object ? { ...value, for: n } : value
        if (working.delete(id)) wire.server({ id, ...(value === undefined ? FAILURE : { result }) })
      },
      input(at, fails) {
        const [id] = pick(questions, at)
        if (questions.delete(id)) wire.client({ id, ...(fails ? FAILURE : { result: { n: long(0) } }) })
      },
      greet: (at) => at === 0 && greet(),
    }
    await greet()
    if (!mcp.offersModern(discovered)) return waiting.size === 0 && undefined
    for (const [kind, at, value] of steps) {
      await act[kind](at, value)
      await wire.flush()
    }
    while (waiting.size > 0 && working.size + questions.size > 0) {
      act.answer(0, DONE)
      act.input(0, false)
      await wire.flush()
    }
    return waiting.size + working.size + questions.size === 0 && (answered > 2 || undefined)
  }))

const ACCEPTED = { action: 'accept', content: { answer: 'once' } }
const questionSteps = stepsOf({
  call: fc.constantFrom('tools/call', 'tools/call', 'tools/call', 'tools/list', mcp.LISTEN),
  ask: nothing,
  reply: fc.tuple(damaged(ACCEPTED), fc.constantFrom('same', 'same', 'other arguments', 'other state')),
  cancel: nothing,
  answer: nothing,
})

test("an answer to the gate's question counts only for its own call, and each request gets its own result once", (t) =>
  holds(t, 1000, fc.boolean(), questionSteps, async (isModern, steps) => {
    const capabilities = { elicitation: {} }
    const _meta = isModern
      ? { [mcp.META.revision]: mcp.MODERN_REVISION, [mcp.META.capabilities]: capabilities }
      : {}
    const [waiting, questions, working] = [new Map(), new Map(), new Map()]
    const [asked, accepted, allowed] = [new Set(), new Set(), new Set()]
    let count = 0
    const wire = between(withElicitation, {
      toClient(message) {
        const { id, method, params, result, error } = message
        if (method === 'notifications/cancelled') return questions.delete(params.requestId)
        if (method) return questions.set(id, params.message.split('\n')[0])
        const n = waiting.get(id)
        check(waiting.delete(id), 'An answer to no open request', message)
        if (result?.requestState) questions.set(result.requestState, n)
        else check(error || result.for === n, "Another call's result", message)
      },
      toServer(message) {
        const { id, method, params } = message
        if (method === 'notifications/cancelled') working.delete(params.requestId)
        else if (params?.arguments) {
          check(!working.has(id), 'Two open requests have one id', message)
          working.set(id, params.arguments.n)
        }
      },
    })
    function request(method, n, more) {
      // A modern client has its id back once it has been given the question.
      let id = isModern ? 0 : ++count
      while (waiting.has(id)) id++
      waiting.set(id, n)
      wire.client({ id, method, params: { name: 'a', arguments: { n }, _meta, ...more } })
    }
    const act = {
      call: (_at, method) => request(method, long(++count)),
      ask(at) {
        const [id, n] = pick(working, at)
        if (id === undefined || asked.has(n)) return
        asked.add(n)
        const verdict = { id: 'call-1', question: { text: n } }
        askInClient(wire.inner, id, verdict)?.then((answer) => answer !== 'dismissed' && allowed.add(n))
      },
      reply(at, [result, how]) {
        const [key, n] = pick(questions, at)
        if (!questions.delete(key)) return
        if (result?.action === 'accept' && (how === 'same' || !isModern)) accepted.add(n)
        if (!isModern) return wire.client({ id: key, result })
        const requestState = how === 'other state' ? `${key}0` : key
        const given = how === 'other arguments' ? long(++count) : n
        request('tools/call', given, { requestState, inputResponses: { purser: result } })
      },
      cancel(at) {
        const [id] = pick(waiting, at)
        if (waiting.delete(id)) wire.client(mcp.cancellation(id))
      },
      answer(at) {
        const [id, n] = pick(working, at)
        if (working.delete(id)) wire.server({ id, result: { for: n } })
      },
    }
    if (!isModern) wire.client({ id: 'hello', method: 'initialize', params: { capabilities } })
    for (const [kind, at, value] of steps) {
      act[kind](at, value)
      await wire.flush()
    }
    while (working.size > 0) act.answer(0)
    await wire.flush()
    return waiting.size === 0 && [...allowed].every((n) => accepted.has(n)) && (allowed.size > 0 || undefined)
  }))

test("a call goes on unjudged only once, and only with the arguments and the state of the server's question", (t) => {
  const call = { tool: 'send_money', args: { to: 'ann', amount: '1' } }
  const again = damaged({ ...call, params: { requestState: 'state', inputResponses: { a: {} } } })
  return holds(t, 2000, damaged(ASKING), fc.oneof(again, junk), (result, request) => {
    const continuations = trackContinuations()
    const { tool, args, params } = request ?? {}
    continuations.note(call, result)
    if (!continuations.take({ tool, args }, params)) return
    return (
      result.resultType === 'input_required' &&
      isDeepStrictEqual(
        [tool, args, params.requestState ?? null],
        [call.tool, call.args, result.requestState ?? null],
      ) &&
      continuations.take({ tool, args }, params) === undefined
    )
  })
})
