import type { IncomingMessage } from 'node:http'
import type { Duplex } from 'node:stream'
import * as v from 'valibot'
import { isLoopbackUrl } from '../../shared/config/loopback.ts'
import { ErrorBody, messageOf, PurserError } from '../../shared/errors.ts'

/** What HTTP is upgraded to: the lines of the local socket. */
export const LINK_PROTOCOL = 'purser/1'
/** The daemon sends an empty line this often, so that proxies keep an idle link and clients notice a dead one. */
export const HEARTBEAT_MS = 25_000
const CONNECT_PATIENCE_MS = 10_000

/** Where the daemon at an address that a user gave takes links. */
export function endpointOf(given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    const hint = 'Give it as https://HOST or http://127.0.0.1:3420.'
    throw new PurserError('usage', 'The URL is not the address of a daemon.', hint)
  }
  if (url.protocol === 'http:' && !isLoopbackUrl(url.href)) {
    throw new PurserError(
      'usage',
      `Plain HTTP would show the token to the network on its way to ${url.host}.`,
      'Use https:// through a TLS proxy, or an SSH tunnel to 127.0.0.1.',
    )
  }
  return `${url.origin}${url.pathname.replace(/(\/mcp(\/remote)?)?\/?$/, '')}/mcp/remote`
}

async function refusalOf(url: string, response: IncomingMessage): Promise<PurserError> {
  const { json } = await import('node:stream/consumers')
  const body = await json(response).catch(() => undefined)
  if (v.is(v.object({ error: ErrorBody }), body) && response.statusCode !== 405) {
    const { code, message, hint } = body.error
    const renew = 'The owner makes a new one on the server, with `purser agent add NAME`.'
    return new PurserError(code, message, code === 'unauthorized' ? renew : hint)
  }
  return new PurserError(
    'unreachable',
    `${url} answered with status ${response.statusCode}, and did not open a link.`,
    'Check the URL. A proxy in front of Purser must pass the Upgrade and Connection headers on.',
  )
}

/** Connects to a daemon that runs as another user or on another machine. */
export async function connectRemote(url: string, token: string): Promise<Duplex> {
  const authorization = `Bearer ${token}`
  const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'))
  const headers = { authorization, connection: 'upgrade', upgrade: LINK_PROTOCOL }
  return new Promise((resolve, reject) => {
    const asking = request(url, { headers, agent: false, timeout: CONNECT_PATIENCE_MS })
    asking.on('timeout', () => asking.destroy(new Error('it does not answer')))
    asking.on('error', (cause) => {
      const message = `Purser cannot be reached at ${url}: ${messageOf(cause) || 'the connection failed'}.`
      reject(new PurserError('unreachable', message, 'Check the URL, and that the daemon runs.', cause))
    })
    asking.on('response', (response) => refusalOf(url, response).then(reject))
    asking.on('upgrade', (_response, socket, head) => {
      socket.unshift(head)
      resolve(socket.setNoDelay().setTimeout(3 * HEARTBEAT_MS, () => socket.destroy()))
    })
    asking.end()
  })
}
