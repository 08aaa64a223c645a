import { type Frame, type FrameReader, readFrames, writeFrame } from '../../../shared/messages/link.ts'
import { cancelledBy, LISTEN } from '../../../shared/messages/mcp.ts'
import { type Connect, FRAME_LIMITS } from './peer.ts'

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
    const reader: FrameReader = {
      receive(frame) {
        const { id, method } = frame.message
        owed.delete(cancelledBy(frame.message))
        if (method !== undefined && method !== LISTEN && id != null) owed.add(id)
        server.send(frame)
      },
      refuse: receive,
    }
    readFrames(stdin, reader, FRAME_LIMITS)
    stdin.on('end', () => {
      inputEnded = true
      setTimeout(close, owed.size === 0 ? 0 : LAST_ANSWERS_MS)
    })
    for (const stream of [stdin, stdout]) stream.on('error', () => close())
    // A client may stop reading the log and still want answers.
    process.stderr.on('error', () => {})
    onSignal(() => close())
  })
}
