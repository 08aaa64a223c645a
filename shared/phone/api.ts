import * as v from 'valibot'
import { isLoopbackUrl } from '../config/loopback.ts'
import { HttpUrl } from '../config/url.ts'
import type { Api } from '../messages/api.ts'
import { Approval } from '../messages/approval.ts'
import { hex, Nothing, text } from '../schema.ts'

/** In dollars, where the owner names no other. */
export const DEFAULT_PHONE_LIMIT = '250'

export const PhoneName = v.pipe(text(60), v.trim(), v.minLength(1, 'Expected a name'))

/** Whoever reads the traffic to a relay could answer for the phone, so it is encrypted or stays on this machine. */
export const RelayUrl = v.config(
  v.pipe(
    text(200),
    HttpUrl,
    v.check((url) => !/[@?#]/.test(url), 'Expected an address with no login, query or fragment'),
    v.check(
      (url) => /^https:/i.test(url) || isLoopbackUrl(url),
      'Expected https, since anyone on the way could read plain http and answer for the phone',
    ),
    v.transform((url) => new URL(url).href.replace(/\/+$/, '')),
  ),
  { abortPipeEarly: true },
)

export const BotToken = v.pipe(
  v.string(),
  v.trim(),
  v.regex(
    /^\d{1,20}:[\w-]{20,100}$/,
    'Expected a bot token as BotFather gives it: digits, a colon and letters',
  ),
)

/** All that it takes to write to a phone, or to answer for it. Only the owner's client and the isolate see it. */
export const PhoneSecret = v.variant('transport', [
  v.object({ transport: v.literal('ntfy'), server: RelayUrl, topic: text(56) }),
  v.object({ transport: v.literal('telegram'), server: RelayUrl, token: BotToken, chat: v.number() }),
])
export type PhoneSecret = v.InferOutput<typeof PhoneSecret>

/** What anyone may know of a phone. */
export const Phone = v.object({
  id: v.string(),
  name: PhoneName,
  transport: v.picklist(['ntfy', 'telegram']),
  /** The ntfy server's host, or the bot's name. */
  relay: text(200),
  /** The most that one tap can approve, in dollars. */
  upTo: v.string(),
  addedAt: v.number(),
  suspended: v.optional(v.boolean()),
  /** Why the relay cannot be reached, if the unlocked wallet has found that it cannot. */
  problem: v.optional(v.string()),
})
export type Phone = v.InferOutput<typeof Phone>

const id = text(100)
const upTo = text(100)

export const PhoneAction = v.variant('type', [
  /** `box` is the PhoneSecret, encrypted under a key of the vault. */
  v.object({
    type: v.literal('add-phone'),
    ...v.pick(Phone, ['name', 'relay']).entries,
    upTo,
    box: text(2000),
  }),
  v.object({ type: v.literal('limit-phone'), id, upTo }),
])
export type PhoneAction = v.InferOutput<typeof PhoneAction>

/** A question of the gate. It cannot have the id, the kind or the fields of one of the wallet's. */
export const GateQuestion = v.object({
  ...v.omit(Approval, ['action', 'rows']).entries,
  id: v.pipe(id, v.regex(/^(call|tool)-[\w-]+$/, "Expected the id of one of the gate's questions")),
  kind: v.picklist(['call', 'tool-change']),
})

/** `shown` is the digest of the question on the card, and `by` names the phone. */
export const GateAnswer = v.object({ id, shown: hex(32), approved: v.boolean(), by: v.string() })
export type GateAnswer = v.InferOutput<typeof GateAnswer>

export const phoneIsolateApi = {
  /** Anyone may remove a phone, since that moves nothing. */
  'phone/remove': { params: v.object({ id }), result: Nothing },
  /** The daemon lists all that the gate asks now, and learns what phones have answered to it. */
  'phone/gate': {
    params: v.object({ questions: v.pipe(v.array(GateQuestion), v.maxLength(1000)) }),
    result: v.object({ answers: v.array(GateAnswer) }),
  },
} satisfies Api

/** What the owner gives to add a phone. `token` is a Telegram bot's. */
export const PhoneRequest = v.object({
  transport: Phone.entries.transport,
  server: v.optional(v.string()),
  name: v.optional(v.string()),
  upTo: v.optional(upTo),
  token: v.optional(v.string()),
})
export type PhoneRequest = v.InferOutput<typeof PhoneRequest>
