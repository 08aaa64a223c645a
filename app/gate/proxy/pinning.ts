// Puts what is pinned in the place of what is held, so that the model never reads the latter.
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { MAX_TOOL_NAME, ToolDefinition } from '../../../shared/messages/gate-api.ts'
import { errorFrame, type Frame, type Id } from '../../../shared/messages/link.ts'
import { field } from '../../../shared/schema.ts'
import { quote } from '../../../shared/wording/text.ts'
import { type Checkpoint, warn } from './checkpoint.ts'
import { edited, exact, written } from './exact.ts'

const MAX_CURSORS = 1000

export interface Pinning {
  /** A tool's definition, if this client has listed it and it is not held. */
  listed(tool: string): ToolDefinition | undefined
  /** Takes the answer to `tools/list`, and the parameters of that request. */
  tools(frame: Frame, id: Id, params: unknown): Promise<Frame>
  /** Takes the answer to `initialize` or `server/discover`. */
  greeting(frame: Frame): Promise<Frame>
}

/** Any other could be neither pinned nor called. */
const isCallable = (tool: unknown): tool is ToolDefinition =>
  v.is(ToolDefinition, tool) && tool.name.length <= MAX_TOOL_NAME

const toolsIn = (result: unknown): unknown[] => [field(result, 'tools') ?? []].flat()

export function openPinning(checkpoint: Checkpoint, server: string): Pinning {
  const listed = new Map<string, ToolDefinition>()
  /** The index of the page that each cursor leads to. */
  const cursors = new Map<unknown, number>()
  const observes = (): boolean => checkpoint.state().mode === 'observe'
  const unchecked = (what: string, error: unknown): string =>
    `The ${what} of ${quote(server)} could not be compared with their pins: ${messageOf(error)}`

  function pageOf(params: unknown, result: unknown) {
    const [cursor, next] = [field(params, 'cursor'), field(result, 'nextCursor')]
    const index = cursor ? (cursors.get(cursor) ?? 1) : 0
    if (cursors.size >= MAX_CURSORS) cursors.clear()
    if (next) cursors.set(next, index + 1)
    return { index, isLast: !next }
  }

  return {
    listed: (tool) => listed.get(tool),
    async tools(frame, id, params) {
      const { result } = frame.message
      const all = toolsIn(result)
      const tools = all.filter(isCallable)
      try {
        const page = pageOf(params, result)
        const { pinned, added } = await checkpoint.ask('gate/tools', { server, tools, page })
        const held = new Map<string, ToolDefinition | undefined>(pinned.map((tool) => [tool.name, tool]))
        for (const name of added) held.set(name, undefined)
        for (const tool of tools) listed.set(tool.name, tool)
        for (const name of held.keys()) listed.delete(name)
        if (held.size === 0 && (tools.length === all.length || observes())) return frame
        const message = exact(frame)
        const names = new Set(tools.map(({ name }) => name))
        const kept = toolsIn(message.result)
          .filter(isCallable)
          .filter(({ name }) => names.has(name))
          .flatMap((tool) => (held.has(tool.name) ? (held.get(tool.name) ?? []) : tool))
        return written({ ...message, result: Object.assign({}, message.result, { tools: kept }) })
      } catch (error) {
        if (observes()) return frame
        const hint = 'Run `purser status`.'
        return errorFrame(id, new PurserError('daemon_unavailable', unchecked('tools', error), hint, error))
      }
    },
    async greeting(frame) {
      const given = field(frame.message.result, 'instructions') ?? ''
      const instructions = typeof given === 'string' ? given : JSON.stringify(given)
      const checking = checkpoint.ask('gate/tools', { server, tools: [], instructions }).then(
        (answer) => answer.instructions,
        (error) => {
          if (instructions === '' || observes()) return undefined
          warn(unchecked('instructions', error))
          return ''
        },
      )
      // That a server has none is pinned too, but nothing need wait for that.
      const pinned = instructions === '' ? undefined : await checking
      return pinned === undefined ? frame : edited(frame, ['result', 'instructions'], pinned || undefined)
    },
  }
}
