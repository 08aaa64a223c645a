// A stand-in for Telegram's Bot API. The type check holds it to the API's published types, and it
// refuses what their documentation says that Telegram refuses.
import { EventEmitter, once } from 'node:events'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { json } from 'node:stream/consumers'
import type { ApiError, ApiMethods, ApiResponse, Chat, Message, Update, User } from '@grammyjs/types'

export const TOKEN = '7000000001:AAStandInTokenThatOpensNothing_12345'

type Methods = Pick<ApiMethods<never>, 'getMe' | 'getUpdates' | 'sendMessage' | 'answerCallbackQuery'>
type Args<M extends keyof Methods> = NonNullable<Parameters<Methods[M]>[0]>
type Served = { [M in keyof Methods]: (args: Args<M>, gone: AbortSignal) => Promise<ReturnType<Methods[M]>> }

const KNOWN_ARGS: Record<string, string[]> = {
  getMe: [],
  getUpdates: ['offset', 'limit', 'timeout', 'allowed_updates'],
  sendMessage: [
    'chat_id',
    'text',
    'entities',
    'link_preview_options',
    'disable_notification',
    'reply_markup',
  ],
  answerCallbackQuery: ['callback_query_id', 'text'],
} satisfies { [M in keyof Methods]: (keyof Args<M>)[] }

const BOT = { id: 7000000001, is_bot: true, first_name: 'Wallet', username: 'stand_in_bot' } as const
const user = (id: number): User => ({ id, is_bot: false, first_name: `User ${id}` })
const chat = (id: number): Chat.PrivateChat => ({ id, type: 'private', first_name: `User ${id}` })
const now = (): number => Math.floor(Date.now() / 1000)

const refusal = (error_code: number, description: string): ApiError => ({
  ok: false,
  error_code,
  description,
})
export const TOO_MANY: ApiError = { ...refusal(429, 'Too Many Requests'), parameters: { retry_after: 1 } }

function check(holds: unknown, what: string): void {
  if (!holds) throw refusal(400, `Bad Request: ${what}`)
}

export function createBotApi() {
  const sent: Args<'sendMessage'>[] = []
  const refused: string[] = []
  const chats = new Set<number | string>()
  const openQueries = new Set<string>()
  const arrivals = new EventEmitter()
  let updates: Update[] = []
  let lastId = 1000

  function push(update: Omit<Update, 'update_id'>): void {
    updates.push({ update_id: ++lastId, ...update })
    arrivals.emit('update')
  }

  const served: Served = {
    getMe: async () => ({
      ...BOT,
      can_join_groups: true,
      can_read_all_group_messages: false,
      supports_inline_queries: false,
      can_connect_to_business: false,
      has_main_web_app: false,
      has_topics_enabled: false,
      allows_users_to_create_topics: false,
      can_manage_bots: false,
      supports_join_request_queries: false,
    }),
    async getUpdates({ offset = 0, limit = 100, timeout = 0 }, gone) {
      updates = updates.filter(({ update_id }) => update_id >= offset)
      if (updates.length === 0 && timeout > 0)
        await once(arrivals, 'update', { signal: gone }).catch(() => {})
      return updates.slice(0, limit)
    },
    async sendMessage(args) {
      const { chat_id, text, entities = [], reply_markup } = args
      check(chats.has(chat_id), 'chat not found')
      check(text.length >= 1 && text.length <= 4096, 'message is too long')
      check(!/\p{Cs}/u.test(text), 'text must be encoded in UTF-8')
      for (const { offset, length } of entities)
        check(offset + length <= text.length, 'an entity ends after the text')
      for (const button of reply_markup && 'inline_keyboard' in reply_markup
        ? reply_markup.inline_keyboard.flat()
        : [])
        check(
          'callback_data' in button && Buffer.byteLength(button.callback_data) <= 64,
          'BUTTON_DATA_INVALID',
        )
      return { message_id: sent.push(args), date: now(), chat: chat(Number(chat_id)), from: BOT, text }
    },
    async answerCallbackQuery({ callback_query_id }) {
      if (!openQueries.delete(callback_query_id)) throw refusal(400, 'Bad Request: query is too old')
      return true
    },
  }

  async function answer(request: IncomingMessage, gone: AbortSignal): Promise<ApiResponse<unknown>> {
    const [, token, method = ''] = /^\/bot([^/]+)\/(\w+)$/.exec(request.url ?? '') ?? []
    if (token !== TOKEN) return refusal(401, 'Unauthorized')
    const known = KNOWN_ARGS[method]
    if (!known) return refusal(404, 'Not Found')
    try {
      const args = (await json(request)) as never
      for (const name of Object.keys(args))
        check(known.includes(name), `${name} is no parameter of ${method}`)
      return { ok: true, result: await served[method as keyof Methods](args, gone) }
    } catch (error) {
      if (method === 'sendMessage') refused.push(JSON.stringify(error))
      return error as ApiError
    }
  }

  return {
    sent,
    refused,
    openQueries,
    async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
      const gone = new AbortController()
      response.on('close', () => gone.abort())
      const reply = await answer(request, gone.signal)
      response.writeHead(reply.ok ? 200 : (reply.error_code ?? 500), { 'content-type': 'application/json' })
      response.end(JSON.stringify(reply))
    },
    type(from: number, text: string): void {
      chats.add(from)
      push({ message: { message_id: lastId, date: now(), chat: chat(from), from: user(from), text } })
    },
    tap(from: number, data: string, inChat = from): void {
      const message: Message = { message_id: sent.length, date: now(), chat: chat(inChat), from: BOT }
      const id = `query-${lastId}`
      openQueries.add(id)
      push({ callback_query: { id, from: user(from), message, chat_instance: '1', data } })
    },
  }
}
