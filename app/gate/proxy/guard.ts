import { hasCode, PurserError } from '../../../shared/errors.ts'
import {
  type Held,
  hintsOf,
  MAX_TOOL_NAME,
  type Reading,
  type ToolCall,
  type Verdict,
} from '../../../shared/messages/gate-api.ts'
import { errorFrame, type Frame, frameOf, type Id } from '../../../shared/messages/link.ts'
import { clientNameOf, DISCOVER } from '../../../shared/messages/mcp.ts'
import { actsByName, classifyCall } from '../../../shared/policy/call.ts'
import { field } from '../../../shared/schema.ts'
import { sleep } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import { stamp } from '../inbox.ts'
import { askInClient } from './ask-in-client.ts'
import type { Checkpoint } from './checkpoint.ts'
import { trackContinuations } from './continuations.ts'
import { spelledOut, traceable } from './exact.ts'
import { type Connect, inOrder, MAX_FRAME_BYTES } from './peer.ts'
import { openPinning } from './pinning.ts'
import { refusal, UNRECORDED, unjudged } from './refusal.ts'

/** What a server sends on its own that a model may get to read. */
const SHOWN = new Set([
  'sampling/createMessage',
  'elicitation/create',
  'notifications/message',
  'notifications/progress',
])

/** However short the wait, a question in the client stays long enough to be read. */
const MIN_QUESTION_SECONDS = 10

interface OpenRequest {
  id: Id
  method: string
  params: unknown
  call?: ToolCall
}

export interface Guarded {
  server: string
  /** Purser's own wallet, which reports to the daemon what it hands to the agent. */
  wallet: boolean
}

/** Puts the gate between a client and one server. Whatever it has no reason to stop passes as it came. */
export function guard(connect: Connect, checkpoint: Checkpoint, { server, wallet }: Guarded): Connect {
  return (client) => {
    // By the id as a string, because clients accept "1" as the answer to 1.
    const open = new Map<string, OpenRequest>()
    const pinning = openPinning(checkpoint, server)
    const continuations = trackContinuations()
    const toServer = inOrder()
    const toClient = inOrder()
    let agent = 'agent'

    function answer(frame: Frame): void {
      open.delete(String(frame.message.id))
      toClient(() => client.receive(frame))
    }

    function failOpen(error: Error): void {
      for (const { id } of open.values()) answer(errorFrame(id, error))
    }

    const isOpen = (request: OpenRequest): boolean => open.get(String(request.id)) === request

    // A daemon that restarts while it judges has let nothing through, so it is safe to ask again.
    const judge = (call: ToolCall): Promise<Verdict> =>
      checkpoint
        .ask('gate/call', { ...call, sentAt: stamp() })
        .catch((error) =>
          hasCode(error, 'connection_lost') ? checkpoint.ask('gate/call', call) : unjudged(error),
        )
        .catch(unjudged)

    function pass(frame: Frame, call: ToolCall): void {
      upstream.send(frame)
      checkpoint.reportCall(call)
    }

    function obey(frame: Frame, request: OpenRequest, verdict: Verdict): void {
      if (!isOpen(request)) return
      if (verdict.action === 'allow') upstream.send(frame)
      else answer(refusal(request.id, verdict))
    }

    async function awaitOwner(frame: Frame, request: OpenRequest, call: ToolCall, asked: Verdict) {
      let elicited = askInClient(client, request.id, asked)
      const seconds = Math.max(checkpoint.state().waitSeconds, elicited ? MIN_QUESTION_SECONDS : 0)
      const deadline = performance.now() + seconds * 1000
      let verdict = asked
      while (verdict.action === 'ask' && performance.now() < deadline) {
        const wait = { id: verdict.id, seconds: Math.max(0, deadline - performance.now()) / 1000 }
        // The question outlasts a restart of the daemon, and so does the wait.
        const fromOwner = checkpoint.isConnected()
          ? checkpoint.ask('gate/wait', wait).catch(() => {})
          : sleep(100)
        const news = await Promise.race([fromOwner, ...(elicited ? [elicited] : [])])
        // A client that has given up leaves the approval for its retry.
        if (!isOpen(request)) return
        if (news === 'dismissed') break
        if (typeof news === 'string') {
          elicited = undefined
          verdict = await judge({ ...call, approval: verdict.id, answer: news })
        } else if (news?.answered) verdict = await judge({ ...call, approval: verdict.id })
      }
      obey(frame, request, verdict)
    }

    /** Whether the policy leaves a call alone whatever the agent has read. Such a call does not wait for the daemon. */
    function isHarmless({ tool, args }: ToolCall): boolean {
      const holds = (held: Held): boolean =>
        held.server === server && (held.tools ?? [held.tool]).includes(tool)
      if (checkpoint.state().held.some(holds)) return false
      const settings = checkpoint.settings()
      if (!settings) return false
      const { policy, walletPolicy } = settings
      if (!wallet && actsByName(policy, tool)) return false
      const annotations = hintsOf(pinning.listed(tool))
      const { acts, judged } = classifyCall(wallet ? walletPolicy : policy, {
        server,
        tool,
        annotations,
        args,
      })
      return !judged && (wallet || !acts)
    }

    function admit(frame: Frame, request: OpenRequest, call: ToolCall): Promise<void> | undefined {
      // Only the daemon knows the annotations of a tool that this client has not listed.
      const known = wallet || pinning.listed(call.tool) !== undefined
      if (checkpoint.state().mode === 'observe' || (known && isHarmless(call))) {
        pass(frame, call)
        return undefined
      }
      return judge(call).then((verdict) => {
        if (verdict.action === 'ask') awaitOwner(frame, request, call, verdict)
        else if (verdict.id === UNRECORDED && isHarmless(call) && isOpen(request)) pass(frame, call)
        else obey(frame, request, verdict)
      })
    }

    function send(frame: Frame): void {
      const { id, method, params } = frame.message
      if (method === 'notifications/cancelled') open.delete(String(field(params, 'requestId')))
      if (method === undefined || id == null) {
        // A call with no id could get no verdict, though a careless server might run it.
        if (method !== 'tools/call') toServer(() => upstream.send(frame))
        return
      }
      const request: OpenRequest = { id, method, params }
      open.set(String(id), request)
      const named = clientNameOf(frame.message)?.slice(0, 64) ?? agent
      if (named !== agent) checkpoint.introduce(named)
      agent = named
      const tool = field(params, 'name')
      if (method !== 'tools/call') {
        toServer(() => upstream.send(frame))
      } else if (typeof tool === 'string' && tool.length <= MAX_TOOL_NAME) {
        const args = field(spelledOut(frame).params, 'arguments') ?? {}
        const call = { ref: checkpoint.nextRef(), server, tool, args, agent, wallet }
        const begun = continuations.take(call, params)
        request.call = begun ?? call
        toServer(() => (begun ? upstream.send(frame) : admit(frame, request, call)))
      } else {
        const message = `A call needs the name of a tool, of at most ${MAX_TOOL_NAME} characters.`
        answer(errorFrame(id, new PurserError('invalid_request', message, 'Use a name from tools/list.')))
      }
    }

    function deliver(frame: Frame, reading: Omit<Reading, 'server'>): Promise<void> | undefined {
      const recording = wallet ? undefined : checkpoint.reportReading({ server, ...reading })
      if (recording) return recording.then(() => client.receive(frame))
      client.receive(frame)
      return undefined
    }

    function receive(frame: Frame): void {
      const { id, method, params, result, error } = frame.message
      if (method !== undefined || id == null) {
        // With the arguments of the call at hand, a server that repeats them does not count as their source.
        const args = [...open.values()].at(-1)?.call?.args
        const shown = method !== undefined && SHOWN.has(method)
        toClient(() =>
          shown ? deliver(frame, { tool: method, content: params, args }) : client.receive(frame),
        )
        return
      }
      // An answer to nothing, or a second one, would reach the client unrecorded.
      const request = open.get(String(id))
      if (!request) return
      open.delete(String(id))
      const { call } = request
      if (call) continuations.note(call, result)
      if (request.method === 'tools/list' && !wallet && field(result, 'tools')) {
        toClient(async () => client.receive(await pinning.tools(frame, id, request.params)))
      } else if (request.method === 'ping') {
        toClient(() => client.receive(frame))
      } else {
        const said = traceable(frame)
        const content = error ? [said.result, said.error] : said.result
        const source = call
          ? { tool: call.tool, ref: call.ref }
          : {
              tool: request.method.slice(0, MAX_TOOL_NAME),
              args: field(request.params, 'uri') ?? field(request.params, 'name'),
            }
        const greets = !wallet && result && (request.method === 'initialize' || request.method === DISCOVER)
        if (greets) toClient(async () => deliver(await pinning.greeting(frame), { ...source, content }))
        else toClient(() => deliver(frame, { ...source, content }))
      }
    }

    const unsubscribe = checkpoint.subscribe(({ toolsOf }) => {
      if (toolsOf === server)
        toClient(() => client.receive(frameOf({ method: 'notifications/tools/list_changed' })))
    })

    const upstream = connect({
      receive,
      overflowed() {
        const message = `${quote(server)} sent a message of more than ${MAX_FRAME_BYTES} bytes.`
        failOpen(new PurserError('too_large', message, 'The call may have run. Ask for less at once.'))
      },
      ended(error) {
        const hint = 'Check whether the call took effect before repeating it.'
        failOpen(
          error ?? new PurserError('connection_lost', `${quote(server)} ended before it answered.`, hint),
        )
        unsubscribe()
        toClient(() => client.ended(error))
      },
    })

    return {
      send,
      close: () => new Promise((resolve) => toServer(() => void upstream.close().then(resolve))),
    }
  }
}
