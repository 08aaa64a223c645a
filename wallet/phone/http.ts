import * as plain from 'bare-http1'
import { messageOf } from '../../shared/errors.ts'
import { splitLines } from '../../shared/messages/link.ts'
import { type Http, RelayError } from '../../shared/phone/transport.ts'

/** For a response, or for one line of a subscription. A hundred of Telegram's largest updates fit. */
const MAX_BYTES = 8 * 1024 * 1024

/** HTTP to a relay, with no redirects. `hangUp` ends the requests that are under way. */
export function openHttp(): { http: Http; hangUp(): void } {
  const underWay = new Set<(error: Error) => void>()

  const exchange: Http = async (url, { json, timeoutMs, onLine }) => {
    const client = url.startsWith('https:') ? await import('bare-https') : plain
    const start: (url: string, options: object) => plain.ClientRequest = client.request
    const payload = Buffer.from(json ? JSON.stringify(json) : '')
    const content = json && { 'content-type': 'application/json', 'content-length': payload.length }
    const request = start(url, {
      method: json ? 'POST' : 'GET',
      headers: { 'user-agent': 'purser', ...content },
    })
    let fail = (_error: Error): void => {}
    const failed = new Promise<never>((_resolve, reject) => {
      fail = reject
    })
    let timer: ReturnType<typeof setTimeout> | undefined
    function expectMore(): void {
      clearTimeout(timer)
      timer = setTimeout(() => fail(new Error(`it was silent for ${timeoutMs / 1000} s`)), timeoutMs)
    }

    async function read(response: plain.IncomingMessage): Promise<{ status: number; body: string }> {
      const status = response.statusCode
      const lines: string[] = []
      const tooLarge = (): void => fail(new Error('its answer is too large'))
      const split = splitLines((line) => lines.push(line), tooLarge, MAX_BYTES)
      const chunks: Buffer[] = []
      let size = 0
      for await (const chunk of response) {
        if (!underWay.has(fail) || !Buffer.isBuffer(chunk)) break
        if (onLine && status === 200) {
          split(chunk)
          clearTimeout(timer)
          for (const line of lines.splice(0)) await onLine(line)
          expectMore()
          continue
        }
        chunks.push(chunk)
        size += chunk.length
        if (size > MAX_BYTES) tooLarge()
      }
      return { status, body: Buffer.concat(chunks).toString() }
    }

    underWay.add(fail)
    expectMore()
    const answered = new Promise<plain.IncomingMessage>((resolve) => request.on('response', resolve))
    request.on('error', fail).end(payload)
    try {
      return await Promise.race([answered.then(read), failed])
    } catch (error) {
      request.destroy()
      throw error
    } finally {
      clearTimeout(timer)
      underWay.delete(fail)
    }
  }

  return {
    http: (url, request) =>
      exchange(url, request).catch((error) => {
        const message = `${new URL(url).host} cannot be reached: ${messageOf(error)}.`
        throw new RelayError('relay_failed', message, 'Check the connection.')
      }),
    hangUp() {
      for (const fail of underWay) fail(new Error('the channel was closed'))
    },
  }
}
