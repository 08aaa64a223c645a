import type { IncomingMessage, ServerResponse } from 'node:http'
import { PurserError } from '../../shared/errors.ts'
import { parseJson } from '../../shared/messages/link.ts'
import type { Toolbox } from '../tools/toolbox.ts'
import { readBody, sendJson } from './web.ts'

/** GET /api/TOOL for reads, and POST /api/TOOL for any tool. */
export async function serveRest(
  toolbox: Toolbox,
  agent: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const url = new URL(request.url ?? '', `http://${request.headers.host}`)
  const name = url.pathname.slice('/api/'.length)
  if (name === 'openapi.json') {
    const { openApiDocument } = await import('../tools/describe.ts')
    return sendJson(response, 200, openApiDocument(toolbox.tools, url.origin))
  }

  const tool = toolbox.find(name)
  const allowed = tool.effect === 'read' ? ['GET', 'POST'] : ['POST']
  if (!allowed.includes(request.method ?? '')) {
    response.setHeader('allow', allowed.join(', '))
    throw new PurserError(
      'method_not_allowed',
      `${name} does not take ${request.method}.`,
      `Use ${allowed[0]}.`,
    )
  }
  const args =
    request.method === 'GET'
      ? Object.fromEntries(url.searchParams)
      : parseJson((await readBody(request)).toString() || '{}')
  const controller = new AbortController()
  response.on('close', () => response.writableEnded || controller.abort())
  sendJson(response, 200, await toolbox.run(tool, args, { agent, signal: controller.signal }))
}
