// Claude Code's hooks: https://docs.claude.com/en/docs/claude-code/hooks

import { applyEdits, modify, parse } from 'jsonc-parser'
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import type { Reading } from '../../shared/messages/gate-api.ts'
import { remoteArgsOf } from '../clients/entry.ts'
import { nodeCommand } from '../desktop/node.ts'
import type { Home } from '../home/home.ts'
import { built } from '../home/install.ts'

const SERVER = 'claude-code'

// MCP tools are left out: those behind a gate are recorded there.
const SOURCES = 'WebFetch|WebSearch|Bash|PowerShell|Read|Grep'
const MATCHERS = { UserPromptSubmit: undefined, PostToolUse: SOURCES, PostToolUseFailure: SOURCES }

export const HookInput = v.object({
  hook_event_name: v.string(),
  prompt: v.optional(v.string()),
  tool_name: v.optional(v.string()),
  tool_input: v.optional(v.unknown()),
  tool_response: v.optional(v.unknown()),
  error: v.optional(v.unknown()),
})

export function readingOf(input: v.InferOutput<typeof HookInput>): Reading | undefined {
  const { hook_event_name: event, prompt, tool_name: tool, tool_input: args } = input
  if (event === 'UserPromptSubmit')
    return { server: SERVER, tool: 'prompt', content: prompt ?? '', user: true }
  if (!tool || !Object.hasOwn(MATCHERS, event)) return undefined
  return { server: SERVER, tool, args, content: input.tool_response ?? input.error ?? '' }
}

/** Claude Code runs a hook's command through a POSIX shell, on Windows too. */
export function hookCommand(home: Home): string {
  const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`
  return `${quoted(nodeCommand())} ${quoted(built('purser.js'))} hook record --home ${[home.dir, ...remoteArgsOf(home)].map(quoted).join(' ')}`
}

const Groups = v.array(
  v.object({ hooks: v.optional(v.array(v.object({ command: v.optional(v.string()) })), []) }),
)
const Settings = v.object({ hooks: v.optional(v.record(v.string(), v.unknown()), {}) })

/** The text of a settings.json with Purser's hooks running `command`, or without one, with none of Purser's. */
export function withHooks(text: string, command?: string): string {
  let edited = text.replace(/^\uFEFF/, '').trim() === '' ? '{}\n' : text.replace(/^\uFEFF/, '')
  const formattingOptions = { insertSpaces: true, tabSize: 2, eol: text.includes('\r\n') ? '\r\n' : '\n' }
  const set = (path: (string | number)[], value: unknown): void => {
    edited = applyEdits(edited, modify(edited, ['hooks', ...path], value, { formattingOptions }))
  }
  const eventsNow = (): Record<string, unknown> | undefined => {
    const settings: unknown = parse(edited) ?? {}
    return v.is(Settings, settings) ? (settings.hooks ?? {}) : undefined
  }
  let changed = false

  for (const [event, matcher] of Object.entries(MATCHERS)) {
    const events = eventsNow()
    const read = v.safeParse(Groups, events && (events[event] ?? []))
    if (!read.success) {
      throw new PurserError(
        'invalid_config',
        `"hooks.${event}" is not a list of hooks.`,
        'Correct the settings file.',
      )
    }
    const groups = read.output
    const at = groups.findIndex(({ hooks }) =>
      hooks.some((hook) => hook.command?.includes("' hook record --home ")),
    )
    const hooks = groups[at]?.hooks ?? []
    const within = hooks.findIndex((hook) => hook.command?.includes("' hook record --home "))
    if (hooks[within]?.command === command) continue
    changed = true
    if (at === -1) set([event, -1], { matcher, hooks: [{ type: 'command', command }] })
    else if (command) set([event, at, 'hooks', within, 'command'], command)
    else if (hooks.length > 1) set([event, at, 'hooks', within], undefined)
    else set(groups.length > 1 ? [event, at] : [event], undefined)
  }
  if (changed && Object.keys(eventsNow() ?? {}).length === 0) set([], undefined)
  return changed ? edited : text
}
