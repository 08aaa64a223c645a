import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { rateLimit } from '../../shared/messages/rate-limit.ts'
import { offersTool, type ToolGroup } from '../../shared/policy/tool-groups.ts'
import { describeIssue } from '../../shared/schema.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Call, Tool } from './tool.ts'

const MAX_CALLS_PER_SECOND = 20_000
/** A JSON number is exact up to this many digits. */
const EXACT_DIGITS = 15

const Optional = v.object({ wrapped: v.object({ type: v.string() }) })

const Listed = v.object({ item: v.object({ entries: v.record(v.string(), v.any()) }) })

export interface Toolbox {
  tools: Tool[]
  find(name: string): Tool
  run(tool: Tool, args: unknown, call: Call): Promise<unknown>
  /** The tools of these groups. Without groups, all. */
  only(groups?: readonly ToolGroup[]): Toolbox
}

/** Models send 1.5 for "1.5" and "5" for 5, and a URL has only strings. */
function coerced(key: string, value: unknown, schema: v.GenericSchema): unknown {
  const { type } = v.is(Optional, schema) ? schema.wrapped : schema
  if (value === null) return undefined
  if (typeof value === 'number' && type === 'string') {
    if (String(value).replace(/^[-0.]+|\./g, '').length > EXACT_DIGITS) {
      throw new PurserError(
        'invalid_arguments',
        `${quote(key)} has more digits than a JSON number keeps.`,
        'Send it as a string.',
      )
    }
    return value.toLocaleString('en-US', { useGrouping: false, maximumSignificantDigits: EXACT_DIGITS })
  }
  if (Array.isArray(value) && v.is(Listed, schema))
    return value.map((item) => (isObject(item) ? coercedEntries(item, schema.item.entries) : item))
  if (typeof value !== 'string') return value
  if (type === 'number' && /^-?(\d{1,20}|\d{0,20}\.\d{1,20})$/.test(value.trim())) return Number(value)
  if (type === 'boolean' && /^(true|false)$/i.test(value)) return value.toLowerCase() === 'true'
  if (type === 'array') return value.split(',').flatMap((item) => item.trim() || [])
  if (type === 'picklist') return value.trim().toLowerCase()
  return value
}

const isObject = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** The known entries of an object. `check` is given each of the others. */
function coercedEntries(
  object: object,
  schemas: Record<string, v.GenericSchema>,
  check?: (key: string, value: unknown) => void,
): Record<string, unknown> {
  const given: Record<string, unknown> = {}
  for (const [key, value] of Object.entries(object)) {
    const schema = Object.hasOwn(schemas, key) ? schemas[key] : undefined
    if (schema) given[key] = coerced(key, value, schema)
    else check?.(key, value)
  }
  return given
}

/** Extra arguments do no harm, except those that are meant to change whether, where or how much money moves. */
function adviceOn(key: string, value: unknown, { effect, input }: Tool): string | undefined {
  if (/^(idempotency|max)/i.test(key)) return ''
  if (effect !== 'spend' || [null, false, 'false', ''].some((unset) => unset === value)) return undefined
  if (/^(dry|simulat|preview|test(_?(mode|only|run))?$)/i.test(key))
    return `For a dry run, ${'dryRun' in input.entries ? 'set dryRun' : 'call simulate_proposal'}. `
  return /^(min|slippage|to$|to_?address|recipient|receiver|destination)/i.test(key) ? '' : undefined
}

function parseArguments(tool: Tool, args: unknown): Record<string, unknown> {
  const { name, input } = tool
  const refuse = (message: string, advice = ''): PurserError =>
    new PurserError(
      'invalid_arguments',
      `${message}.`,
      `${advice}${name} takes: ${Object.keys(input.entries).join(', ') || 'nothing'}.`,
    )
  if (!isObject(args)) throw refuse('The arguments are not an object')

  const given = coercedEntries(args, input.entries, (key, value) => {
    const advice = adviceOn(key, value, tool)
    if (advice !== undefined) throw refuse(`${quote(key)} is not an argument`, advice)
  })
  const result = v.safeParse(input, given, { abortEarly: true })
  if (result.success) return result.output
  const [issue] = result.issues
  const schema = input.entries[String(issue.path?.[0]?.key)]
  const advice = schema && v.getDescription(schema)
  throw refuse(describeIssue(issue), advice ? `${advice} ` : '')
}

/** The tool, refusing to do the work of one that is outside these groups. */
const confined = (tool: Tool, groups: readonly ToolGroup[]): Tool => ({
  ...tool,
  run(args, call) {
    const other = tool.actsAs?.(args)
    if (!other || offersTool(groups, other)) return tool.run(args, call)
    const message = `This needs ${other}, which this agent does not have.`
    throw new PurserError('unknown_tool', message, 'The owner chooses which tools an agent has.')
  },
})

export function createToolbox(
  tools: Tool[],
  admit = rateLimit('tool calls', MAX_CALLS_PER_SECOND, MAX_CALLS_PER_SECOND, () => performance.now()),
): Toolbox {
  const byName = new Map(tools.map((tool) => [tool.name, tool]))
  const toolbox: Toolbox = {
    tools,
    only: (groups) =>
      groups
        ? createToolbox(
            tools.filter(({ name }) => offersTool(groups, name)).map((tool) => confined(tool, groups)),
            admit,
          )
        : toolbox,
    find(name) {
      const tool = byName.get(name)
      if (tool) return tool
      throw new PurserError(
        'unknown_tool',
        `There is no tool ${quote(name)} for this agent.`,
        `Use one of: ${[...byName.keys()].join(', ')}.`,
      )
    },
    async run(tool, args, call) {
      admit()
      return tool.run(parseArguments(tool, args ?? {}), call)
    },
  }
  return toolbox
}
