import * as v from 'valibot'
import { ErrorBody, PurserError } from '../shared/errors.ts'
import { SESSION_HEADER } from '../shared/messages/ui-api.ts'
import { parse } from '../shared/schema.ts'

/**
 * The session's secret is kept only in this variable. A browser writes cookies and web storage to disk,
 * where an agent could read them.
 */
export const access = {
  token: new URLSearchParams(location.search).get('token') ?? '',
  session: '',
  /** Set for good once the owner's process is gone: what listens on its port next may be anyone's. */
  ended: false,
}

export async function fetchOwn(path: string, body?: unknown, headers = {}): Promise<Response> {
  if (access.ended) throw new PurserError('app_closed', 'The app has ended.', 'Open it again.')
  const response = await fetch(path, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { ...headers, authorization: `Bearer ${access.token}`, [SESSION_HEADER]: access.session },
    body: body instanceof Blob ? body : JSON.stringify(body),
  })
  if (response.ok) return response
  const { error } = parse(v.object({ error: ErrorBody }), await response.json())
  throw new PurserError(error.code, error.message, error.hint)
}

export async function post(method: string, params: unknown): Promise<unknown> {
  return (await fetchOwn('/ui/call', { method, params })).json()
}
