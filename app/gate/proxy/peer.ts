import { messageOf, PurserError } from '../../../shared/errors.ts'
import { type Frame, type Id, MAX_MESSAGE_BYTES } from '../../../shared/messages/link.ts'
import { warn } from './checkpoint.ts'

/** Both leave room, below a link's limits, for the envelope in which a message travels to the daemon. */
export const MAX_FRAME_BYTES = MAX_MESSAGE_BYTES - 64 * 1024
export const FRAME_LIMITS = { maxBytes: MAX_FRAME_BYTES, maxDepth: 500 }

/** A server, as the side that faces the client sees it. */
export interface Peer {
  send(frame: Frame): void
  close(): Promise<void>
}

/**
 * Takes the id of a `tools/call` and the parameters of `elicitation/create`. Resolves with the client's result, or
 * with nothing if it gave none. The call keeps its id in either revision, and answering it withdraws the question.
 */
export type Elicit = (call: Id, params: object) => Promise<unknown> | undefined

export interface Receiver {
  receive(frame: Frame): void
  /** A message was too large to read, so it is not known which request it answered. */
  overflowed?(): void
  /** The server has gone for good. */
  ended(error?: Error): void
  /** Asks the user about an open call, in the client's own window. Returns nothing if the client cannot ask. */
  elicit?: Elicit
}

/** Starts a session with a server. The guard and the router each take one of these and give one back. */
export type Connect = (receiver: Receiver) => Peer

export const notMcp = (): PurserError =>
  new PurserError(
    'upstream_failed',
    'A server sent a message that is not valid MCP.',
    'The call may have run.',
  )

/** Returns a function that runs steps in the order given, and at once while none has had to wait. */
export function inOrder(): (step: () => Promise<void> | undefined | void) => void {
  let tail: Promise<void> | undefined
  return (step) => {
    const running = tail ? tail.then(step) : step()
    if (!running) return
    const settled: Promise<void> = running
      .catch((error) => warn(`A message was dropped: ${messageOf(error)}`))
      .then(() => {
        if (tail === settled) tail = undefined
      })
    tail = settled
  }
}
