// What the channel to a phone needs of ntfy or Telegram.
import * as v from 'valibot'
import { PurserError } from '../errors.ts'

export const SEND_TIMEOUT_MS = 15_000

/** Other people's words stand between these marks, and never hold one. */
export const QUOTATION = /«[^«»]*»/g

export interface Button {
  label: string
  /** Comes back when the button is tapped. At most 64 bytes. */
  data: string
}

/** Plain text. A transport renders no markup. */
export interface Message {
  title: string
  text: string
  /** At most three. */
  buttons?: Button[]
  /** Arrives without a sound. */
  quiet?: boolean
}

/** A button's data, or a typed command. A relay can make up either. */
export interface Answer {
  data: string
  /** Where to go on listening after this answer, for a relay that does not keep the place itself. */
  cursor?: string
}

/** The data of an answer that freezes the wallet with no card. Only Telegram's paired chat can give it. */
export const FREEZE_COMMAND = '/freeze'

export interface Listener {
  /** The relay has answered. */
  connected(): void
  /** Answers come in order, and none waits for another. One is given again after a restart unless this has resolved. */
  answer(answer: Answer): Promise<void>
  /** The relay holds no answer beyond those given. */
  caughtUp(): void
}

export interface Transport {
  send(message: Message): Promise<void>
  /** Listens until the connection fails, and then rejects. */
  listen(listener: Listener, cursor?: string): Promise<never>
  /** Puts data of the wallet's own among the answers. Only for a relay that keeps answers after they are read. */
  leave?(data: string): Promise<void>
}

export interface HttpRequest {
  /** Makes it a POST. */
  json?: object
  /** How long the server may be silent. */
  timeoutMs: number
  /** Takes each line of a successful response as it comes, in place of `body`. */
  onLine?(line: string): Promise<void>
}

export type Http = (url: string, request: HttpRequest) => Promise<{ status: number; body: string }>

/** Its message never repeats the relay's own words or a URL, since either may hold the secret. */
export class RelayError extends PurserError {
  readonly retryAfterMs?: number

  constructor(code: string, message: string, hint: string, retryAfterMs?: number) {
    super(code, message, hint)
    this.retryAfterMs = retryAfterMs
  }
}

export function refusal(relay: string, status: number, hint: string, retryAfterMs?: number): RelayError {
  if (status === 429)
    return new RelayError(
      'rate_limited',
      `${relay} limits the rate of messages.`,
      'Wait a little.',
      retryAfterMs,
    )
  const code = status === 400 || status === 413 ? 'message_refused' : 'relay_failed'
  return new RelayError(code, `${relay} answers with HTTP status ${status}.`, hint)
}

/** Undefined for text that is not JSON of this shape. */
export function readJson<S extends v.GenericSchema>(schema: S, text: string): v.InferOutput<S> | undefined {
  const result = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text)
  return result.success ? result.output : undefined
}
