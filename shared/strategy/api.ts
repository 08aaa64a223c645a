import * as v from 'valibot'
import type { Api } from '../messages/api.ts'
import { Request } from '../money/request.ts'
import { Nothing, text } from '../schema.ts'
import { Activated, Activation, Attachment, MAX_ATTACHMENTS } from './activation.ts'

export const Source = v.pick(Activation, ['name', 'text'])
export type Source = v.InferOutput<typeof Source>

/** A strategy under one name: the file on disk, and the text that the owner activated. */
export const ListedStrategy = v.object({
  name: v.string(),
  state: v.picklist(['draft', 'active', 'expired']),
  draft: v.optional(v.string()),
  /** Why the file cannot be read. */
  problem: v.optional(v.string()),
  activated: v.optional(Activated),
})
export type ListedStrategy = v.InferOutput<typeof ListedStrategy>

export const Step = v.object({
  strategy: v.string(),
  /** "ask" goes to the owner. "held" is wanted and cannot be done now; "idle" needs nothing. */
  status: v.picklist(['ready', 'ask', 'held', 'idle']),
  summary: v.string(),
  why: v.string(),
  request: v.optional(Request),
})
export type Step = v.InferOutput<typeof Step>

/** Target against actual, in percent, lent funds included. */
export const Standing = v.object({
  strategy: v.string(),
  chain: v.string(),
  drift: v.number(),
  shares: v.array(v.object({ symbol: v.string(), target: v.number(), actual: v.number(), usd: v.number() })),
})
export type Standing = v.InferOutput<typeof Standing>

export const Plan = v.object({ allocations: v.array(Standing), steps: v.array(Step) })
export type Plan = v.InferOutput<typeof Plan>

export const AutopilotState = v.object({
  /** The names of the active strategies. */
  strategies: v.array(v.string()),
  checkedAt: v.optional(v.number()),
  lastAction: v.optional(
    v.object({
      at: v.number(),
      strategy: v.string(),
      summary: v.string(),
      /** These two are there for a proposal. */
      id: v.optional(v.string()),
      status: v.optional(v.string()),
    }),
  ),
  /** What it wanted to do at that check and could not, with the cause. */
  held: v.array(v.omit(Step, ['status', 'request'])),
})
export type AutopilotState = v.InferOutput<typeof AutopilotState>

export const strategyApi = {
  'strategy/list': { params: Nothing, result: v.object({ strategies: v.array(ListedStrategy) }) },
  /** The owner's own save, which replaces any draft of that name. */
  'strategy/save': { params: Source, result: Nothing },
  /** Deletes the draft. A text that is in force stays so. */
  'strategy/delete': { params: v.object({ name: text(255) }), result: Nothing },
  'strategy/attachments': {
    params: v.object({ files: v.pipe(v.array(text(200)), v.maxLength(MAX_ATTACHMENTS)) }),
    result: v.object({ attachments: v.array(Attachment) }),
  },
  /** With a draft, the plan is as if that were active too. Planning signs and records nothing. */
  'strategy/plan': { params: v.object({ draft: v.optional(Source) }), result: Plan },
} satisfies Api
export type StrategyApi = typeof strategyApi

export const ActiveStrategies = v.object({
  strategies: v.array(
    v.object({
      name: v.string(),
      content: v.string(),
      activatedAt: v.number(),
      expiresAt: v.optional(v.number()),
    }),
  ),
})
export type ActiveStrategies = v.InferOutput<typeof ActiveStrategies>

export const SavedDraft = v.object({
  name: v.string(),
  status: v.picklist(['draft']),
  /** Set where the draft got another name than was asked for. */
  note: v.optional(v.string()),
  problems: v.array(v.object({ line: v.number(), message: v.string() })),
})

/** Whether the file differs from the text in force. */
export const isEdited = ({ draft, activated }: ListedStrategy): boolean =>
  draft !== undefined && activated !== undefined && draft !== activated.text
