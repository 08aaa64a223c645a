// ntfy: https://docs.ntfy.sh/publish/ and https://docs.ntfy.sh/subscribe/api/
import * as v from 'valibot'
import { field } from '../schema.ts'
import {
  type Answer,
  FREEZE_COMMAND,
  type Http,
  RelayError,
  readJson,
  refusal,
  SEND_TIMEOUT_MS,
  type Transport,
} from './transport.ts'

export const NTFY_SERVER = 'https://ntfy.sh'

/** A server sends a keepalive every 45 s by default. */
const SILENCE_MS = 100_000
const PRIORITY = { low: 2, high: 4 }
const HINT = 'Check the address, and that everyone may read and write the topics "purser-*".'

const Published = v.object({
  event: v.literal('message'),
  id: v.pipe(v.string(), v.regex(/^[\w-]{1,64}$/)),
  message: v.string(),
})

/** The answer in one line of a subscription, if it holds one. */
export function ntfyAnswer(line: string): Answer | undefined {
  const published = readJson(Published, line)
  if (!published || published.message === FREEZE_COMMAND) return undefined
  return { data: published.message, cursor: published.id }
}

/** Buttons post to a second topic, to which the phone does not subscribe. */
export function ntfy(http: Http, { server, topic }: { server: string; topic: string }): Transport {
  const { host } = new URL(server)
  const answers = `${server}/${topic}-answers`

  return {
    async send({ title, text, buttons = [], quiet }) {
      const actions = buttons.map(({ label, data }) => ({
        action: 'http',
        label,
        url: answers,
        method: 'POST',
        headers: { 'X-Firebase': 'no' },
        body: data,
        clear: true,
      }))
      const json = { topic, title, message: text, priority: quiet ? PRIORITY.low : PRIORITY.high, actions }
      const { status, body } = await http(`${server}/`, { json, timeoutMs: SEND_TIMEOUT_MS })
      if (status !== 200) throw refusal(host, status, HINT)
      if (field(readJson(v.unknown(), body), 'event') !== 'message')
        throw new RelayError('relay_failed', `${host} does not answer as an ntfy server does.`, HINT)
    },
    async listen(listener, cursor = 'all') {
      const { status } = await http(`${answers}/json?since=${cursor}`, {
        timeoutMs: SILENCE_MS,
        async onLine(line) {
          listener.connected()
          const answer = ntfyAnswer(line)
          if (answer) await listener.answer(answer)
        },
      })
      if (status !== 200) throw refusal(host, status, HINT)
      throw new RelayError('relay_failed', `${host} ended the subscription.`, HINT)
    },
  }
}
