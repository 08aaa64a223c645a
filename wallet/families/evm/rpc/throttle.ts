import mutexify from 'mutexify/promise.js'
import { hasCode, PurserError } from '../../../../shared/errors.ts'
import { sleep } from '../../../../shared/time.ts'

/** Twenty calls a second at most. A refused slice is halved. */
const SLICE = 10
const PAUSE_MS = 500
/** A node that serves no slice for this long has no quota left. */
const SILENCE_MS = 3000
const LONGEST_MS = 30_000

export const throttled = (): PurserError =>
  new PurserError('throttled', 'it is rate-limiting', 'Ask for less at once.')
export const isThrottling = (error: unknown): boolean => hasCode(error, 'throttled')

/**
 * Puts a batch to a rate-limiting node in slices, in order. Batches take turns, so that a backlog does not
 * hold up a payment.
 */
export function slowly<Q, A>(ask: (questions: Q[]) => Promise<A[]>): (questions: Q[]) => Promise<A[]> {
  const turn = mutexify()
  let servedAt = 0

  return async (questions) => {
    const startedAt = Date.now()
    const answers: A[] = []
    for (let size = Math.min(SLICE, questions.length); answers.length < questions.length; ) {
      const release = await turn()
      try {
        const now = Date.now()
        if (now - Math.max(startedAt, servedAt) > SILENCE_MS || now - startedAt > LONGEST_MS)
          throw throttled()
        await sleep(PAUSE_MS)
        const slice = questions.slice(answers.length, answers.length + size)
        const some = await ask(slice).catch((error) => (isThrottling(error) ? [] : Promise.reject(error)))
        answers.push(...some)
        if (some.length > 0) servedAt = Date.now()
        else size = Math.ceil(size / 2)
      } finally {
        release()
      }
    }
    return answers
  }
}
