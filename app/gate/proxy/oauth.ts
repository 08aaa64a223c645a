import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdirSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import type { OAuthClientProvider } from '@modelcontextprotocol/sdk/client/auth.js'
import { OAuthClientInformationSchema, OAuthTokensSchema } from '@modelcontextprotocol/sdk/shared/auth.js'
import spawn from 'cross-spawn'
import writeFileAtomic from 'write-file-atomic'
import type { RemoteUpstream } from '../../../shared/config/gate.ts'
import { PurserError } from '../../../shared/errors.ts'
import { parseJson } from '../../../shared/messages/link.ts'
import { field } from '../../../shared/schema.ts'
import { digestOf } from '../../../shared/store/digest.ts'
import { refuseNewer } from '../../../shared/store/format.ts'
import { MINUTE, within } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import { type Home, readText } from '../../home/home.ts'
import { warn } from './checkpoint.ts'

const FORMAT = 1
const SIGN_IN_MS = 5 * MINUTE
const SHARE_REFRESH_MS = 2000

export interface SignIn {
  provider: OAuthClientProvider
  fetch(url: string | URL, init?: RequestInit): Promise<Response>
  /** Waits for the owner to sign in at the page that was opened, and fetches the tokens. */
  finish(transport: { finishAuth(code: string): Promise<void> }): Promise<void>
}

function openBrowser({ href, protocol }: URL): void {
  // The server chose this address, and the system's opener would as gladly run a file.
  if (protocol !== 'https:' && protocol !== 'http:') return
  const openers: Record<string, string[]> = {
    darwin: ['open'],
    win32: ['rundll32', 'url.dll,FileProtocolHandler'],
  }
  const { BROWSER } = process.env
  const [command = 'xdg-open', ...args] = BROWSER ? [BROWSER] : (openers[process.platform] ?? [])
  spawn(command, [...args, href], { stdio: 'ignore', detached: true })
    .on('error', () => warn('No browser could be opened. Open the address yourself.'))
    .unref()
}

/** OAuth for one remote server, with a loopback redirect (RFC 8252). Its tokens are kept in the home. */
export function signInFor(home: Home, { id, url }: RemoteUpstream): SignIn {
  const name = digestOf(url)
  const file = join(home.dir, 'oauth', `${name.slice(0, 32)}.json`)
  // A registered client keeps its redirect address, so each server has a port of its own, below the ephemeral ones.
  const port = 20_000 + (Number.parseInt(name.slice(32, 36), 16) % 10_000)
  const redirectUrl = `http://127.0.0.1:${port}/callback`
  const state = randomUUID()
  let verifier = ''
  let attempt: { code: Promise<string>; finished?: Promise<void> } | undefined

  const refreshes = new Map<string, Promise<Response>>()
  /** The access token that the server last refused while it was the newest. */
  let refused: string | undefined

  // Read each time, because another gate of this home may have refreshed the tokens.
  function saved(key: 'client' | 'tokens'): unknown {
    const all = parseJson(readText(file) ?? '{}')
    refuseNewer(file, field(all, 'format'), FORMAT)
    return field(all, key)
  }

  function save(change: { client?: unknown; tokens?: unknown }): void {
    const all = { format: FORMAT, client: saved('client'), tokens: saved('tokens'), ...change }
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
    writeFileAtomic.sync(file, JSON.stringify(all), { mode: 0o600 })
  }

  async function awaitCode(page: URL): Promise<string> {
    const server = createServer()
    const returned = new Promise<URLSearchParams>((resolve) => {
      server.on('request', (request, response) => {
        const query = new URLSearchParams(request.url?.split('?')[1])
        const ours = query.get('state') === state
        response.writeHead(ours ? 200 : 404, { 'content-type': 'text/plain', connection: 'close' })
        response.end(ours ? 'Purser has the answer. You can close this page.' : '')
        if (ours) resolve(query)
      })
    })
    await once(server.listen(port, '127.0.0.1'), 'listening')
    warn(`Sign in to ${quote(id)} at ${page.href}`)
    openBrowser(page)
    const query = await within(SIGN_IN_MS, returned).finally(() => server.close())
    const code = query?.get('code')
    if (code) return code
    const why = query ? quote(query.get('error') ?? 'no code') : 'nobody signed in'
    throw new PurserError('sign_in_failed', `Signing in failed: ${why}.`, 'Restart the server to try again.')
  }

  const tokens = () => OAuthTokensSchema.loose().safeParse(saved('tokens')).data

  /** A request that is refused for a token that has since been replaced is sent again with the new one. */
  async function send(address: string | URL, init?: RequestInit): Promise<Response> {
    const response = await fetch(address, init)
    if (response.status !== 401 && response.status !== 403) return response
    const headers = new Headers(init?.headers)
    const used = /^Bearer (.+)/.exec(headers.get('authorization') ?? '')?.[1]
    const latest = tokens()?.access_token
    if (!used || !latest) return response
    if (used === latest) refused = used
    if (used === latest || response.status === 403) return response
    await response.body?.cancel()
    headers.set('authorization', `Bearer ${latest}`)
    return send(address, { ...init, headers })
  }

  return {
    // Requests that are refused together each ask for a refresh, but a refresh token may be good for one use.
    async fetch(address, init) {
      const form = init?.body instanceof URLSearchParams ? init.body : undefined
      const token = form?.get('refresh_token')
      if (!token) return send(address, init)
      // A second refresh could void the access token that another request has just got.
      const latest = tokens()
      if (latest && latest.access_token !== refused) return Response.json(latest)
      const forget = () => setTimeout(() => refreshes.delete(token), SHARE_REFRESH_MS).unref()
      const response = refreshes.get(token) ?? fetch(address, init).finally(forget)
      refreshes.set(token, response)
      return (await response).clone()
    },
    provider: {
      redirectUrl,
      clientMetadata: {
        client_name: 'Purser',
        redirect_uris: [redirectUrl],
        grant_types: ['authorization_code', 'refresh_token'],
        response_types: ['code'],
        token_endpoint_auth_method: 'none',
      },
      state: () => state,
      clientInformation: () => OAuthClientInformationSchema.loose().safeParse(saved('client')).data,
      saveClientInformation: (client) => save({ client }),
      tokens,
      saveTokens: (tokens) => save({ tokens }),
      codeVerifier: () => verifier,
      saveCodeVerifier(fresh) {
        // Requests that are refused together share the page that the first one opened.
        if (!attempt) verifier = fresh
      },
      redirectToAuthorization(page) {
        attempt ??= { code: awaitCode(page) }
        attempt.code.catch((error) => warn(String(error)))
      },
      invalidateCredentials(scope) {
        if (scope === 'all' || scope === 'client') save({ client: undefined })
        if (scope === 'all' || scope === 'tokens') save({ tokens: undefined })
      },
    },
    async finish(transport) {
      if (!attempt)
        throw new PurserError('sign_in_failed', 'The server refuses the sign-in.', 'Try again later.')
      attempt.finished ??= attempt.code
        .then((code) => transport.finishAuth(code))
        .finally(() => {
          attempt = undefined
        })
      await attempt.finished
    },
  }
}
