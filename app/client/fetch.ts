// Between the standard `fetch` and the x402_fetch tool.
import { isUtf8 } from 'node:buffer'
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { parse } from '../../shared/schema.ts'
import { Fetched } from '../../shared/x402/fetched.ts'
import type { PaidResponse, Purser } from './api.d.ts'

/** The Fetch standard allows no body with these. */
const NULL_BODY_STATUSES = [204, 205, 304]

const Answer = v.object({ headers: v.optional(v.record(v.string(), v.string())), ...Fetched.entries })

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

export function responseOf(result: unknown): PaidResponse {
  const {
    httpStatus: status,
    headers,
    contentType,
    body,
    encoding,
    paid,
    payment,
    note,
  } = parse(Answer, result, 'invalid_answer')
  const bytes = Buffer.from(body, encoding === 'text' ? 'utf8' : 'base64')
  const response = new Response(NULL_BODY_STATUSES.includes(status) ? null : bytes, { status, headers })
  if (contentType) response.headers.set('content-type', contentType)
  return Object.assign(response, { paid, payment, note })
}
