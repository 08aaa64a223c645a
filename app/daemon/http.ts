import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { Config } from '../../shared/config/config.ts'
import { isLoopbackHost } from '../../shared/config/loopback.ts'
import { servicePath } from '../../shared/config/x402.ts'
import { messageOf, PurserError } from '../../shared/errors.ts'
import type { Toolbox } from '../tools/toolbox.ts'
import type { Feature } from './feature.ts'
import type { OpenHost } from './host.ts'
import { serveLinks } from './http-link.ts'
import { serveMcp } from './http-mcp.ts'
import { serveRest } from './http-rest.ts'
import { listenAt, sendError } from './web.ts'

export interface Web {
  url: string | null
  httpProblem?: string
}

const bracketed = (address: string): string => (address.includes(':') ? `[${address}]` : address)

/** Checks Host and Origin, against DNS rebinding and other sites' pages. Returns whether the request is local. */
function admit(
  { url, headers, socket }: IncomingMessage,
  { host: bound, publicUrl }: Config['http'],
): boolean {
  const host = headers.host?.toLowerCase() ?? ''
  const address = socket.localAddress?.replace(/^::ffff:/, '') ?? ''
  const names = [bracketed(address), ...(isLoopbackHost(address) ? ['localhost', '127.0.0.1'] : [bound])]
  const direct = names.some(
    (name) => host === `${name}:${socket.localPort}` || (host === name && socket.localPort === 80),
  )
  const proxy = publicUrl === undefined ? undefined : new URL(publicUrl)
  const { origin } = headers
  const isForeign = origin !== undefined && origin !== `http://${host}` && origin !== proxy?.origin
  // Paid routes are open to every site once they are public. On loopback they would tell a page of the wallet.
  const isShop = url?.startsWith(servicePath('')) && !(direct && isLoopbackHost(address))
  if ((!direct && host !== proxy?.host) || (isForeign && !isShop)) {
    throw new PurserError(
      'forbidden',
      'The Host or Origin of this request is not this server.',
      'Behind a proxy, set "http.publicUrl" in config.json.',
    )
  }
  return direct && isLoopbackHost(address) && !headers.forwarded && !headers['x-forwarded-for']
}

const notServed = (local: boolean): PurserError =>
  new PurserError(
    'not_found',
    'Nothing is served at this path.',
    `Use ${local ? '/mcp or /api/TOOL' : '/mcp/remote'}.`,
  )

const tokenOf = ({ headers }: IncomingMessage): string =>
  /^Bearer +(\S+) *$/i.exec(headers.authorization ?? '')?.[1] ?? ''

/** Serves the agent's tools over HTTP. A port that is taken stops only this, and not the daemon. */
export async function listenOnHttp(host: OpenHost, toolbox: Toolbox, features: Feature[]): Promise<Web> {
  const settings = host.config().http

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const local = admit(request, settings)
    if (features.some((feature) => feature.http?.(request, response, local))) return
    const [path = ''] = (request.url ?? '').split('?', 1)
    if (path === '/mcp/remote' || (local && path === '/mcp')) {
      return serveMcp(host, toolbox, () => host.authenticate(tokenOf(request)), request, response)
    }
    if (local && path.startsWith('/api/')) {
      const agent = await host.authenticate(tokenOf(request))
      return serveRest(toolbox.only(await host.toolsOf(agent)), agent, request, response)
    }
    throw notServed(local)
  }

  const upgrade = serveLinks(host, toolbox, features, (request) => {
    admit(request, settings)
    if (request.url !== '/mcp/remote') throw notServed(false)
    return () => host.authenticate(tokenOf(request))
  })

  function listen(address: string, port: number): Promise<number> {
    const server: Server = createServer((request, response) => {
      serve(request, response).catch((error) => sendError(response, error))
    })
    upgrade(server)
    return listenAt(server, port, address)
  }

  try {
    const port = await listen(settings.host, settings.port)
    if (isLoopbackHost(settings.host)) return { url: `http://${bracketed(settings.host)}:${port}` }
    if (!['0.0.0.0', '::'].includes(settings.host)) await listen('127.0.0.1', port)
    return { url: `http://127.0.0.1:${port}` }
  } catch (error) {
    const httpProblem = `HTTP is off: ${messageOf(error)}. Set another "http.port" in config.json.`
    host.log(httpProblem)
    return { url: null, httpProblem }
  }
}
