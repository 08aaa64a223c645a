import * as v from 'valibot'
import { errorBody, PurserError } from '../../shared/errors.ts'
import { type Handler, type Id, unknownMethod } from '../../shared/messages/link.ts'
import {
  ACKNOWLEDGED,
  checkEnvelope,
  completed,
  DISCOVER,
  isModern,
  LEGACY_REVISIONS,
  LIST_CHANGES,
  LISTEN,
  MODERN_REVISION,
  ONLY_TOOLS,
  onSubscription,
} from '../../shared/messages/mcp.ts'
import { type ToolGroup, ToolGroups } from '../../shared/policy/tool-groups.ts'
import { field, parse } from '../../shared/schema.ts'
import { ActiveStrategies } from '../../shared/strategy/api.ts'
import type { Who } from '../daemon/callers.ts'
import type { Listener, OpenHost } from '../daemon/host.ts'
import { VERSION } from '../home/install.ts'
import { briefing, GUIDANCE } from './guidance.ts'
import type { Toolbox } from './toolbox.ts'

const INSTRUCTIONS =
  "Purser is the owner's wallet. You propose, and it decides under the owner's policy. " +
  'Check policy_status or simulate_proposal before a large payment, and give each payment an idempotencyKey. ' +
  'Do not repeat a rejected proposal, or split one to get under a limit: tell the owner. ' +
  'A pending_approval proposal runs by itself once approved; follow it with proposal_status.'

const SERVER_INFO = { name: 'purser', title: 'Purser', version: VERSION }
const CAPABILITIES = { tools: {}, resources: { listChanged: true }, prompts: { listChanged: true } }
const MAX_SUBSCRIPTIONS = 100

const Listen = v.object({
  notifications: v.object({
    promptsListChanged: v.optional(v.boolean()),
    resourcesListChanged: v.optional(v.boolean()),
  }),
})
const Initialize = v.object({ protocolVersion: v.optional(v.string()) })
const CallTool = v.object({ name: v.string(), arguments: v.optional(v.unknown()) })
const Cancelled = v.object({ requestId: v.union([v.string(), v.number()]) })

const asText = (value: unknown): object[] => [{ type: 'text', text: JSON.stringify(value) }]

/**
 * One client's side of MCP, in either revision. It keeps no state but its running calls and subscriptions, so a
 * client outlives a restart. `notify` reaches the client.
 */
export function openMcpSession(
  { agents, toolsOf }: Pick<OpenHost, 'agents' | 'toolsOf'>,
  toolbox: Toolbox,
  who: Who,
  notify: Listener,
): { handle: Handler; close(): void } {
  const running = new Map<Id, AbortController>()
  const subscriptions = new Map<Id, Listener>()
  let closed = false
  let wanted: ToolGroup[] | undefined

  /** The tools that the owner gave the agent, of those that its client asked for. */
  const offeredTo = async (agent: string): Promise<Toolbox> => toolbox.only(await toolsOf(agent)).only(wanted)

  // A client whose token has ended must still connect, to be told so by the tools.
  const offered = (): Promise<Toolbox> =>
    who()
      .then(offeredTo)
      .catch(() => toolbox.only(wanted))

  async function callTool(params: unknown, id: Id): Promise<object> {
    const { name, arguments: args } = parse(CallTool, params)
    toolbox.find(name)
    const controller = new AbortController()
    running.set(id, controller)
    try {
      const images: object[] = []
      // Node makes the signal only when it is asked for, which most calls never do.
      const call = {
        agent: await who(),
        attach: (image: object) => void images.push({ type: 'image', ...image }),
        get signal() {
          return controller.signal
        },
      }
      const result = await toolbox.run((await offeredTo(call.agent)).find(name), args, call)
      return { content: [...asText(result), ...images], structuredContent: result }
    } catch (error) {
      // No structuredContent, since clients check that against the output schema even on an error.
      return { isError: true, content: asText({ error: errorBody(error) }) }
    } finally {
      running.delete(id)
    }
  }

  const strategyTool = async () =>
    (await offered()).tools.find(({ name }) => name === 'get_active_strategies')

  async function strategies(): Promise<ActiveStrategies['strategies']> {
    const call = { agent: await who(), signal: new AbortController().signal }
    const tool = await strategyTool()
    return tool ? parse(ActiveStrategies, await toolbox.run(tool, {}, call)).strategies : []
  }

  // A client must connect also when the journal cannot be read, to be told so by the tools.
  const instructions = async (): Promise<string> =>
    (await strategyTool()) ? `${INSTRUCTIONS} ${await strategies().then(briefing, () => '')}` : INSTRUCTIONS

  async function initialize(params: unknown): Promise<object> {
    const asked = parse(Initialize, params ?? {}).protocolVersion
    if (!closed) agents.set(notify, who)
    return {
      protocolVersion: LEGACY_REVISIONS.find((revision) => revision === asked) ?? LEGACY_REVISIONS[0],
      capabilities: { ...CAPABILITIES, logging: {} },
      serverInfo: SERVER_INFO,
      instructions: await instructions(),
    }
  }

  async function discover(): Promise<object> {
    return {
      supportedVersions: [MODERN_REVISION],
      capabilities: CAPABILITIES,
      instructions: await instructions(),
    }
  }

  /** The request stays unanswered for as long as the subscription lasts. */
  function subscribe(params: unknown, id: Id): Promise<never> {
    const { notifications } = parse(Listen, params)
    if (subscriptions.size >= MAX_SUBSCRIPTIONS) {
      const message = `This client has ${MAX_SUBSCRIPTIONS} subscriptions.`
      throw new PurserError('rate_limited', message, 'Cancel one of them.')
    }
    const listener: Listener = (method) => {
      if (field(notifications, LIST_CHANGES.get(method) ?? '')) notify(method, onSubscription(id))
    }
    cancel(id)
    subscriptions.set(id, listener)
    notify(ACKNOWLEDGED, onSubscription(id, { notifications }))
    if (!closed) agents.set(listener, who)
    return new Promise(() => {})
  }

  function cancel(id: Id): void {
    running.get(id)?.abort()
    const listener = subscriptions.get(id)
    if (listener) agents.delete(listener)
    subscriptions.delete(id)
  }

  function inEitherRevision(method: string, params: unknown, id: Id): Promise<object> {
    if (method === 'tools/call') return callTool(params, id)
    if (method === 'tools/list')
      return import('./describe.ts').then(async ({ mcpDefinition }) => ({
        tools: (await offered()).tools.map(mcpDefinition),
      }))
    const answer = Object.hasOwn(GUIDANCE, method) ? GUIDANCE[method] : undefined
    if (!answer) throw unknownMethod(method)
    return strategies().then((active) => answer(active, params))
  }

  async function modern(method: string, params: unknown, id: Id): Promise<object> {
    checkEnvelope(params)
    if (method === LISTEN) return subscribe(params, id)
    const result = await (method === DISCOVER ? discover() : inEitherRevision(method, params, id))
    return completed(method, result, SERVER_INFO)
  }

  return {
    handle(method, params, id) {
      if (method === 'initialize') return initialize(params)
      if (method === 'notifications/cancelled') return cancel(parse(Cancelled, params).requestId)
      if (method === ONLY_TOOLS) wanted = parse(ToolGroups, field(params, 'groups'))
      if (id === undefined) return undefined
      if (isModern(params)) return modern(method, params, id)
      return method === 'ping' || method === 'logging/setLevel' ? {} : inEitherRevision(method, params, id)
    },
    close() {
      closed = true
      agents.delete(notify)
      for (const id of [...running.keys(), ...subscriptions.keys()]) cancel(id)
    },
  }
}
