import * as v from 'valibot'
import { ErrorBody, errorBody, PurserError } from '../errors.ts'
import { field, isObject } from '../schema.ts'
import { quote } from '../wording/text.ts'

/** The part of a duplex stream that Node's sockets and Bare's pipes have in common. */
export interface Duplex {
  on(event: 'data', listener: (chunk: unknown) => void): unknown
  on(event: 'close' | 'end' | 'error', listener: () => void): unknown
  write(data: string): unknown
  destroy(): unknown
}

export const MAX_MESSAGE_BYTES = 32 * 1024 * 1024

/** JSON.parse takes any depth, but JSON.stringify and all else that walks a value run out of stack. */
export const MAX_MESSAGE_DEPTH = 512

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

export const Id = v.union([v.string(), v.number()])
export type Id = v.InferOutput<typeof Id>

/** A JSON-RPC 2.0 request, notification or response. */
export const Message = v.object({
  id: v.nullish(Id),
  method: v.optional(v.string()),
  params: v.optional(v.unknown()),
  result: v.optional(v.unknown()),
  error: v.nullish(v.object({ code: v.number(), message: v.string(), data: v.optional(v.unknown()) })),
})
export type Message = v.InferOutput<typeof Message>

const RPC_CODES = new Map([
  ['invalid_json', -32700],
  ['invalid_message', -32600],
  ['too_large', -32600],
  ['too_deep', -32600],
  ['unknown_method', -32601],
  ['invalid_request', -32602],
  ['unknown_tool', -32602],
  ['header_mismatch', -32020],
  ['unsupported_revision', -32022],
])

/** A message, with the line that it came in while nothing has changed it: large numbers then keep their digits. */
export interface Frame {
  message: Message
  line?: string
}

const envelope = (fields: Message): Message => Object.assign({ jsonrpc: '2.0' }, fields)

export const frameOf = (fields: Message): Frame => ({ message: envelope(fields) })

/** The response for an error. What the error holds under `data` joins its code, message and hint. */
export function failure(id: Id | null, error: unknown): Message {
  const body = errorBody(error)
  const data = Object.assign({}, error instanceof PurserError && field(error, 'data'), body)
  return envelope({ id, error: { code: RPC_CODES.get(body.code) ?? -32603, message: body.message, data } })
}

export const errorFrame = (id: Id | null, error: unknown): Frame => ({ message: failure(id, error) })

export function unknownMethod(method: string): PurserError {
  return new PurserError('unknown_method', `There is no method ${quote(method)}.`, 'Check its spelling.')
}

export function tooLarge(maxBytes: number): PurserError {
  return new PurserError('too_large', `The request is over ${maxBytes / 1024} KiB.`, 'Send less at once.')
}

export const MAX_BATCH = 100

export function batchTooLong(): PurserError {
  return new PurserError('too_large', `A batch holds at most ${MAX_BATCH} messages.`, 'Send fewer.')
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (cause) {
    throw new PurserError('invalid_json', 'The request is not valid JSON.', 'Send one JSON value.', cause)
  }
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (!isObject(value)) return false
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item))
}

export function parseMessage(value: unknown, maxDepth = MAX_MESSAGE_DEPTH): Message {
  if (!v.is(Message, value) || (value.method === undefined && value.id === undefined)) {
    throw new PurserError(
      'invalid_message',
      'This is not a JSON-RPC message.',
      'Send one JSON-RPC 2.0 object.',
    )
  }
  if (isDeeperThan(maxDepth, value)) {
    const message = `The message is nested more than ${maxDepth} levels deep.`
    throw new PurserError(
      'too_deep',
      message,
      'If it was a result, the call may have run. Ask for less at once.',
    )
  }
  return value
}

export interface FrameReader {
  receive(frame: Frame): void
  /** Takes the error with which to answer anything else that cannot be read. Its id is null unless that was a request. */
  refuse(answer: Frame, line?: string): void
  /** A message was too large to read, so it is not known whose it was. Without this, it is refused. */
  overflowed?(): void
}

/** Hands on one parsed value. A response that cannot be read arrives as an error, so only its own call fails. */
export function readFrame(reader: FrameReader, value: unknown, maxDepth: number, line?: string): void {
  let message: Message
  try {
    message = parseMessage(value, maxDepth)
  } catch (error) {
    const id = field(value, 'id')
    // An Electrum server may give its error as bare text, or with no code.
    const said = [field(value, 'error'), field(field(value, 'error'), 'message')].find(
      (each) => typeof each === 'string',
    )
    const answer = errorFrame(v.is(Id, id) ? id : null, said ?? error)
    if (answer.message.id !== null && field(value, 'method') === undefined) reader.receive(answer)
    else reader.refuse(answer, line)
    return
  }
  // Some servers end a line at a lone carriage return, and would find in it a call that was never judged.
  reader.receive({ message, line: line?.replaceAll('\r', ' ') })
}

/** The text of each item in a valid JSON array. */
export function itemsOf(array: string): string[] {
  const items: string[] = []
  let [start, depth, inString] = [array.indexOf('[') + 1, 0, false]
  for (const { 0: token, index } of array.matchAll(/\\.|["[\]{},]/g)) {
    if (token === '"') inString = !inString
    if (inString) continue
    if (token === '[' || token === '{') depth++
    else if (token === ']' || token === '}') depth--
    if (depth > (token === ',' ? 1 : 0)) continue
    items.push(array.slice(start, index).trim())
    start = index + 1
  }
  return items.filter(Boolean)
}

/** Reads JSON-RPC, one message a line. A batch is taken apart, so that each call in it is seen. */
export function readFrames(
  stream: Pick<Duplex, 'on'>,
  reader: FrameReader,
  { maxBytes = MAX_MESSAGE_BYTES, maxDepth = MAX_MESSAGE_DEPTH } = {},
): void {
  function read(line: string): void {
    let value: unknown
    try {
      value = parseJson(line)
    } catch (error) {
      reader.refuse(errorFrame(null, error), line)
      return
    }
    if (!Array.isArray(value) || value.length === 0) readFrame(reader, value, maxDepth, line)
    else if (value.length > MAX_BATCH) reader.refuse(errorFrame(null, batchTooLong()), line)
    else for (const [at, item] of itemsOf(line).entries()) readFrame(reader, value[at], maxDepth, item)
  }
  const overflowed = reader.overflowed ?? (() => reader.refuse(errorFrame(null, tooLarge(maxBytes))))
  stream.on('data', splitLines(read, overflowed, maxBytes))
}

export const lineOf = ({ message, line }: Frame): string => line ?? JSON.stringify(message)

export function writeFrame(stream: Pick<Duplex, 'write'>, frame: Frame): void {
  stream.write(`${lineOf(frame)}\n`)
}

/** The requests that one side has sent and awaits the answers to. */
export interface Requests {
  /** A new request for the caller to send, and its response to come, which may hold an error. */
  open(method: string, params?: unknown): { frame: Frame; response: Promise<Message> }
  /** Takes a message if it answers one of these requests, and says whether it did. */
  settle(message: Message): boolean
  failAll(error: unknown): void
}

/** A `prefix` keeps the ids apart from those of requests that are only passed on. */
export function trackRequests(prefix?: string): Requests {
  const waiting = new Map<Id, (response: Message) => void>()
  let count = 0

  function settle(message: Message): boolean {
    const { id, method } = message
    if (method !== undefined || id == null) return false
    waiting.get(id)?.(message)
    return waiting.delete(id)
  }

  return {
    settle,
    open(method, params) {
      const id = prefix === undefined ? ++count : `${prefix}${++count}`
      const response = new Promise<Message>((resolve) => waiting.set(id, resolve))
      return { frame: frameOf({ id, method, params }), response }
    },
    failAll(error) {
      for (const id of waiting.keys()) settle(failure(id, error))
    },
  }
}

/** Answers a request or, when `id` is undefined, takes a notification. */
export type Handler = (method: string, params: unknown, id?: Id) => unknown

/** The response to a request; nothing for a notification, whose sender wants no word of errors either. */
export async function respond(
  handle: Handler,
  { id, method = '', params }: Message,
): Promise<Message | undefined> {
  try {
    const result = await handle(method, params, id ?? undefined)
    return id == null ? undefined : envelope({ id, result: result ?? {} })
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
    'Check the outcome before you try again. A call that had an idempotency key can be repeated with that key.',
  )

/** JSON-RPC 2.0 in both directions over a stream, one message a line. Every process speaks this. */
export function openLink(stream: Duplex, handle: Handler = () => undefined): Link {
  const requests = trackRequests()
  let open = true

  function send(frame: Frame): void {
    if (open) writeFrame(stream, frame)
  }

  function answer(request: Message): void {
    respond(handle, request)
      .then((message) => message && send({ message }))
      .catch((error) => send(errorFrame(request.id ?? null, error)))
  }

  const close = (): void => void stream.destroy()
  readFrames(stream, {
    receive: ({ message }) => (message.method === undefined ? requests.settle(message) : answer(message)),
    refuse: send,
  })
  stream.on('end', close)
  stream.on('error', close)

  return {
    close,
    closed: new Promise((resolve) => {
      stream.on('close', () => {
        open = false
        requests.failAll(connectionLost())
        resolve()
      })
    }),
    notify: (method, params) => send(frameOf({ method, params })),
    async request(method, params) {
      if (!open) throw connectionLost()
      const { frame, response } = requests.open(method, params)
      send(frame)
      const { result, error } = await response
      if (error) throw remoteError(error)
      return result
    },
  }
}
