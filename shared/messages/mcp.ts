// What differs between MCP's revisions. In the specification's words, a legacy revision opens a session with
// `initialize`, and in a modern one each request carries its version and capabilities in `_meta`.
// https://modelcontextprotocol.io/specification/2026-07-28/basic/versioning
import * as v from 'valibot'
import { PurserError } from '../errors.ts'
import { field, isObject } from '../schema.ts'
import { Id, type Message } from './link.ts'

export const MODERN_REVISION = '2026-07-28'

/** Newest first. */
export const LEGACY_REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05']

export const DISCOVER = 'server/discover'
export const LISTEN = 'subscriptions/listen'
export const ACKNOWLEDGED = 'notifications/subscriptions/acknowledged'

export const META = {
  revision: 'io.modelcontextprotocol/protocolVersion',
  client: 'io.modelcontextprotocol/clientInfo',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  logLevel: 'io.modelcontextprotocol/logLevel',
  server: 'io.modelcontextprotocol/serverInfo',
  subscription: 'io.modelcontextprotocol/subscriptionId',
}

/** Each notification of a changed list, with the key by which a modern client subscribes to it. */
export const LIST_CHANGES = new Map(
  ['tools', 'prompts', 'resources'].map((list) => [
    `notifications/${list}/list_changed`,
    `${list}ListChanged`,
  ]),
)

export const metaOf = (params: unknown, key: string): unknown => field(field(params, '_meta'), key)

/** Whether a request is made in a modern revision, which may be newer than any that Purser speaks. */
export function isModern(params: unknown): boolean {
  const revision = metaOf(params, META.revision)
  return typeof revision === 'string' && !LEGACY_REVISIONS.includes(revision)
}

/** Whether an answer to `server/discover` offers the modern revision that Purser speaks. */
export const offersModern = (result: unknown): boolean =>
  [field(result, 'supportedVersions')].flat().includes(MODERN_REVISION)

/** The parameters with which to make another request in the same client's name. */
export function envelopeOf(params: unknown): object {
  if (!isModern(params)) return {}
  const keys = [META.revision, META.client, META.capabilities]
  return { _meta: Object.fromEntries(keys.map((key) => [key, metaOf(params, key)])) }
}

export function unsupportedRevision(
  requested: unknown,
  supported = [MODERN_REVISION, ...LEGACY_REVISIONS],
): PurserError {
  const hint = `Use one of: ${supported.join(', ')}.`
  const error = new PurserError('unsupported_revision', 'Unsupported protocol version.', hint)
  return Object.assign(error, { data: { supported, requested } })
}

/** Throws unless a modern request says all that it must. */
export function checkEnvelope(params: unknown): void {
  const revision = metaOf(params, META.revision)
  if (revision !== MODERN_REVISION) throw unsupportedRevision(revision)
  if (!isObject(metaOf(params, META.capabilities)))
    throw new PurserError(
      'invalid_request',
      `"_meta" lacks "${META.capabilities}".`,
      'Send it with each request.',
    )
}

/** A result as the modern revision has it. Nothing is to be cached, since the owner may change it at any time. */
export function completed(method: string, result: object, serverInfo: object): object {
  const cacheable = method === DISCOVER || method === 'resources/read' || method.endsWith('/list')
  return {
    resultType: 'complete',
    ...result,
    ...(cacheable && { ttlMs: 0, cacheScope: 'private' }),
    _meta: { [META.server]: serverInfo },
  }
}

/** The parameters of a notification that belongs to a subscription. */
export const onSubscription = (id: Id, params?: object): object => ({
  ...params,
  _meta: { [META.subscription]: id },
})

/** What the client calls itself, if this message says so. */
export function clientNameOf({ method, params }: Message): string | undefined {
  const info = method === 'initialize' ? field(params, 'clientInfo') : metaOf(params, META.client)
  const name = field(info, 'name')
  return typeof name === 'string' ? name : undefined
}

/** The id of the request that this message cancels, if it cancels one. */
export function cancelledBy({ method, params }: Message): Id | undefined {
  if (method !== 'notifications/cancelled') return undefined
  const id = field(params, 'requestId')
  return v.is(Id, id) ? id : undefined
}

export const cancellation = (requestId: unknown): Message => ({
  method: 'notifications/cancelled',
  params: { requestId },
})

/** The HTTP headers that repeat parts of a modern request's body, before encoding. */
export function mirroredHeaders({ method = '', params }: Message): Record<string, unknown> {
  const isNamed = method === 'tools/call' || method === 'prompts/get'
  const name = isNamed ? 'name' : method === 'resources/read' ? 'uri' : undefined
  return {
    'mcp-protocol-version': metaOf(params, META.revision),
    'mcp-method': method,
    ...(name && { 'mcp-name': field(params, name) }),
  }
}

const ENCODED = /^=\?base64\?(.*)\?=$/

export function encodeHeader(value: string): string {
  const isPlain = /^[!-~]([\t -~]*[!-~])?$/.test(value) && !ENCODED.test(value)
  return isPlain ? value : `=?base64?${Buffer.from(value).toString('base64')}?=`
}

export function decodeHeader(value: string): string {
  const [, encoded] = ENCODED.exec(value) ?? []
  return encoded === undefined ? value : Buffer.from(encoded, 'base64').toString()
}

/** Purser's own notification, by which `purser mcp --tools` narrows the tools of its connection. */
export const ONLY_TOOLS = 'notifications/purser/tools'
