// Telegram's Bot API: https://core.telegram.org/bots/api
import type { ApiMethods, MessageEntity } from '@grammyjs/types'
import * as v from 'valibot'
import { DAY, sleep } from '../time.ts'
import {
  FREEZE_COMMAND,
  type Http,
  QUOTATION,
  RelayError,
  readJson,
  refusal,
  SEND_TIMEOUT_MS,
  type Transport,
} from './transport.ts'

export const TELEGRAM_SERVER = 'https://api.telegram.org'

const POLL_SECONDS = 50
/** Telegram gives no more updates at once, so a full batch may have others behind it. */
const FULL_BATCH = 100
/** Keeps a server that answers a long poll at once from being asked in a tight loop. */
const PAUSE_MS = 100

const PROBLEMS: Record<number, [message: string, hint: string]> = {
  401: ['Telegram does not know the bot token.', 'Ask BotFather for the token, and add the phone with that.'],
  403: ['The chat has blocked the bot.', 'Unblock it in Telegram.'],
  409: [
    "Another program reads this bot's messages, or it has a webhook.",
    'Give each wallet a bot of its own.',
  ],
}

const Reply = v.object({
  ok: v.boolean(),
  result: v.optional(v.unknown()),
  parameters: v.optional(v.object({ retry_after: v.optional(v.pipe(v.number(), v.minValue(0))) })),
})
const Updates = v.array(v.looseObject({ update_id: v.pipe(v.number(), v.safeInteger()) }))

const from = v.object({ id: v.number(), first_name: v.string(), username: v.optional(v.string()) })
const chat = v.object({ id: v.number(), type: v.literal('private') })
const Typed = v.object({ message: v.object({ from, chat, text: v.string() }) })
const Tapped = v.object({
  callback_query: v.object({ id: v.string(), from, message: v.object({ chat }), data: v.string() }),
})

type Methods = ApiMethods<never>

export interface Bot {
  call<M extends keyof Methods>(
    method: M,
    args: Parameters<Methods[M]>[0],
    timeoutMs?: number,
  ): Promise<unknown>
  /** Each batch of updates. Asking for the next one tells Telegram that the last was dealt with. */
  updates(): AsyncGenerator<unknown[], never>
}

export function openBot(http: Http, { server, token }: { server: string; token: string }): Bot {
  const { host } = new URL(server)
  const unreadable = (): RelayError =>
    new RelayError('relay_failed', `${host} does not answer as Telegram does.`, 'Check the address.')

  const call: Bot['call'] = async (method, args, timeoutMs = SEND_TIMEOUT_MS) => {
    const { status, body } = await http(`${server}/bot${token}/${method}`, { json: args ?? {}, timeoutMs })
    const reply = readJson(Reply, body)
    if (reply?.ok) return reply.result
    if (status === 200) throw unreadable()
    if (PROBLEMS[status]) throw new RelayError('relay_failed', ...PROBLEMS[status])
    const seconds = reply?.parameters?.retry_after
    throw refusal(host, status, 'Check the token and the address.', seconds && Math.min(seconds * 1000, DAY))
  }

  return {
    call,
    async *updates() {
      // An offset serves for one call only: after a quiet week, Telegram numbers its updates afresh.
      let offset: number | undefined
      // The first call returns at once, which shows that the bot can be reached.
      for (let timeout = 0; ; ) {
        const args = { offset, timeout, allowed_updates: ['message', 'callback_query'] } as const
        const updates = await call('getUpdates', args, timeout * 1000 + SEND_TIMEOUT_MS)
        if (!v.is(Updates, updates)) throw unreadable()
        yield updates
        const last = updates.at(-1)
        offset = last && last.update_id + 1
        // So does the call after a batch, which shows that Telegram will not give that batch again.
        if (!last || timeout === 0) await sleep(PAUSE_MS)
        timeout = last ? 0 : POLL_SECONDS
      }
    },
  }
}

/** A message that someone typed to the bot in their own chat with it. */
export function typedMessage(update: unknown): v.InferOutput<typeof Typed>['message'] | undefined {
  return v.is(Typed, update) && update.message.from.id === update.message.chat.id ? update.message : undefined
}

/** The answer in an update, if it holds one from the paired chat. `query` is a tap's id. */
export function telegramAnswer(
  update: unknown,
  paired: number,
): { data: string; query?: string } | undefined {
  if (v.is(Tapped, update)) {
    const { id, from, message, data } = update.callback_query
    return from.id === paired && message.chat.id === paired ? { data, query: id } : undefined
  }
  const typed = typedMessage(update)
  const freezes = typed?.chat.id === paired && typed.text.trim().toLowerCase() === FREEZE_COMMAND
  return freezes ? { data: FREEZE_COMMAND } : undefined
}

/** Telegram makes links of addresses, names and commands, except in code. Offsets count UTF-16 code units. */
const entitiesOf = (title: string, whole: string): MessageEntity[] => [
  { type: 'bold', offset: 0, length: title.length },
  ...[...whole.matchAll(QUOTATION)].map(
    ({ 0: { length }, index }): MessageEntity => ({ type: 'code', offset: index, length }),
  ),
]

export function telegram(http: Http, secret: { server: string; token: string; chat: number }): Transport {
  const { call, updates } = openBot(http, secret)
  return {
    async send({ title, text, buttons = [], quiet }) {
      const whole = `${title}\n${text}`
      const row = buttons.map(({ label, data }) => ({ text: label, callback_data: data }))
      await call('sendMessage', {
        chat_id: secret.chat,
        text: whole,
        entities: entitiesOf(title, whole),
        link_preview_options: { is_disabled: true },
        disable_notification: quiet,
        reply_markup: row.length > 0 ? { inline_keyboard: [row] } : undefined,
      })
    },
    async listen(listener) {
      for (const batches = updates(); ; ) {
        const { value: batch } = await batches.next()
        listener.connected()
        const answers = batch.flatMap((update) => telegramAnswer(update, secret.chat) ?? [])
        const taken = answers.map(({ data, query }) => {
          // This only stops the button's spinner, and fails for a tap that has waited long.
          if (query) call('answerCallbackQuery', { callback_query_id: query }).catch(() => {})
          return listener.answer({ data })
        })
        await Promise.all(taken)
        if (answers.length === 0 && batch.length < FULL_BATCH) listener.caughtUp()
      }
    },
  }
}
