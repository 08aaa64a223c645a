// One HTTP request and its whole answer, within a size limit.
import { createHash } from 'node:crypto'
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http'
import https from 'node:https'
import { promisify } from 'node:util'
import { brotliDecompress, unzip } from 'node:zlib'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import { visible } from '../../../shared/wording/text.ts'
import { publicLookup } from './network.ts'

const MAX_ANSWER_BYTES = 4 * 1024 * 1024
/** Terms travel in a header, with any schema that the seller adds. */
const MAX_HEADER_BYTES = 256 * 1024

export interface Outgoing {
  url: URL
  method: string
  /** By lower-case name. */
  headers: Record<string, string>
  body?: Buffer
}

/** By this a repeat of a request is known. */
export function digestOfCall({ url, method, headers, body }: Outgoing): string {
  const head = JSON.stringify([url.href, method, Object.entries(headers).sort()])
  return createHash('sha256')
    .update(head)
    .update(body ?? '')
    .digest('hex')
}

export interface Answer {
  status: number
  headers: IncomingHttpHeaders
  body: Buffer
}

// Under the five seconds for which Node's own servers keep an idle connection.
const KEPT = { keepAlive: true, timeout: 4000 }
const newPool = () => ({ http: new http.Agent(KEPT), https: new https.Agent(KEPT) })
/** Apart, so that a connection that needed the owner's word is never reused without it. */
const POOLS = { public: newPool(), sealed: newPool() }

const UNPACK = new Map([
  ['gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
])

const tooLarge = (): PurserError =>
  new PurserError(
    'too_large',
    `The answer is over ${MAX_ANSWER_BYTES / 1024 / 1024} MB.`,
    'Ask for less at once.',
  )

async function readAnswer(response: IncomingMessage): Promise<Answer> {
  const { statusCode: status = 0, headers } = response
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of response) {
    size += chunk.length
    if (size > MAX_ANSWER_BYTES) throw tooLarge()
    chunks.push(chunk)
  }
  const body = Buffer.concat(chunks)
  const unpack = size > 0 && UNPACK.get(headers['content-encoding']?.toLowerCase() ?? '')
  return { status, headers, body: unpack ? await unpack(body, { maxOutputLength: MAX_ANSWER_BYTES }) : body }
}

function failureOf(error: unknown, { host }: URL, signal: AbortSignal): PurserError {
  if (error instanceof PurserError) return error
  if (hasCode(error, 'ERR_BUFFER_TOO_LARGE')) return tooLarge()
  if (signal.aborted)
    return new PurserError('timed_out', `${host} did not answer in time.`, 'Try again later.')
  const cause = error instanceof AggregateError ? error.errors[0] : error
  const message = `The request to ${host} failed: ${visible(messageOf(cause).slice(0, 200))}.`
  return new PurserError('fetch_failed', message, 'Check the URL, or try again later.', error)
}

/** `reach` is "sealed" for a host that the owner named, and "public" for any other. It follows no redirect. */
export async function exchange(
  { url, method, headers, body }: Outgoing,
  reach: keyof typeof POOLS,
  signal: AbortSignal,
): Promise<Answer> {
  const secure = url.protocol === 'https:'
  const options = {
    method,
    headers: body ? { ...headers, 'content-length': body.length } : headers,
    signal,
    agent: secure ? POOLS[reach].https : POOLS[reach].http,
    lookup: reach === 'public' ? publicLookup(url) : undefined,
    maxHeaderSize: MAX_HEADER_BYTES,
  }
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = (secure ? https : http).request(url, options, resolve)
      request.on('error', reject).on('close', () => reject(new Error('the connection closed')))
      request.end(body)
    })
    return await readAnswer(response)
  } catch (error) {
    throw failureOf(error, url, signal)
  }
}
