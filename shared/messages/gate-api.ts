import * as v from 'valibot'
import { Mode, ServerName } from '../config/gate.ts'
import { Decision, Proposal, Violation } from '../money/proposal.ts'
import { integer, Nothing, text } from '../schema.ts'
import type { Api } from './api.ts'
import { LedgerEntry, Verification } from './ledger.ts'
import { Evidence } from './origin.ts'
import { Page } from './wallet-api.ts'

/** What waits under one question. Where `tool` is not the name of the one tool that is held, `tools` has the names. */
const Held = v.object({
  id: v.string(),
  server: v.string(),
  tool: v.string(),
  tools: v.optional(v.array(v.string())),
})
export type Held = v.InferOutput<typeof Held>

/** What a running gate obeys. The notification "gate/changed" brings it anew whenever a verdict may differ. */
export const GateState = v.object({
  mode: Mode,
  waitSeconds: v.number(),
  /** The changed and added tools, and the changed instructions, that the owner has not accepted. */
  held: v.array(Held),
  /** A server whose clients should list its tools again. */
  toolsOf: v.optional(v.string()),
})
export type GateState = v.InferOutput<typeof GateState>

/** Which conversation a hook speaks of. */
export const SessionRef = v.object({
  /** From `clientProcess()`. The gates of the same client follow the session that its hooks named last. */
  client: text(400),
  /** The client's own id for the conversation. */
  id: v.optional(text(200)),
  /** The project's folder. */
  cwd: v.optional(text(4096)),
})
export type SessionRef = v.InferOutput<typeof SessionRef>

export const Greeting = v.object({
  command: v.picklist(['wrap', 'serve']),
  /** The wrapped server's name, or those of all upstreams. */
  server: v.string(),
  pid: v.number(),
  agent: text(64),
  /** The absolute path given as `--config`. */
  config: v.optional(v.string()),
  startedAt: v.number(),
  client: v.optional(SessionRef.entries.client),
  /** Where it runs, and the folders that its servers were given. */
  folders: v.optional(v.array(text(4096))),
})
export type Greeting = v.InferOutput<typeof Greeting>

/** `problem` says why the gate still runs on its earlier settings. */
export const RunningGate = v.object({ ...Greeting.entries, mode: Mode, problem: v.optional(v.string()) })
export type RunningGate = v.InferOutput<typeof RunningGate>

export const MAX_TOOL_NAME = 200

export const ToolDefinition = v.looseObject({ name: v.string() })
export type ToolDefinition = v.InferOutput<typeof ToolDefinition>

/** A page's place in a server's list of tools. */
const ListPage = v.object({ index: integer(0), isLast: v.boolean() })
export type ListPage = v.InferOutput<typeof ListPage>

/** The annotations that can make a tool count as acting on the world. */
export function hintsOf(tool: ToolDefinition | undefined): {
  readOnlyHint?: boolean
  destructiveHint?: boolean
} {
  const { readOnlyHint, destructiveHint }: Record<string, unknown> = Object.assign({}, tool?.annotations)
  const flag = (hint: unknown): boolean | undefined => (typeof hint === 'boolean' ? hint : undefined)
  return { readOnlyHint: flag(readOnlyHint), destructiveHint: flag(destructiveHint) }
}

/** When a gate sent a report, in microseconds on the machine's monotonic clock. */
const SentAt = v.optional(v.number())

export const ClientAnswer = v.picklist(['once', 'session', 'deny'])
export type ClientAnswer = v.InferOutput<typeof ClientAnswer>

export const ToolCall = v.object({
  sentAt: SentAt,
  /** The gate's own number for the call, which its result repeats. */
  ref: v.number(),
  server: ServerName,
  tool: text(MAX_TOOL_NAME),
  args: v.unknown(),
  agent: text(64),
  /** The server is Purser's own wallet, which judges its calls itself. */
  wallet: v.optional(v.boolean()),
  /** The gate has let the call through already, and only wants it recorded. */
  passed: v.optional(v.boolean()),
  /** The approval that this call has been waiting for. */
  approval: v.optional(text(100)),
  /** What the user said to that approval in the client's own window. It counts for this gate's call alone. */
  answer: v.optional(ClientAnswer),
})
export type ToolCall = v.InferOutput<typeof ToolCall>

export const Verdict = v.object({
  id: v.string(),
  action: Decision,
  violations: v.array(Violation),
  /** Set on an ask that the client may put to its user. `session` says what that answer would cover. */
  question: v.optional(v.object({ text: v.string(), session: v.optional(v.string()) })),
})
export type Verdict = v.InferOutput<typeof Verdict>

export const Reading = v.object({
  sentAt: SentAt,
  server: ServerName,
  /** A tool's name, or a method such as "resources/read". */
  tool: text(MAX_TOOL_NAME),
  content: v.unknown(),
  /** What was asked for, where there is no `ref`. */
  args: v.optional(v.unknown()),
  /** The call that this is the result of. */
  ref: v.optional(v.number()),
  /** It came through the client's prompt hook. The daemon tells the user's words from injected messages. */
  user: v.optional(v.boolean()),
  /** Given by hooks. A prompt without one asks for nothing in any session. */
  session: v.optional(SessionRef),
})
export type Reading = v.InferOutput<typeof Reading>

/** What a client's own tool is about to do. A web tool gives `url`, and a shell `command`. */
export const ClientCall = v.object({
  server: ServerName,
  tool: text(MAX_TOOL_NAME),
  session: SessionRef,
  url: v.optional(v.string()),
  command: v.optional(v.string()),
})
export type ClientCall = v.InferOutput<typeof ClientCall>

/** The `data.call` of a call's entry in the ledger. Its arguments are redacted, and long ones are cut. */
export const CallRecord = v.object({
  server: v.string(),
  tool: v.string(),
  args: v.unknown(),
  decision: Decision,
  violations: v.array(Violation),
  evidence: v.optional(Evidence),
})
export type CallRecord = v.InferOutput<typeof CallRecord>

/** One proposal, call or event, with all that the ledger says about it. */
const Case = v.object({
  id: v.string(),
  /** Oldest first. */
  entries: v.array(LedgerEntry),
  /** As it stands now. */
  proposal: v.optional(Proposal),
})
export type Case = v.InferOutput<typeof Case>

/** The call that a case is about, as it was judged. */
export function callOf({ entries }: Case): CallRecord | undefined {
  const call = entries[0]?.data?.call
  return v.is(CallRecord, call) ? call : undefined
}

export const Incident = v.object({
  ...Case.entries,
  call: v.optional(CallRecord),
  verification: Verification,
})
export type Incident = v.InferOutput<typeof Incident>

/** `number` and `at` are those of its latest entry that the filter matches. */
export const ActivityRow = v.object({ ...Case.entries, number: v.number(), at: v.number() })
export type ActivityRow = v.InferOutput<typeof ActivityRow>

const LedgerFilter = v.object({
  /** A type, or its part before a dot, such as "proposal". */
  type: v.optional(text(100)),
  /** The type of a proposal's action, such as "x402". */
  action: v.optional(text(40)),
  agent: v.optional(text(64)),
  /** An entry must have a word, an address or a hash that begins with each of these words. */
  text: v.optional(text(500)),
  /** From this time on, and before that one. */
  since: v.optional(v.number()),
  until: v.optional(v.number()),
})
export type LedgerFilter = v.InferOutput<typeof LedgerFilter>

const LedgerQuery = v.object({ ...Page.entries, ...LedgerFilter.entries })

export const gateApi = {
  /** Announces a gate. Said again, it replaces what was said before. */
  'gate/open': { params: Greeting, result: GateState },
  'gate/call': { params: ToolCall, result: Verdict },
  /** Returns when the approval is answered, or after `seconds`. */
  'gate/wait': {
    params: v.object({ id: text(100), seconds: v.pipe(v.number(), v.minValue(0), v.maxValue(3600)) }),
    result: v.object({ answered: v.boolean() }),
  },
  'gate/read': { params: Reading, result: Nothing },
  /** With a `reason`, the hook has the client ask its user. Without one it prints nothing: it never permits. */
  'gate/check': { params: ClientCall, result: v.object({ reason: v.optional(v.string()) }) },
  /** One page of a server's tools, or else its `instructions`, which may be empty. The result says what is held. */
  'gate/tools': {
    params: v.object({
      server: ServerName,
      tools: v.pipe(v.array(v.looseObject({ name: text(MAX_TOOL_NAME) })), v.maxLength(10_000)),
      page: v.optional(ListPage, { index: 0, isLast: false }),
      instructions: v.optional(v.string()),
    }),
    result: v.object({
      /** The earlier definition of each tool that has changed. */
      pinned: v.array(ToolDefinition),
      added: v.optional(v.array(v.string()), []),
      /** The earlier instructions, if they have changed. */
      instructions: v.optional(v.string()),
    }),
  },
  /** Puts a changed tool that was denied before the owner again. The tool stays held, so anyone may. */
  'gate/reopen': { params: v.object({ id: text(100) }), result: Nothing },
  /** Returns once all that this connection sent before has arrived. */
  'gate/sync': { params: Nothing, result: Nothing },
  'gate/status': {
    params: Nothing,
    result: v.object({
      gates: v.array(RunningGate),
      heldTools: GateState.entries.held,
    }),
  },
} satisfies Api
export type GateApi = typeof gateApi

/** The owner's questions about the ledger. */
export const ledgerApi = {
  /** By the id of a call or a proposal, or by an entry's number. */
  'gate/incident': { params: v.object({ id: v.union([integer(1), text(100)]) }), result: Incident },
  /** Newest first. Where `next` is given there may be more, below that number. */
  'gate/search': {
    params: LedgerQuery,
    result: v.object({ entries: v.array(LedgerEntry), next: v.optional(v.number()) }),
  },
  /** The same, with one row for all the entries of a proposal or a call. */
  'gate/activity': {
    params: LedgerQuery,
    result: v.object({ rows: v.array(ActivityRow), next: v.optional(v.number()) }),
  },
} satisfies Api
