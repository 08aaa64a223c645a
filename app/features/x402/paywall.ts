// Serves the owner's paid routes.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { type Service, servicePath } from '../../../shared/config/x402.ts'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import { rateLimit } from '../../../shared/messages/rate-limit.ts'
import { visible } from '../../../shared/wording/text.ts'
import type { Host } from '../../daemon/feature.ts'
import { readBody, sendJson } from '../../daemon/web.ts'
import { settleable } from './facilitator.ts'
import type { KeptAnswers } from './kept.ts'
import { askForPayment, paymentIn } from './listing.ts'
import { openSales, pick, type Sold } from './sale.ts'

const REQUESTS_PER_SECOND = 200
const COMPLAINT_EVERY_MS = 10_000

const TO_UPSTREAM = ['accept', 'accept-language', 'content-type', 'user-agent']
/** These tell a buyer what to correct. Any other error may tell of the owner's network, funds or policy. */
const FOR_BUYERS = ['not_found', 'method_not_allowed', 'too_large', 'rate_limited']

const ROUTE = new RegExp(`^${servicePath('')}([\\w-]{1,64})(?:/(.*))?$`)

const notFound = (): PurserError =>
  new PurserError('not_found', 'Nothing is sold at this path.', 'Check the URL.')

/** An upstream that ends in a slash takes further segments. The buyer cannot climb out of it, or change its query. */
function upstreamUrl({ upstream }: Service, rest: string, { searchParams }: URL): URL {
  const url = new URL(upstream)
  if (rest && (!url.pathname.endsWith('/') || /%(2e|2f|5c|25|00)|;|\.\./i.test(rest))) throw notFound()
  url.pathname += rest
  const fixed = new Set(url.searchParams.keys())
  for (const [name, value] of searchParams) if (!fixed.has(name)) url.searchParams.append(name, value)
  return url
}

/** Lets a page on any site pay. No cookie or token counts here. Returns whether that was the whole request. */
function allowBrowsers({ method, headers }: IncomingMessage, response: ServerResponse): boolean {
  if (headers.origin === undefined) return false
  response.setHeader('access-control-allow-origin', '*')
  response.setHeader('access-control-expose-headers', '*')
  if (method !== 'OPTIONS') return false
  response.writeHead(204, { 'access-control-allow-methods': '*', 'access-control-allow-headers': '*' }).end()
  return true
}

export function openPaywall(
  host: Host,
  openAnswers: () => Promise<KeptAnswers<Sold>>,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  const admit = rateLimit('requests for paid routes', REQUESTS_PER_SECOND, 5 * REQUESTS_PER_SECOND, () =>
    performance.now(),
  )
  let sell: ReturnType<typeof openSales> | undefined
  let complainedAt = Number.NEGATIVE_INFINITY

  function complain(error: unknown): void {
    if (performance.now() - complainedAt < COMPLAINT_EVERY_MS) return
    complainedAt = performance.now()
    const summary = `A sale failed: ${visible(messageOf(error))}`
    host.log(summary)
    host.events.emit({ type: 'x402.unsold', summary })
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { publicUrl } = host.config().http
    const url = new URL(request.url ?? '', publicUrl ?? `http://${request.headers.host}`)
    const [, name, rest = ''] = ROUTE.exec(url.pathname) ?? []
    if (!name) throw notFound()
    const { service, prices, facilitator } = await host.wallet('x402/service', { name })
    const method = service.methods.find((each) => each === request.method)
    if (!method) {
      response.setHeader('allow', service.methods.join(', '))
      throw new PurserError(
        'method_not_allowed',
        `${name} takes no ${request.method}.`,
        `Use ${service.methods.join(' or ')}.`,
      )
    }
    const target = upstreamUrl(service, rest, url)
    const listing = { url: url.origin + url.pathname, description: service.description, method, prices }
    /** A client takes the first offer that it knows, so those that would fail are left out while others remain. */
    async function ask(error?: string): Promise<void> {
      const sound = facilitator
        ? await settleable(facilitator, prices)
        : prices.filter((each) => each.canSettle)
      askForPayment(response, sound.length > 0 ? { ...listing, prices: sound } : listing, error)
    }
    try {
      const payment = paymentIn(request.headers, listing)
      if (!payment) return await ask()
      const body = await readBody(request)
      const peer = request.socket.remoteAddress ?? 'unknown'
      const headers = { ...pick(request.headers, TO_UPSTREAM), 'x-forwarded-for': peer }
      const outgoing = { url: target, method, headers, body: body.length > 0 ? body : undefined }
      // A proxy appends the address that it saw. Whatever comes before that is the sender's own word.
      const forwarded = request.headers['x-forwarded-for']?.toString().split(',').at(-1)?.trim() ?? ''
      const address = `${peer} ${forwarded}`
      const answers = await openAnswers()
      sell ??= openSales(host, answers, complain)
      await sell({ service: name, payment, outgoing, address, facilitator }, response)
    } catch (error) {
      if (!hasCode(error, 'invalid_payment')) throw error
      await ask(messageOf(error))
    }
  }

  return async (request, response) => {
    admit()
    if (allowBrowsers(request, response)) return
    try {
      await serve(request, response)
    } catch (error) {
      if (hasCode(error, ...FOR_BUYERS)) throw error
      complain(error)
      const status = hasCode(error, 'fetch_failed', 'timed_out') ? 502 : 503
      sendJson(response, status, {
        error: { code: 'unavailable', message: 'The service cannot answer now.', hint: 'Try again later.' },
      })
    }
  }
}
