// One HTTP request and its answer, within a size limit.
import { createHash } from 'node:crypto'
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http'
import https from 'node:https'
import { pipeline, type Transform } from 'node:stream'
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { visible } from '../../../shared/wording/text.ts'
import { publicLookup } from './network.ts'

const MAX_WHOLE_BYTES = 4 * 1024 * 1024
/** Terms travel in a header, with any schema that the seller adds. */
const MAX_HEADER_BYTES = 256 * 1024

export interface Outgoing {
  url: URL
  method: string
  /** By lower-case name. */
  headers: Record<string, string>
  body?: Buffer
}

/** Digests are stored, so a purchase that is open at an upgrade must keep its own, or it would be paid again. */
const withFirstVersion = ([name, value]: [string, string]): string[] => [
  name,
  name === 'user-agent' ? value.replace(/^purser\/\S+$/, 'purser/0.1.0') : value,
]

/** By this a repeat of a request is known. */
export function digestOfCall({ url, method, headers, body }: Outgoing): string {
  const head = JSON.stringify([url.href, method, Object.entries(headers).map(withFirstVersion).sort()])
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

/** An answer whose body is still to be read or discarded. */
export interface Incoming extends Omit<Answer, 'body'> {
  /** Adds the unpacked body to `chunks` as it comes. On a failure they hold what came before it. */
  read(chunks: Buffer[], maxBytes: number): Promise<void>
  discard(): void
}

// Under the five seconds for which Node's own servers keep an idle connection.
const KEPT = { keepAlive: true, timeout: 4000 }
const newPool = () => ({ http: new http.Agent(KEPT), https: new https.Agent(KEPT) })
/** Apart, so that a connection that needed the owner's word is never reused without it. */
const POOLS = { public: newPool(), sealed: newPool() }

// They pass on what they have of a stream that has not ended, and take an empty body.
const zlib = () => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH })
const UNPACK = new Map<string, () => Transform>([
  ['gzip', zlib],
  ['deflate', zlib],
  ['br', () => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })],
])

const tooLarge = (bytes: number): PurserError =>
  new PurserError('too_large', `The answer is over ${bytes / 1024 / 1024} MB.`, 'Ask for less at once.')

function failureOf(error: unknown, { host }: URL, signal: AbortSignal): PurserError {
  if (error instanceof PurserError) return error
  if (signal.aborted)
    return new PurserError('timed_out', `${host} did not answer in time.`, 'Try again later.')
  const cause = error instanceof AggregateError ? error.errors[0] : error
  const message = `The request to ${host} failed: ${visible(messageOf(cause).slice(0, 200))}.`
  return new PurserError('fetch_failed', message, 'Check the URL, or try again later.', error)
}

function incomingOf(response: IncomingMessage, fail: (error: unknown) => PurserError): Incoming {
  const { statusCode: status = 0, headers } = response
  return {
    status,
    headers,
    discard: () => void (response.complete ? response.resume() : response.destroy()),
    async read(chunks, maxBytes) {
      const unpack = UNPACK.get(headers['content-encoding']?.toLowerCase() ?? '')
      let room = maxBytes
      try {
        // A failure of either stream ends the loop.
        for await (const chunk of unpack ? pipeline(response, unpack(), () => {}) : response) {
          chunks.push(chunk.subarray(0, room))
          room -= chunk.length
          if (room < 0) throw tooLarge(maxBytes)
        }
      } catch (error) {
        throw fail(error)
      }
    },
  }
}

/** `reach` is "sealed" for a host that the owner named, and "public" for any other. It follows no redirect. */
export async function send(
  { url, method, headers, body }: Outgoing,
  reach: keyof typeof POOLS,
  signal: AbortSignal,
): Promise<Incoming> {
  const secure = url.protocol === 'https:'
  const fail = (error: unknown): PurserError => failureOf(error, url, signal)
  const options = {
    method,
    headers: body ? { ...headers, 'content-length': body.length } : headers,
    signal,
    agent: secure ? POOLS[reach].https : POOLS[reach].http,
    lookup: reach === 'public' ? publicLookup(url) : undefined,
    maxHeaderSize: MAX_HEADER_BYTES,
  }
  return new Promise<Incoming>((resolve, reject) => {
    const request = (secure ? https : http).request(url, options, (response) =>
      resolve(incomingOf(response, fail)),
    )
    request.on('error', reject).on('close', () => reject(new Error('the connection closed')))
    request.end(body)
  }).catch((error) => Promise.reject(fail(error)))
}

export async function readWhole({ status, headers, read }: Incoming): Promise<Answer> {
  const chunks: Buffer[] = []
  await read(chunks, MAX_WHOLE_BYTES)
  return { status, headers, body: Buffer.concat(chunks) }
}

/** One request and its whole answer. */
export const exchange = (...request: Parameters<typeof send>): Promise<Answer> =>
  send(...request).then(readWhole)
