// The MCP SDK parses a remote server's answers itself, which rounds an id of 17 digits or more to another id.
import QuickLRU from 'quick-lru'
import * as v from 'valibot'
import { type Frame, Message, splitLines } from '../../../shared/messages/link.ts'
import { field } from '../../../shared/schema.ts'
import { mayHaveLongNumber } from './exact.ts'
import { MAX_FRAME_BYTES } from './peer.ts'

/** Bounds what a server can leave here that the SDK never hands on. */
const MAX_KEPT = 32

const MessageText = v.pipe(v.string(), v.parseJson())

export interface ExactAnswers {
  /** The same response. Each answer in it that has a long number is kept as it was written. */
  watch(response: Response): Response
  /** Given what the SDK made of an answer, its text and the value of that text, if it was kept. */
  take(parsed: unknown): { value: unknown; line: Frame['line'] } | undefined
}

export function keepExactAnswers(): ExactAnswers {
  const kept = new QuickLRU<unknown, { value: unknown; line: string }>({ maxSize: MAX_KEPT })
  const isAnswer = (value: unknown): boolean => v.is(Message, value) && value.method === undefined

  function keep(text: string): void {
    const { output: value } = mayHaveLongNumber(text) ? v.safeParse(MessageText, text) : { output: undefined }
    // JSON has line breaks only between its tokens.
    if (isAnswer(value)) kept.set(field(value, 'id'), { value, line: text.replace(/[\r\n]/g, ' ') })
  }

  return {
    watch(response) {
      if (!response.ok || !response.body) return response
      const chunks: Buffer[] = []
      const isStream = response.headers.get('content-type')?.includes('text/event-stream')
      const onEvent = (line: string) => line.startsWith('data:') && keep(line.slice('data:'.length))
      const see = isStream
        ? splitLines(onEvent, () => {}, MAX_FRAME_BYTES)
        : (chunk: Buffer) => chunks.push(chunk)
      const watching = new TransformStream<Uint8Array, Uint8Array>({
        transform(chunk, next) {
          see(Buffer.from(chunk))
          next.enqueue(chunk)
        },
        flush: () => keep(Buffer.concat(chunks).toString()),
      })
      return new Response(response.body.pipeThrough(watching), response)
    },
    take(parsed) {
      const id = field(parsed, 'id')
      const answer = isAnswer(parsed) ? kept.get(id) : undefined
      if (answer) kept.delete(id)
      return answer
    },
  }
}
