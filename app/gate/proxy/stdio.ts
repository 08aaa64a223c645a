import { tooLarge } from '../../../shared/messages/link.ts'
import {
  type Connect,
  errorFrame,
  type Frame,
  field,
  MAX_FRAME_BYTES,
  readFrames,
  writeFrame,
} from './peer.ts'

// How long a client that has closed its input may still be owed answers, as in `echo … | purser wrap`.
const LAST_ANSWERS_MS = 1500

/** Calls `stop` when this process is told to end. */
export function onSignal(stop: () => void): void {
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, stop)
}

/** Serves one client on this process's stdio, until either side ends. Rejects if the server failed. */
export function serveStdio(connect: Connect): Promise<void> {
  const { stdin, stdout } = process
  const owed = new Set<unknown>()
  let inputEnded = false
  let closing = false

  return new Promise((resolve, reject) => {
    function close(error?: Error): void {
      if (closing) return
      closing = true
      server.close().then(() => (error ? reject(error) : resolve()), reject)
    }

    function receive(frame: Frame): void {
      writeFrame(stdout, frame)
      if (frame.message.method === undefined) owed.delete(frame.message.id)
      if (inputEnded && owed.size === 0) close()
    }

    const server = connect({ receive, ended: close })
    readFrames(stdin, {
      receive(frame) {
        const { id, method, params } = frame.message
        if (method === 'notifications/cancelled') owed.delete(field(params, 'requestId'))
        if (method !== undefined && id != null) owed.add(id)
        server.send(frame)
      },
      overflowed: () => receive(errorFrame(null, tooLarge(MAX_FRAME_BYTES))),
      unreadable: (_line, error) => receive(errorFrame(null, error)),
    })
    stdin.on('end', () => {
      inputEnded = true
      setTimeout(close, owed.size === 0 ? 0 : LAST_ANSWERS_MS)
    })
    for (const stream of [stdin, stdout]) stream.on('error', () => close())
    onSignal(() => close())
  })
}
