import * as v from 'valibot'
import { errorBody } from '../../shared/errors.ts'
import { type Handler, type Id, unknownMethod } from '../../shared/messages/link.ts'
import { parse } from '../../shared/schema.ts'
import { ActiveStrategies } from '../../shared/strategy/api.ts'
import { VERSION } from '../home/install.ts'
import { briefing, GUIDANCE } from './guidance.ts'
import type { Toolbox } from './toolbox.ts'

/** Newest first. */
export const MCP_REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05']

const INSTRUCTIONS =
  "Purser is the owner's wallet. You propose, and it decides under the owner's policy. " +
  'Check policy_status or simulate_proposal before a large payment, and give each payment an idempotencyKey. ' +
  'Do not repeat a rejected proposal, or split one to get under a limit: tell the owner. ' +
  'A pending_approval proposal runs by itself once approved; follow it with proposal_status.'

const Initialize = v.object({ protocolVersion: v.optional(v.string()) })
const CallTool = v.object({ name: v.string(), arguments: v.optional(v.unknown()) })
const Cancelled = v.object({ requestId: v.union([v.string(), v.number()]) })

const asText = (value: unknown): object[] => [{ type: 'text', text: JSON.stringify(value) }]

/** One client's side of MCP. It keeps no state but its running calls, so a client outlives a restart. */
export function openMcpSession(
  toolbox: Toolbox,
  who: () => Promise<string>,
): { handle: Handler; close(): void } {
  const running = new Map<Id, AbortController>()

  async function callTool(params: unknown, id: Id): Promise<object> {
    const { name, arguments: args } = parse(CallTool, params)
    const tool = toolbox.find(name)
    const controller = new AbortController()
    running.set(id, controller)
    try {
      // Node makes the signal only when it is asked for, which most calls never do.
      const call = {
        agent: await who(),
        get signal() {
          return controller.signal
        },
      }
      const result = await toolbox.run(tool, args, call)
      return { content: asText(result), structuredContent: result }
    } catch (error) {
      // No structuredContent, since clients check that against the output schema even on an error.
      return { isError: true, content: asText({ error: errorBody(error) }) }
    } finally {
      running.delete(id)
    }
  }

  async function strategies(): Promise<ActiveStrategies['strategies']> {
    const call = { agent: await who(), signal: new AbortController().signal }
    return parse(ActiveStrategies, await toolbox.run(toolbox.find('get_active_strategies'), {}, call))
      .strategies
  }

  async function initialize(params: unknown): Promise<object> {
    const asked = parse(Initialize, params ?? {}).protocolVersion
    // A client must connect also when the journal cannot be read, to be told so by the tools.
    const guidance = await strategies().then(briefing, () => '')
    return {
      protocolVersion: MCP_REVISIONS.find((revision) => revision === asked) ?? MCP_REVISIONS[0],
      capabilities: {
        tools: {},
        logging: {},
        resources: { listChanged: true },
        prompts: { listChanged: true },
      },
      serverInfo: { name: 'purser', title: 'Purser', version: VERSION },
      instructions: `${INSTRUCTIONS} ${guidance}`,
    }
  }

  return {
    handle(method, params, id) {
      switch (method) {
        case 'tools/call':
          return id === undefined ? undefined : callTool(params, id)
        case 'tools/list':
          return import('./describe.ts').then(({ mcpDefinition }) => ({
            tools: toolbox.tools.map(mcpDefinition),
          }))
        case 'initialize':
          return initialize(params)
        case 'ping':
        case 'logging/setLevel':
          return {}
        case 'notifications/cancelled':
          return running.get(parse(Cancelled, params).requestId)?.abort()
        default: {
          const answer = Object.hasOwn(GUIDANCE, method) ? GUIDANCE[method] : undefined
          if (!answer) throw unknownMethod(method)
          return strategies().then((active) => answer(active, params))
        }
      }
    },
    close() {
      for (const controller of running.values()) controller.abort()
    },
  }
}
