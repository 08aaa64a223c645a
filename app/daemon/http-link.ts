import { type IncomingMessage, type Server, ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import * as v from 'valibot'
import { hasCode, PurserError } from '../../shared/errors.ts'
import { type Link, MAX_MESSAGE_BYTES, openLink } from '../../shared/messages/link.ts'
import { parse } from '../../shared/schema.ts'
import { openMcpSession } from '../tools/mcp.ts'
import type { Toolbox } from '../tools/toolbox.ts'
import type { Who } from './callers.ts'
import type { Feature } from './feature.ts'
import type { OpenHost } from './host.ts'
import { HEARTBEAT_MS, LINK_PROTOCOL } from './remote.ts'
import { sendError } from './web.ts'

/** Beside MCP, all that a token opens. */
const GATE_METHODS = ['gate/open', 'gate/call', 'gate/wait', 'gate/read', 'gate/tools', 'gate/sync']
const MAX_LINKS_PER_AGENT = 256

/** The token names the agent. A remote gate's clock and paths mean nothing here, and no file is read for it. */
const fromRemoteGate = (params: unknown, agent: string): object => ({
  ...parse(v.looseObject({}), params ?? {}),
  agent,
  config: undefined,
  sentAt: undefined,
})

/** Some clients offer HTTP/2 with each request. The server is given that request again, without the offer. */
function declineUpgrade(
  server: Server,
  { method, url, headers, socket }: IncomingMessage,
  head: Buffer,
): void {
  const fields = Object.entries(headers).flatMap(([name, value]) =>
    name === 'upgrade' ? [] : `${name}: ${value}`,
  )
  const start = [`${method} ${url} HTTP/1.1`, ...fields, '', ''].join('\r\n')
  socket.unshift(Buffer.concat([Buffer.from(start, 'latin1'), head]))
  server.emit('connection', socket)
}

function refuse(request: IncomingMessage, error: unknown): void {
  const response = new ServerResponse(request)
  response.assignSocket(request.socket)
  response.setHeader('connection', 'close').on('finish', () => request.socket.destroySoon())
  sendError(response, error)
}

/**
 * Returns what makes a server upgrade requests to links, for agents and gates that cannot reach the local
 * socket. `identify` throws for a request that may not have one.
 */
export function serveLinks(
  host: OpenHost,
  toolbox: Toolbox,
  features: Feature[],
  identify: (request: IncomingMessage) => Who,
): (server: Server) => void {
  const gate = features.find(({ methods }) => methods?.prefix === 'gate/')?.methods
  const links = new Map<Socket, { agent: string; who: Who }>()

  host.onTokensChanged(() => {
    for (const [socket, { who }] of links)
      who().catch((error) => hasCode(error, 'unauthorized') && socket.destroy())
  })

  function serve(socket: Socket, who: Who): void {
    const mcp = openMcpSession(host, toolbox, who, (method, params) => link.notify(method, params))
    const link: Link = openLink(socket, async (method, params, id) => {
      // The other side asks and does not read.
      if (socket.writableLength > MAX_MESSAGE_BYTES) return socket.destroy()
      const agent = await who()
      if (GATE_METHODS.includes(method)) return gate?.handle(method, fromRemoteGate(params, agent), link)
      return mcp.handle(method, params, id)
    })
    const heartbeat = setInterval(() => socket.write('\n'), HEARTBEAT_MS)
    link.closed.then(() => {
      clearInterval(heartbeat)
      links.delete(socket)
      mcp.close()
    })
  }

  async function accept(request: IncomingMessage, head: Buffer): Promise<void> {
    const { socket } = request
    const who = identify(request)
    const agent = await who()
    if (socket.destroyed) return
    if ([...links.values()].filter((link) => link.agent === agent).length >= MAX_LINKS_PER_AGENT) {
      const message = `This agent has ${MAX_LINKS_PER_AGENT} connections open.`
      throw new PurserError('rate_limited', message, 'End the clients that are not in use.')
    }
    links.set(socket, { agent, who })
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: ${LINK_PROTOCOL}\r\n\r\n`,
    )
    socket.unshift(head)
    serve(socket, who)
  }

  return (server) =>
    server.on('upgrade', (request, socket, head) => {
      if (request.headers.upgrade !== LINK_PROTOCOL) return declineUpgrade(server, request, head)
      socket.on('error', () => socket.destroy())
      accept(request, head).catch((error) => refuse(request, error))
    })
}
