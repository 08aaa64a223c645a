import { hash, timingSafeEqual } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import type { IncomingMessage, ServerResponse } from 'node:http'
import { extname } from 'node:path'
import { pipeline } from 'node:stream/promises'
import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { parseJson } from '../../../shared/messages/link.ts'
import { parse } from '../../../shared/schema.ts'
import { readBody, sendJson } from '../../daemon/web.ts'
import { built } from '../../home/install.ts'
import { exported } from '../export.ts'
import type { Watch } from './watch.ts'

// Sealing sends two policies of up to 4 MiB, each as text and parsed.
const MAX_CALL_BYTES = 32 * 1024 * 1024
const MAX_UNREAD_BYTES = 32 * 1024 * 1024

const HEADERS = new Map([
  [
    'content-security-policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types lit-html",
  ],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['referrer-policy', 'no-referrer'],
  ['x-content-type-options', 'nosniff'],
  ['cache-control', 'no-store'],
])

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
}

const Call = v.object({ method: v.string(), params: v.optional(v.unknown()) })

const jsonLine = (record: unknown): string => `${JSON.stringify(record)}\n`

export interface Site {
  watch: Watch
  /** Throws unless the request carries the right token. */
  authenticate(request: IncomingMessage): void
  call(method: string, params: unknown, request: IncomingMessage): Promise<unknown>
  /** The dashboard has none. */
  backup?(request: IncomingMessage, response: ServerResponse): Promise<void>
}

export function hasToken({ headers }: IncomingMessage, token: string): boolean {
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer')
  return timingSafeEqual(digest(headers.authorization ?? ''), digest(`Bearer ${token}`))
}

function streamPushes(watch: Watch, response: ServerResponse): void {
  response.writeHead(200, { 'content-type': 'application/x-ndjson' }).flushHeaders()
  const unsubscribe = watch.subscribe((push) => {
    // A page that is asleep misses events, and has the next snapshot when it wakes.
    if (response.writableLength < MAX_UNREAD_BYTES) response.write(`${JSON.stringify(push)}\n`)
  })
  response.on('close', unsubscribe)
}

/** Serves the page and its data, for the owner's process and the dashboard alike. The files hold no data. */
export function serveSite(site: Site): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  // Read at once, so that an open page gets matching parts also after an upgrade.
  const files = new Map(
    readdirSync(built('ui')).map((name) => [`/ui/${name}`, readFileSync(built('ui', name))]),
  )

  return async (request, response) => {
    response.setHeaders(HEADERS)
    const [asked = '', query] = (request.url ?? '').split('?', 2)
    const path = asked === '/' ? '/ui/index.html' : asked
    const file = request.method === 'GET' ? files.get(path) : undefined
    if (file) return void response.writeHead(200, { 'content-type': TYPES[extname(path)] }).end(file)

    site.authenticate(request)
    if (path === '/ui/backup' && site.backup) return site.backup(request, response)
    switch (`${request.method} ${path}`) {
      case 'GET /ui/events':
        return streamPushes(site.watch, response)
      case 'GET /ui/ledger.csv':
        return pipeline(exported(await site.watch.daemon(), {}), response)
      case 'GET /ui/ledger.jsonl':
        return pipeline(exported(await site.watch.daemon(), { jsonLine }), response)
      case 'GET /ui/books.csv': {
        const days = new URLSearchParams(query)
        const period = { from: days.get('from') || undefined, to: days.get('to') || undefined }
        const koinly = days.get('format') === 'koinly'
        return pipeline(exported(await site.watch.daemon(), { money: true, koinly, ...period }), response)
      }
      case 'POST /ui/call': {
        const body = await readBody(request, MAX_CALL_BYTES)
        const { method, params } = parse(Call, parseJson(body.toString()))
        return sendJson(response, 200, await site.call(method, params, request))
      }
      default:
        throw new PurserError('not_found', 'Nothing is served at this path.', 'Open the printed address.')
    }
  }
}
