import type { ToolCall } from '../../../shared/messages/gate-api.ts'
import { field } from '../../../shared/schema.ts'
import { MINUTE } from '../../../shared/time.ts'

const PATIENCE_MS = 10 * MINUTE

export interface Continuations {
  /** Takes the result of a call that was let through. */
  note(call: ToolCall, result: unknown): void
  /** The call that this request goes on with, if any. Each is given out once. */
  take(call: ToolCall, params: unknown): ToolCall | undefined
}

const keyOf = ({ tool, args }: ToolCall, holder: unknown): string =>
  JSON.stringify([tool, args, field(holder, 'requestState')])

/**
 * A modern server that needs input from the user has the client send the call again, with the answers. That is
 * still one call, so it needs no second approval and is no repeat.
 */
export function trackContinuations(): Continuations {
  const unfinished = new Map<string, ToolCall>()
  return {
    note(call, result) {
      if (field(result, 'resultType') !== 'input_required') return
      const key = keyOf(call, result)
      unfinished.set(key, call)
      setTimeout(() => unfinished.get(key) === call && unfinished.delete(key), PATIENCE_MS).unref()
    },
    take(call, params) {
      if (field(params, 'inputResponses') === undefined && field(params, 'requestState') === undefined)
        return undefined
      const key = keyOf(call, params)
      const first = unfinished.get(key)
      unfinished.delete(key)
      return first
    },
  }
}
