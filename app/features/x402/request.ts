// An agent's HTTP request: checked, and followed through its redirects.
import { validateHeaderName, validateHeaderValue } from 'node:http'
import * as v from 'valibot'
import { messageOf, PurserError } from '../../../shared/errors.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { quote, visible } from '../../../shared/wording/text.ts'
import { VERSION } from '../../home/install.ts'
import { type Incoming, type Outgoing, send } from './exchange.ts'
import { isAllowedHost } from './network.ts'
import { PAYMENT_HEADERS } from './wire.ts'

const MAX_REDIRECTS = 5
const REDIRECTS = [301, 302, 303, 307, 308]
const RESERVED = [
  'host',
  'content-length',
  'transfer-encoding',
  'connection',
  'upgrade',
  'expect',
  ...Object.values(PAYMENT_HEADERS),
]
/** Any other header may be a credential or a payment, which is for one origin only. */
const CROSS_ORIGIN = ['accept', 'accept-language', 'content-type', 'user-agent']

const Json = v.pipe(v.string(), v.parseJson())

function parseUrl(text: string, base?: URL): URL {
  const url = URL.canParse(text, base?.href) ? new URL(text, base) : undefined
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url
  const what = base ? `${base.host} redirects to ${quote(text)}, which` : quote(text)
  throw new PurserError('invalid_url', `${what} is not an http or https URL.`, 'Give a full URL.')
}

function checkedHeader([given, value]: [string, string]): [string, string] {
  const name = given.trim().toLowerCase()
  try {
    validateHeaderName(name)
    validateHeaderValue(name, value)
    if (RESERVED.includes(name)) throw new Error('Purser sets it itself')
    return [name, value]
  } catch (error) {
    const message = `The header ${quote(given)} cannot be sent: ${visible(messageOf(error).slice(0, 200))}.`
    throw new PurserError('invalid_arguments', message, 'Correct it or leave it out.')
  }
}

export interface Wanted {
  url: string
  method?: string
  body?: string
  headers?: Record<string, string>
  maxAmount?: string
}

export function outgoingOf(args: Wanted): Outgoing {
  if (args.maxAmount !== undefined) parseAmount(args.maxAmount)
  const { body, method = body ? 'POST' : 'GET' } = args
  const type = body && (v.safeParse(Json, body).success ? 'application/json' : 'text/plain; charset=utf-8')
  const headers = {
    accept: '*/*',
    'user-agent': `purser/${VERSION}`,
    ...(type && { 'content-type': type }),
    ...Object.fromEntries(Object.entries(args.headers ?? {}).map(checkedHeader)),
  }
  return { url: parseUrl(args.url), method, headers, body: body ? Buffer.from(body) : undefined }
}

/** As the Fetch standard redirects. */
function redirected(
  { url: from, method, headers, body }: Outgoing,
  status: number,
  location: string,
): Outgoing {
  const url = parseUrl(location, from)
  const asGet = status === 303 ? method !== 'HEAD' : status < 303 && method === 'POST'
  const kept = Object.entries(headers).filter(
    ([name]) =>
      (url.origin === from.origin || CROSS_ORIGIN.includes(name)) && !(asGet && name === 'content-type'),
  )
  return {
    url,
    method: asGet ? 'GET' : method,
    headers: Object.fromEntries(kept),
    body: asGet ? undefined : body,
  }
}

/** Returns the last answer, with the request that it answers. Each hop's address is checked. */
export async function follow(
  first: Outgoing,
  allowedHosts: string[],
  signal: AbortSignal,
): Promise<{ request: Outgoing; answer: Incoming }> {
  let request = first
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const answer = await send(request, isAllowedHost(request.url, allowedHosts) ? 'sealed' : 'public', signal)
    const { location } = answer.headers
    if (!location || !REDIRECTS.includes(answer.status)) return { request, answer }
    answer.discard()
    request = redirected(request, answer.status, location)
  }
  throw new PurserError(
    'fetch_failed',
    `${first.url.host} redirects more than ${MAX_REDIRECTS} times.`,
    'Check the URL.',
  )
}
