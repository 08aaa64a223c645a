// Between the standard `fetch` and the x402_fetch tool.
import { isUtf8 } from 'node:buffer'
import { PurserError } from '../../shared/errors.ts'
import { parse } from '../../shared/schema.ts'
import { Fetched } from '../../shared/x402/fetched.ts'
import { fetchWhole } from '../../shared/x402/whole.ts'
import type { PaidResponse, Purser } from './api.d.ts'

/** The Fetch standard allows no body with these. */
const NULL_BODY_STATUSES = [204, 205, 304]

export async function fetchArguments(...[input, init]: Parameters<Purser['fetch']>): Promise<object> {
  const request = new Request(input, init)
  request.signal.throwIfAborted()
  const body = Buffer.from(await request.arrayBuffer())
  if (!isUtf8(body))
    throw new PurserError('invalid_arguments', 'The request body is not text.', 'Send it as UTF-8.')
  return {
    url: request.url,
    method: request.method,
    headers: Object.fromEntries(request.headers),
    body: body.toString() || undefined,
    maxAmount: init?.maxAmount,
  }
}

export async function paidResponse(
  call: (tool: string, args: object) => Promise<unknown>,
  args: object,
): Promise<PaidResponse> {
  const fetched = await fetchWhole(
    async (...asked) => parse(Fetched, await call(...asked), 'invalid_answer'),
    args,
  )
  const { httpStatus: status, headers, body, encoding, paid, payment, note, cut } = fetched
  if (cut)
    throw new PurserError('fetch_failed', note ?? 'The answer has ended short.', 'Ask for less at once.')
  const bytes = Buffer.from(body, encoding === 'text' ? 'utf8' : 'base64')
  const lines = Object.entries(headers).flatMap(([name, value]) =>
    value.split('\n').map((line): [string, string] => [name, line]),
  )
  const response = new Response(NULL_BODY_STATUSES.includes(status) ? null : bytes, {
    status,
    headers: lines,
  })
  return Object.assign(response, { paid, payment, note })
}
