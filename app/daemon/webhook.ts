import type { Webhook } from '../../shared/config/companion.ts'
import { messageOf } from '../../shared/errors.ts'
import { sleep } from '../../shared/time.ts'

const TIMEOUT_MS = 10_000
const PAUSES_MS = [0, 1000, 10_000]

/** Posts JSON after each pause, until it is taken or refused. Returns why that failed, if it did. */
export async function post(
  { url, token }: Webhook,
  body: object,
  pauses = PAUSES_MS,
): Promise<string | undefined> {
  let problem: string | undefined
  for (const pause of pauses) {
    await sleep(pause)
    try {
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
        body: JSON.stringify(body),
        redirect: 'manual',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      })
      await response.body?.cancel()
      if (response.ok) return undefined
      problem = `It answered with status ${response.status}.`
      if (response.status < 500) break
    } catch (error) {
      const cause = messageOf(error instanceof Error ? (error.cause ?? error) : error)
      problem = `It was not reached: ${cause.replaceAll(url, 'its URL')}.`
    }
  }
  return problem
}
