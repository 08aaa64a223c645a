import type { Readable, Writable } from 'node:stream'
import {
  failure,
  type Id,
  MAX_MESSAGE_BYTES,
  type Message,
  parseJson,
  parseMessage,
  splitLines,
} from '../../../shared/messages/link.ts'
import { isObject } from '../../../shared/schema.ts'

/** Leaves room for the envelope in which a message travels to the daemon. */
export const MAX_FRAME_BYTES = MAX_MESSAGE_BYTES - 64 * 1024

/** A message, with the line that it came in while nothing has changed it: large numbers then keep their digits. */
export interface Frame {
  message: Message
  line?: string
}

/** A server, as the side that faces the client sees it. */
export interface Peer {
  send(frame: Frame): void
  close(): Promise<void>
}

export interface Receiver {
  receive(frame: Frame): void
  /** A message was too large to read, so it is not known which request it answered. */
  overflowed?(): void
  /** The server has gone for good. */
  ended(error?: Error): void
}

/** Starts a session with a server. The guard and the router each take one of these and give one back. */
export type Connect = (receiver: Receiver) => Peer

export const frameOf = (fields: Message): Frame => ({ message: Object.assign({ jsonrpc: '2.0' }, fields) })

export const errorFrame = (id: Id | null, error: unknown): Frame => ({
  message: parseMessage(failure(id, error)),
})

export function writeFrame(stream: Writable, { message, line }: Frame): void {
  stream.write(`${line ?? JSON.stringify(message)}\n`)
}

interface FrameReader extends Omit<Receiver, 'ended'> {
  unreadable(line: string, error: unknown): void
}

/** Reads MCP's stdio transport. A batch is taken apart, so that each call in it is seen. */
export function readFrames(stream: Readable, reader: FrameReader): void {
  function read(line: string): void {
    let frames: Frame[]
    try {
      const value = parseJson(line)
      // Some servers end a line at a lone carriage return, and would find in it a call that was never judged.
      const intact = line.includes('\r') ? undefined : line
      frames = Array.isArray(value)
        ? value.map((item) => ({ message: parseMessage(item) }))
        : [{ message: parseMessage(value), line: intact }]
    } catch (error) {
      reader.unreadable(line, error)
      return
    }
    for (const frame of frames) reader.receive(frame)
  }
  stream.on(
    'data',
    splitLines(read, () => reader.overflowed?.(), MAX_FRAME_BYTES),
  )
}

/** The value under a key of something that may or may not be an object. */
export function field(value: unknown, key: string): unknown {
  return isObject(value) ? Reflect.get(value, key) : undefined
}

export const mayHaveLongNumber = (line = ''): boolean => /[:,[]\s*-?[\d.]{16}/.test(line)

/** A message's parameters, with each number that a double would round as a string of its digits. */
export function exactParams({ message, line = '' }: Frame): unknown {
  if (!mayHaveLongNumber(line)) return message.params
  const token = /\\.|"|-?\d[\d.]*(?:e[+-]?\d+)?/gi
  let inString = false
  const exact = line.replace(token, (found) => {
    if (found === '"') inString = !inString
    return inString || found.length < 16 || String(Number(found)) === found ? found : `"${found}"`
  })
  return field(parseJson(exact), 'params')
}

/** Returns a function that runs steps in the order given, and at once while none has had to wait. */
export function inOrder(): (step: () => Promise<void> | undefined | void) => void {
  let tail: Promise<void> | undefined
  return (step) => {
    const running = tail ? tail.then(step) : step()
    if (!running) return
    const settled: Promise<void> = running.then(() => {
      if (tail === settled) tail = undefined
    })
    tail = settled
  }
}
