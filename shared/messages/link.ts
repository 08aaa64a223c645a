import * as v from 'valibot'
import { ErrorBody, errorBody, PurserError } from '../errors.ts'
import { quote } from '../wording/text.ts'

/** The part of a duplex stream that Node's sockets and Bare's pipes have in common. */
export interface Duplex {
  on(event: 'data', listener: (chunk: unknown) => void): unknown
  on(event: 'close' | 'end' | 'error', listener: () => void): unknown
  write(data: string): unknown
  destroy(): unknown
}

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024

/** Returns a function to feed with chunks. It calls `onLine` for each line, in time linear in the bytes. */
export function splitLines(
  onLine: (line: string) => void,
  onTooLong: () => void,
  maxBytes = MAX_MESSAGE_BYTES,
): (chunk: unknown) => void {
  let parts: Buffer[] = []
  let size = 0
  return (chunk) => {
    if (!Buffer.isBuffer(chunk)) throw new TypeError('Lines are split from bytes')
    for (let start = 0; start < chunk.length; ) {
      const newline = chunk.indexOf(10, start)
      const end = newline === -1 ? chunk.length : newline
      const part = chunk.subarray(start, end)
      const wasTooLong = size > maxBytes
      size += part.length
      if (size <= maxBytes) parts.push(part)
      else if (!wasTooLong) onTooLong()
      if (newline === -1) return
      const whole = size > maxBytes ? undefined : parts.length === 1 ? part : Buffer.concat(parts)
      parts = []
      size = 0
      start = newline + 1
      const line = whole?.toString().trim()
      if (line) onLine(line)
    }
  }
}

const Id = v.union([v.string(), v.number()])
export type Id = v.InferOutput<typeof Id>

/** A JSON-RPC 2.0 request, notification or response. */
export const Message = v.object({
  id: v.nullish(Id),
  method: v.optional(v.string()),
  params: v.optional(v.unknown()),
  result: v.optional(v.unknown()),
  error: v.optional(v.object({ code: v.number(), message: v.string(), data: v.optional(v.unknown()) })),
})
export type Message = v.InferOutput<typeof Message>

const RPC_CODES = new Map([
  ['invalid_json', -32700],
  ['invalid_message', -32600],
  ['too_large', -32600],
  ['unknown_method', -32601],
  ['invalid_request', -32602],
  ['unknown_tool', -32602],
])

export function failure(id: Id | null, error: unknown): object {
  const data = errorBody(error)
  return {
    jsonrpc: '2.0',
    id,
    error: { code: RPC_CODES.get(data.code) ?? -32603, message: data.message, data },
  }
}

export function unknownMethod(method: string): PurserError {
  return new PurserError('unknown_method', `There is no method ${quote(method)}.`, 'Check its spelling.')
}

export function tooLarge(maxBytes: number): PurserError {
  return new PurserError('too_large', `The request is over ${maxBytes / 1024} KiB.`, 'Send less at once.')
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (cause) {
    throw new PurserError('invalid_json', 'The request is not valid JSON.', 'Send one JSON value.', cause)
  }
}

export function parseMessage(value: unknown): Message {
  if (v.is(Message, value) && (value.method !== undefined || value.id !== undefined)) return value
  throw new PurserError(
    'invalid_message',
    'The request is not a JSON-RPC message.',
    'Send one JSON-RPC 2.0 object.',
  )
}

/** Answers a request or, when `id` is undefined, takes a notification. */
export type Handler = (method: string, params: unknown, id?: Id) => unknown

/** The response to a request; nothing for a notification, whose sender wants no word of errors either. */
export async function respond(
  handle: Handler,
  { id, method = '', params }: Message,
): Promise<object | undefined> {
  try {
    const result = await handle(method, params, id ?? undefined)
    return id == null ? undefined : { jsonrpc: '2.0', id, result: result ?? {} }
  } catch (error) {
    return id == null ? undefined : failure(id, error)
  }
}

export interface Link {
  request(method: string, params?: unknown): Promise<unknown>
  notify(method: string, params?: unknown): void
  close(): void
  readonly closed: Promise<void>
}

function remoteError(error: NonNullable<Message['error']>): PurserError {
  const body = v.is(ErrorBody, error.data) ? error.data : errorBody(error.message)
  return new PurserError(body.code, body.message, body.hint)
}

export const connectionLost = (): PurserError =>
  new PurserError(
    'connection_lost',
    'The connection closed before the answer came, so the outcome is unknown.',
    'Check the outcome first, or repeat the call with the same idempotency key.',
  )

/** JSON-RPC 2.0 in both directions over a stream, one message a line. Every process speaks this. */
export function openLink(stream: Duplex, handle: Handler = () => undefined): Link {
  const waiting = new Map<Id, { resolve(result: unknown): void; reject(error: Error): void }>()
  let lastId = 0
  let open = true

  function send(message: object | undefined): void {
    if (open && message) stream.write(`${JSON.stringify(message)}\n`)
  }

  function receive(line: string): void {
    let message: Message
    try {
      message = parseMessage(parseJson(line))
    } catch (error) {
      send(failure(null, error))
      return
    }
    if (message.method !== undefined) {
      respond(handle, message).then(send)
    } else if (message.id != null) {
      const call = waiting.get(message.id)
      waiting.delete(message.id)
      if (message.error) call?.reject(remoteError(message.error))
      else call?.resolve(message.result)
    }
  }

  const close = (): void => void stream.destroy()
  stream.on(
    'data',
    splitLines(receive, () => send(failure(null, tooLarge(MAX_MESSAGE_BYTES)))),
  )
  stream.on('end', close)
  stream.on('error', close)

  return {
    close,
    closed: new Promise((resolve) => {
      stream.on('close', () => {
        open = false
        for (const call of waiting.values()) call.reject(connectionLost())
        waiting.clear()
        resolve()
      })
    }),
    notify: (method, params) => send({ jsonrpc: '2.0', method, params }),
    request: (method, params) =>
      new Promise((resolve, reject) => {
        if (!open) throw connectionLost()
        const id = ++lastId
        send({ jsonrpc: '2.0', id, method, params })
        waiting.set(id, { resolve, reject })
      }),
  }
}
