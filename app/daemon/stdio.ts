import type { Duplex } from 'node:stream'
import {
  connectionLost,
  errorFrame,
  type Frame,
  frameOf,
  type Id,
  readFrames,
  writeFrame,
} from '../../shared/messages/link.ts'
import { ACKNOWLEDGED, cancelledBy, LISTEN, META, metaOf, ONLY_TOOLS } from '../../shared/messages/mcp.ts'
import type { Home } from '../home/home.ts'
import { connectSocket, ensureSocket } from './socket.ts'

const RECONNECT_MS = 1000
const GREETING = Symbol('initialize')

/**
 * `purser mcp`: a pipe between this process's stdio and the daemon. When the daemon goes, the calls under
 * way are told so and never sent again, and the next call finds or starts a new one.
 */
export function pipeStdio(home: Home, token?: string, groups?: string[]): Promise<void> {
  const unanswered = new Set<Id>()
  let connection: Promise<Duplex> | undefined
  /** What asks a daemon for notifications, and so is sent again to each new one. */
  const standing = new Map<unknown, Frame>()
  const acknowledged = new Set<unknown>()
  let inputEnded = false
  let looking = false
  let finish: () => void

  function answer(frame: Frame): void {
    const { id, method, params } = frame.message
    if (method === ACKNOWLEDGED) {
      const subscription = metaOf(params, META.subscription)
      if (acknowledged.has(subscription)) return
      acknowledged.add(subscription)
    }
    writeFrame(process.stdout, frame)
    if (id != null) forget(id)
    if (inputEnded && unanswered.size === 0) finish()
  }

  function forget(id: Id): void {
    for (const open of [unanswered, standing, acknowledged]) open.delete(id)
  }

  function failAll(error: unknown): void {
    connection = undefined
    for (const id of unanswered) answer(errorFrame(id, error))
  }

  function attach(socket: Duplex): Duplex {
    readFrames(socket, { receive: answer, refuse: () => socket.destroy() })
    socket.on('error', () => socket.destroy())
    socket.on('close', () => failAll(connectionLost()))
    if (token) writeFrame(socket, frameOf({ method: 'purser/agent', params: { token } }))
    if (groups) writeFrame(socket, frameOf({ method: ONLY_TOOLS, params: { groups } }))
    for (const frame of standing.values()) writeFrame(socket, frame)
    return socket
  }

  function fromClient(frame: Frame): void {
    const { id, method, params } = frame.message
    const cancelled = cancelledBy(frame.message)
    if (cancelled !== undefined) forget(cancelled)
    if (method !== undefined && id != null) unanswered.add(id)
    connection ??= ensureSocket(home).then(attach)
    connection.then((socket) => {
      // As a notification, the greeting brings no second answer.
      if (method === 'initialize') standing.set(GREETING, frameOf({ method, params }))
      if (method === LISTEN && id != null && unanswered.delete(id)) standing.set(id, frame)
      writeFrame(socket, frame)
    }, failAll)
  }

  // An idle client still hears from a daemon that has come back, but does not start one.
  const timer = setInterval(async () => {
    if (connection || standing.size === 0 || looking) return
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
    readFrames(process.stdin, { receive: fromClient, refuse: answer })
    process.stdin.on('end', () => {
      inputEnded = true
      if (unanswered.size === 0) finish()
    })
  })
}
