import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { createServer, type Server } from 'node:net'
import * as v from 'valibot'
import { type Link, openLink } from '../../shared/messages/link.ts'
import { DEFAULT_AGENT } from '../../shared/money/proposal.ts'
import { parse } from '../../shared/schema.ts'
import { openMcpSession } from '../tools/mcp.ts'
import type { Toolbox } from '../tools/toolbox.ts'
import type { Who } from './callers.ts'
import type { OpenHost } from './host.ts'
import type { Methods } from './methods.ts'

/** Serves MCP and Purser's own methods to the processes of this user. "purser/agent" binds one to a named agent. */
export async function listenLocally(host: OpenHost, toolbox: Toolbox, methods: Methods): Promise<Server> {
  const server = createServer((socket) => {
    let token: string | undefined
    const who: Who = async () => (token === undefined ? DEFAULT_AGENT : host.authenticate(token))
    const mcp = openMcpSession(host, toolbox, who, (method, params) => link.notify(method, params))
    const link: Link = openLink(socket, (method, params, id) => {
      if (method === 'purser/agent') {
        token ??= parse(v.object({ token: v.string() }), params).token
        return {}
      }
      const own = methods(method)
      return own ? own(params, link) : mcp.handle(method, params, id)
    })
    link.closed.then(mcp.close)
  })
  // This process holds the home's lock, so whatever is at the path is not a daemon.
  if (process.platform !== 'win32') rmSync(host.home.socket, { force: true })
  const umask = process.umask(0o177)
  server.listen(host.home.socket)
  process.umask(umask)
  await once(server, 'listening')
  return server
}
