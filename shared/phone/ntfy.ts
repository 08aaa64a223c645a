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

  async function publish(json: object): Promise<void> {
    const { status, body } = await http(`${server}/`, { json, timeoutMs: SEND_TIMEOUT_MS })
    if (status !== 200) throw refusal(host, status, HINT)
    if (field(readJson(v.unknown(), body), 'event') !== 'message')
      throw new RelayError('relay_failed', `${host} does not answer as an ntfy server does.`, HINT)
  }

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
      await publish({ topic, title, message: text, priority: quiet ? PRIORITY.low : PRIORITY.high, actions })
    },
    leave: (data) => publish({ topic: `${topic}-answers`, message: data, firebase: 'no' }),
    async listen(listener, cursor = 'all') {
      async function read(query: string, afterLine?: () => void): Promise<void> {
        const { status } = await http(`${answers}/json?${query}since=${cursor}`, {
          timeoutMs: SILENCE_MS,
          async onLine(line) {
            const answer = ntfyAnswer(line)
            if (answer) {
              cursor = answer.cursor ?? cursor
              // The server keeps it, so the next line need not wait until this one is stored.
              listener.answer(answer)
            }
            afterLine?.()
          },
        })
        if (status !== 200) throw refusal(host, status, HINT)
      }
      // A subscription does not mark the end of its backlog, and a poll does.
      await read('poll=1&')
      await read('', () => {
        listener.connected()
        listener.caughtUp()
      })
      throw new RelayError('relay_failed', `${host} ended the subscription.`, HINT)
    },
  }
}
