import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createServer, type IncomingMessage } from 'node:http'
import { errorBody, hasCode, PurserError } from '../../../shared/errors.ts'
import type { Approval } from '../../../shared/messages/approval.ts'
import { networksApi } from '../../../shared/messages/networks-api.ts'
import { receivingApi } from '../../../shared/messages/receiving-api.ts'
import { openApi, SESSION_HEADER, signedApi } from '../../../shared/messages/ui-api.ts'
import { MINUTE } from '../../../shared/time.ts'
import { listenAt, sendError } from '../../daemon/web.ts'
import { isPaired } from '../../features/pairing/paired.ts'
import type { Home } from '../../home/home.ts'
import { claimedMark } from '../../home/mark.ts'
import { needsBackup } from '../phrase-backup.ts'
import { openMethods, signedMethods, startDaemon } from './methods.ts'
import { networkMethods } from './networks.ts'
import { createPairings } from './pairings.ts'
import { isRead } from './reads.ts'
import { receivingMethods } from './receiving.ts'
import { createSessions } from './sessions.ts'
import { hasToken, serveSite } from './site.ts'
import { openWatch } from './watch.ts'

const IDLE_MS = 15 * MINUTE

/** The changes that anyone may make. */
const CHANGES = ['purser/deny', 'wallet/lock', 'gate/reopen']

/** What needs no passphrase here, beside the dashboard's reads. */
const HARMLESS = new Set([
  ...CHANGES,
  'wallet/simulateReplacement',
  'wallet/simulate',
  'wallet/simulateBatch',
  'wallet/devices',
  'wallet/agents',
  'companion/history',
  'companion/unread',
  'companion/seen',
])

/** Giving up on an answer does not take a change back. */
const givenUp = (method: string) => (error: unknown) => {
  if (!CHANGES.includes(method) || !hasCode(error, 'no_answer')) throw error
  throw new PurserError('no_answer', 'Purser does not answer.', 'It may still do this once it is back.')
}

export interface OwnerUi {
  /** It carries the token, which shows the wallet but cannot act for the owner. */
  url: string
  /** Tells of the waiting approvals, now and at each change. Returns a function that ends that. */
  onApprovals(listener: (approvals: Approval[]) => void): () => void
  close(): Promise<void>
}

/** Against DNS rebinding and other sites' pages. */
function refuseForeign({ headers: { host, origin }, socket }: IncomingMessage): void {
  const own = `127.0.0.1:${socket.localPort}`
  if (host === own && (origin === undefined || origin === `http://${own}`)) return
  const message = 'The Host or Origin of this request is not this server.'
  throw new PurserError('forbidden', message, 'Open the address exactly as it was printed.')
}

/** Makes this process the owner's, and serves the app on loopback. Unused keys are dropped after `idleMs`. */
export async function startUi(home: Home, { port = 0, idleMs = IDLE_MS } = {}): Promise<OwnerUi> {
  const token = randomBytes(32).toString('base64url')
  const setUp = (): boolean => isPaired(home) || existsSync(home.vault)
  const watch = openWatch(home, () => ({
    dashboard: false,
    paired: isPaired(home),
    setUp: setUp(),
    needsBackup: needsBackup(home),
    mark: claimedMark(home),
  }))
  const sessions = createSessions(idleMs)
  const pairings = createPairings()
  const desk = { home, watch, sessions, pairings }
  const [open, signed] = [openMethods(desk), signedMethods(desk)]
  const receiving = receivingMethods(home, watch)
  const networks = networkMethods(home, watch)

  const serve = serveSite({
    watch,
    backup: async (request, response) => (await import('./backups.ts')).serveBackup(home, request, response),
    authenticate(request) {
      if (hasToken(request, token)) return
      const hint = 'Open the whole address that `purser ui` printed.'
      throw new PurserError('unauthorized', 'The token in the address is missing or wrong.', hint)
    },
    async call(method, params, { headers }) {
      const keys = () => sessions.keys(String(headers[SESSION_HEADER]))
      if (Object.hasOwn(openApi, method)) return open(method, params)
      if (Object.hasOwn(signedApi, method)) return signed(method, params, keys())
      if (Object.hasOwn(receivingApi, method)) return receiving(method, params, keys())
      if (Object.hasOwn(networksApi, method)) return networks(method, params, keys())
      const daemon = await watch.unlessStuck(watch.daemon())
      const harmless = HARMLESS.has(method) || (await watch.unlessStuck(isRead(daemon, method, params)))
      if (harmless) return watch.unlessStuck(daemon.link.request(method, params)).catch(givenUp(method))
      keys()
      return daemon.link.request(method, params)
    },
  })
  const server = createServer(async (request, response) => {
    try {
      refuseForeign(request)
      await serve(request, response)
    } catch (error) {
      sendError(response, error)
    }
  })
  const bound = await listenAt(server, port)
  // If it does not start, the page says so, and its Start button gives the reason.
  if (existsSync(home.vault)) await startDaemon(home).catch(errorBody)
  watch.subscribe(({ event }) => event?.type === 'wallet.locked' && sessions.endAll())

  return {
    url: `http://127.0.0.1:${bound}/?token=${token}`,
    onApprovals(listener) {
      let told: string | undefined
      return watch.subscribe(({ snapshot }) => {
        const ids = snapshot?.approvals.map(({ id }) => id).join()
        if (!snapshot || ids === told) return
        told = ids
        listener(snapshot.approvals)
      })
    },
    async close() {
      sessions.endAll()
      watch.close()
      server.close().closeAllConnections()
      await Promise.all([once(server, 'close'), pairings.endAll()])
    },
  }
}
