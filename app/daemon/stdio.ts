import type { Duplex } from 'node:stream'
import {
  connectionLost,
  failure,
  type Id,
  MAX_MESSAGE_BYTES,
  type Message,
  parseJson,
  parseMessage,
  splitLines,
  tooLarge,
} from '../../shared/messages/link.ts'
import type { Home } from '../home/home.ts'
import { connectSocket, ensureSocket } from './socket.ts'

const RECONNECT_MS = 1000

/**
 * `purser mcp`: a pipe between this process's stdio and the daemon. When the daemon goes, the calls under
 * way are told so and never sent again, and the next call finds or starts a new one.
 */
export function pipeStdio(home: Home, token?: string): Promise<void> {
  const unanswered = new Set<Id>()
  let connection: Promise<Duplex> | undefined
  let greeting: Message | undefined
  let inputEnded = false
  let looking = false
  let finish: () => void

  function answer(line: string, id: Id | null | undefined): void {
    process.stdout.write(`${line}\n`)
    if (id != null) unanswered.delete(id)
    if (inputEnded && unanswered.size === 0) finish()
  }

  function failAll(error: unknown): void {
    connection = undefined
    for (const id of unanswered) answer(JSON.stringify(failure(id, error)), id)
  }

  function attach(socket: Duplex): Duplex {
    const fromDaemon = (line: string): void => answer(line, parseMessage(parseJson(line)).id)
    socket.on(
      'data',
      splitLines(fromDaemon, () => socket.destroy()),
    )
    socket.on('error', () => socket.destroy())
    socket.on('close', () => failAll(connectionLost()))
    if (token)
      socket.write(`${JSON.stringify({ jsonrpc: '2.0', method: 'purser/agent', params: { token } })}\n`)
    // As a notification, this asks the new daemon for its notifications and brings no second answer.
    if (greeting) socket.write(`${JSON.stringify({ ...greeting, id: undefined })}\n`)
    return socket
  }

  function fromClient(line: string): void {
    let message: Message
    try {
      message = parseMessage(parseJson(line))
    } catch (error) {
      answer(JSON.stringify(failure(null, error)), null)
      return
    }
    if (message.method !== undefined && message.id != null) unanswered.add(message.id)
    connection ??= ensureSocket(home).then(attach)
    connection.then((socket) => {
      if (message.method === 'initialize') greeting = message
      socket.write(`${line}\n`)
    }, failAll)
  }

  // An idle client still hears from a daemon that has come back, but does not start one.
  const timer = setInterval(async () => {
    if (connection || !greeting || looking) return
    looking = true
    const socket = await connectSocket(home).catch(() => undefined)
    looking = false
    if (socket && !connection && !inputEnded) connection = Promise.resolve(attach(socket))
    else socket?.destroy()
  }, RECONNECT_MS)

  return new Promise((resolve) => {
    finish = () => {
      clearInterval(timer)
      connection?.then(
        (socket) => socket.destroy(),
        () => {},
      )
      resolve()
    }
    const refuseLong = (): void => answer(JSON.stringify(failure(null, tooLarge(MAX_MESSAGE_BYTES))), null)
    process.stdin.on('data', splitLines(fromClient, refuseLong))
    process.stdin.on('end', () => {
      inputEnded = true
      if (unanswered.size === 0) finish()
    })
  })
}
