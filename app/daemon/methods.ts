import { PurserError } from '../../shared/errors.ts'
import { dispatcher } from '../../shared/messages/api.ts'
import { daemonApi } from '../../shared/messages/daemon-api.ts'
import { ledgerApi } from '../../shared/messages/gate-api.ts'
import { unknownMethod } from '../../shared/messages/link.ts'
import { quote } from '../../shared/wording/text.ts'
import type { ApprovalDesk, Connection, Feature } from './feature.ts'
import type { OpenHost } from './host.ts'
import type { Web } from './http.ts'
import type { Ledger } from './ledger/ledger.ts'

export interface Parts {
  host: OpenHost
  features: Feature[]
  ledger: Ledger
  web: Web
  stop(): void
}

/** Serves one of Purser's own methods, or returns undefined for a name that may be MCP's. */
export type Methods = (method: string) => ((params: unknown, connection: Connection) => unknown) | undefined

export function ownMethods({ host, features, ledger, web, stop }: Parts): Methods {
  const desks = features.flatMap(({ approvals }) => approvals ?? [])

  function deskOf(id: string): ApprovalDesk {
    const desk = desks.find((each) => each.holds(id))
    if (desk) return desk
    throw new PurserError('not_found', `There is no approval ${quote(id)}.`, 'See `purser approvals`.')
  }

  const dispatch = dispatcher<typeof daemonApi, Connection>(daemonApi, {
    'purser/status': async () => ({
      ...(await host.wallet('state', {})),
      ...web,
      publicUrl: host.config().http.publicUrl,
      socket: host.home.socket,
      pids: { daemon: process.pid, wallet: host.isolate.pid() },
      mode: host.config().mode,
      startedAt: host.startedAt,
    }),
    'purser/stop'() {
      setImmediate(stop)
      return {}
    },
    'purser/reload'() {
      host.reload()
      return {}
    },
    'purser/subscribe'(_params, connection) {
      connection.closed.then(host.events.subscribe((event) => connection.notify('purser/event', event)))
      return {}
    },
    async 'purser/approvals'() {
      const lists = await Promise.all(desks.map((desk) => desk.list()))
      return { approvals: lists.flat().sort((a, b) => a.createdAt - b.createdAt) }
    },
    'purser/challenge': async ({ id }) => ({ challenge: await deskOf(id).challenge() }),
    'purser/approve': ({ id, signed }) => deskOf(id).approve(signed),
    'purser/deny': ({ id }) => deskOf(id).deny(id),
    'purser/ledger': (page) => ledger.page(page),
    'purser/verify': () => ledger.verify(),
  })

  return (method) => {
    if (method.startsWith('purser/')) return (params, connection) => dispatch(method, params, connection)
    if (Object.hasOwn(ledgerApi, method)) return (params) => ledger.handle(method, params)
    // Proposals come only through the tools, which name the agent and trace its values.
    if (/^wallet\/propose(Batch)?$/.test(method) || method.startsWith('wallet/x402/'))
      throw unknownMethod(method)
    // Only the gate may say what the gate asks.
    if (method === 'wallet/phone/gate') throw unknownMethod(method)
    if (method.startsWith('wallet/'))
      return (params) => host.isolate.request(method.slice('wallet/'.length), params)
    const owner = features.find(({ methods }) => methods && method.startsWith(methods.prefix))?.methods
    return owner && ((params, connection) => owner.handle(method, params, connection))
  }
}
