// What each client tells its hooks, and how a hook has the client ask its user.
// https://docs.claude.com/en/docs/claude-code/hooks, https://developers.openai.com/codex/hooks,
// https://geminicli.com/docs/hooks/reference, https://cursor.com/docs/hooks
import * as v from 'valibot'
import type { ClientCall, Reading, SessionRef } from '../../shared/messages/gate-api.ts'
import { field } from '../../shared/schema.ts'

export interface HookEvent {
  /** A prompt was submitted, a tool gave a result, or a tool is about to run. */
  kind: 'prompt' | 'result' | 'check'
  /** The client's own tools that it is for. MCP tools are left out: those behind a gate are recorded there. */
  matcher?: string
}

export interface Hooks {
  events: Record<string, HookEvent>
  /** The output that raises the client's own question. */
  ask?(reason: string): object
  /** The output of a prompt hook, where the client wants one. Others add what is printed to the model's context. */
  proceed?: object
}

const prompt: HookEvent = { kind: 'prompt' }
const resultOf = (matcher: string): HookEvent => ({ kind: 'result', matcher })
const claudeResult = resultOf('WebFetch|WebSearch|Bash|PowerShell|Read|Grep')
const cursorResult = resultOf('^(Shell|Read|Grep|WebFetch|WebSearch)$')

// Codex cannot ask from a hook, and Cursor's hooks before a call must answer with a permission.
export const HOOKS: Record<string, Hooks> = {
  'claude-code': {
    events: {
      UserPromptSubmit: prompt,
      PreToolUse: { kind: 'check', matcher: 'WebFetch|Bash|PowerShell' },
      PostToolUse: claudeResult,
      PostToolUseFailure: claudeResult,
    },
    ask: (reason) => ({
      hookSpecificOutput: {
        hookEventName: 'PreToolUse',
        permissionDecision: 'ask',
        permissionDecisionReason: reason,
      },
    }),
  },
  cursor: {
    events: { beforeSubmitPrompt: prompt, postToolUse: cursorResult, postToolUseFailure: cursorResult },
    proceed: { continue: true },
  },
  'gemini-cli': {
    events: {
      BeforeAgent: prompt,
      BeforeTool: { kind: 'check', matcher: '^(web_fetch|run_shell_command)$' },
      AfterTool: resultOf(
        '^(web_fetch|google_web_search|run_shell_command|read_file|read_many_files|grep_search)$',
      ),
    },
    ask: (reason) => ({ decision: 'ask', reason, systemMessage: reason }),
  },
  codex: { events: { UserPromptSubmit: prompt, PostToolUse: resultOf('^Bash$') } },
  // These are what Purser's plugin for it sends.
  opencode: { events: { prompt, result: resultOf('^(bash|read|grep|webfetch|websearch)$') } },
}

const Text = v.nullish(v.string())

export const HookInput = v.looseObject({
  hook_event_name: v.string(),
  session_id: Text,
  conversation_id: Text,
  cwd: Text,
  workspace_roots: v.nullish(v.array(v.string())),
  /** Present where a subagent is at work, whose prompt the model wrote. */
  agent_id: Text,
  prompt: Text,
  tool_name: Text,
})
export type HookInput = v.InferOutput<typeof HookInput>

/** Gemini CLI appends to a prompt the files that it mentions, after this line. */
const ATTACHED = '--- Content from referenced files ---'

export function sessionOf(input: HookInput, client: string): SessionRef {
  const id = input.session_id ?? input.conversation_id ?? undefined
  return { client, id, cwd: input.workspace_roots?.[0] || input.cwd || undefined }
}

export function promptReadings(server: string, input: HookInput, session: SessionRef): Reading[] {
  const whole = input.prompt ?? ''
  if (input.agent_id) return [{ server, tool: "subagent's prompt", content: whole }]
  const [typed = '', ...attached] = whole.split(ATTACHED)
  const files =
    attached.length > 0 ? [{ server, tool: 'attached files', content: attached.join(''), session }] : []
  return [{ server, tool: 'prompt', content: typed, user: true, session }, ...files]
}

/** Cursor gives a tool's result as JSON in a string. */
const Output = v.union([v.pipe(v.string(), v.parseJson()), v.unknown()])

export function resultReadings(server: string, input: HookInput, session: SessionRef): Reading[] {
  const { tool_name: tool, tool_input: args, tool_response, tool_output, error, error_message } = input
  const content = tool_response ?? v.parse(Output, tool_output) ?? error ?? error_message ?? ''
  return tool ? [{ server, tool, args, content, session }] : []
}

/** What is about to leave. Gemini CLI's web tool takes its links inside a sentence. */
export function callsOf(
  server: string,
  { tool_name: tool, tool_input: args }: HookInput,
  session: SessionRef,
): ClientCall[] {
  const [command, url, sentence] = ['command', 'url', 'prompt'].map((key) => field(args, key))
  if (!tool) return []
  if (typeof command === 'string') return [{ server, tool, session, command }]
  if (typeof url === 'string') return [{ server, tool, session, url }]
  const links = typeof sentence === 'string' ? (sentence.match(/https?:\/\/\S+/gi) ?? []) : []
  return links.map((link) => ({ server, tool, session, url: link }))
}
