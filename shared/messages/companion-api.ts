import * as v from 'valibot'
import { integer, Nothing, text } from '../schema.ts'
import type { Api } from './api.ts'
import { SignedAction } from './owner-action.ts'
import { Page } from './wallet-api.ts'

export const MAX_CHAT_CHARACTERS = 8000

export const ChatText = v.pipe(
  text(MAX_CHAT_CHARACTERS),
  v.check((value) => value.trim() !== '', 'The message is empty'),
)

/** What the owner signs. The signature's challenge names the message's one place in one inbox. */
export const OwnerMessage = v.object({ type: v.literal('chat'), text: ChatText, at: integer(0) })
export type OwnerMessage = v.InferOutput<typeof OwnerMessage>

export const ChatMessage = v.object({
  /** Rises with each message. */
  id: v.number(),
  at: v.number(),
  agent: v.string(),
  /** "unverified" is a message in the owner's name that none of the owner's present keys signed. */
  from: v.picklist(['owner', 'agent', 'unverified']),
  text: v.string(),
  /** What the agent calls itself. */
  name: v.optional(v.string()),
  /** Whether the agent has fetched the owner's message. */
  read: v.optional(v.boolean()),
})
export type ChatMessage = v.InferOutput<typeof ChatMessage>

const agent = text(64)

export const companionApi = {
  'companion/challenge': { params: v.object({ agent }), result: v.object({ challenge: v.string() }) },
  'companion/send': { params: v.object({ agent, signed: SignedAction }), result: ChatMessage },
  /** Newest first; `before` is a message's id. */
  'companion/history': { params: Page, result: v.object({ messages: v.array(ChatMessage) }) },
  /** How many replies the owner has not had on screen. */
  'companion/unread': { params: Nothing, result: v.object({ unread: v.number() }) },
  /** The owner has had the messages up to this id on screen. */
  'companion/seen': { params: v.object({ id: integer(1) }), result: Nothing },
} satisfies Api
