import * as http from 'bare-http1'

const MAX_REPLY_BYTES = 16 * 1024 * 1024

export interface Reply {
  status: number
  body: string
}

export const post = (url: URL, body: string, timeoutMs: number): Promise<Reply> =>
  exchange('POST', url, body, timeoutMs)

export const get = (url: URL, timeoutMs: number): Promise<Reply> => exchange('GET', url, '', timeoutMs)

/** JSON over a kept-alive connection. It follows no redirect, so only the given URL is ever called. */
export async function exchange(
  method: string,
  url: URL,
  body: string,
  timeoutMs: number,
  authorization?: string,
): Promise<Reply> {
  const send: (url: string, options: object) => http.ClientRequest =
    url.protocol === 'https:' ? (await import('bare-https')).request : http.request
  const bytes = Buffer.from(body)
  const headers: Record<string, string | number> = {
    'content-type': 'application/json',
    'content-length': bytes.length,
    // Cloudflare, which fronts most public nodes, may challenge a request that names no client.
    'user-agent': 'purser',
  }
  if (authorization) headers.authorization = authorization
  else if (url.username) {
    const login = decodeURIComponent(`${url.username}:${url.password}`)
    headers.authorization = `Basic ${Buffer.from(login).toString('base64')}`
  }

  return new Promise((resolve, reject) => {
    const request = send(url.href, { method, headers })
    request.on('response', (response) => {
      const chunks: Buffer[] = []
      let size = 0
      response.on('error', fail)
      response.on('data', (chunk) => {
        if (!Buffer.isBuffer(chunk)) return
        chunks.push(chunk)
        size += chunk.length
        if (size > MAX_REPLY_BYTES) fail(new Error('its answer is too large'))
      })
      response.on('end', () => {
        clearTimeout(timer)
        resolve({ status: response.statusCode, body: Buffer.concat(chunks).toString() })
      })
    })
    const timer = setTimeout(() => fail(new Error(`no answer within ${timeoutMs / 1000} s`)), timeoutMs)

    function fail(error: Error): void {
      clearTimeout(timer)
      request.destroy()
      reject(error)
    }
    request.on('error', fail)
    request.end(bytes)
  })
}
