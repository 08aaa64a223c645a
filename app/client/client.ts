// `purser-wallet/client`: the agent's tools from a program. It is built as one file that imports only Node's modules.
import { existsSync } from 'node:fs'
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { type Link, openLink } from '../../shared/messages/link.ts'
import { parseToolResult } from '../../shared/messages/tool-result.ts'
import { parse } from '../../shared/schema.ts'
import { locked, notInitialized } from '../../shared/store/vault-file.ts'
import { connectLocal } from '../daemon/connect-local.ts'
import { connectRemote, endpointOf } from '../daemon/remote.ts'
import { findHome } from '../home/home.ts'
import { namedToken } from '../home/token.ts'
import type { ConnectOptions, Purser } from './api.d.ts'
import { fetchArguments, paidResponse } from './fetch.ts'

export { PurserError }

const Remote = v.strictObject({
  url: v.string(),
  token: v.pipe(v.string(), v.trim(), v.regex(/^[\w-]+$/, 'Expected a token')),
})
const Local = v.strictObject({ home: v.optional(v.string()), agent: v.optional(v.string()) })
const USAGE = 'Call connect({ url, token }), or connect({ home, agent }).'

const ToolList = v.object({
  tools: v.array(
    v.looseObject({
      name: v.string(),
      description: v.string(),
      inputSchema: v.looseObject({}),
      outputSchema: v.looseObject({}),
    }),
  ),
})

async function dial(options: ConnectOptions): Promise<Link> {
  // An unset environment variable must not turn a remote connection into one to this user's own wallet.
  if ('url' in options || 'token' in options) {
    const { url, token } = parse(Remote, options, 'usage', USAGE)
    return openLink(await connectRemote(endpointOf(url), token))
  }
  const { home: folder, agent } = parse(Local, options, 'usage', USAGE)
  const home = findHome(folder)
  const token = agent === undefined ? undefined : namedToken(home, agent)
  const socket = await connectLocal(home)
  if (!socket) throw existsSync(home.vault) ? locked() : notInitialized()
  const link = openLink(socket)
  if (token) link.notify('purser/agent', { token })
  return link
}

export async function connect(options: ConnectOptions = {}): Promise<Purser> {
  let connection: Promise<Link> | undefined
  let closed = false

  function linked(): Promise<Link> {
    if (closed) throw new PurserError('closed', 'This client is closed.', 'Call connect() again.')
    if (!connection) {
      const forget = (): void => {
        connection = undefined
      }
      connection = dial(options)
      connection.then((link) => link.closed).then(forget, forget)
    }
    return connection
  }

  // A call that loses its connection is never sent again, since it may have moved money.
  const request = async (method: string, params?: object) => (await linked()).request(method, params)
  const call = async (name: string, args?: unknown) =>
    parseToolResult(v.any(), await request('tools/call', { name, arguments: args }))

  await linked()
  return {
    call,
    fetch: async (input, init) => paidResponse(call, await fetchArguments(input, init)),
    listTools: async () => parse(ToolList, await request('tools/list')).tools,
    async close() {
      closed = true
      const link = await connection?.catch(() => undefined)
      link?.close()
      await link?.closed
    },
  }
}
