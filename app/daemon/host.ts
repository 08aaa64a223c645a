import { type Mark, markOf } from '../../shared/config/network.ts'
import type { Sealed } from '../../shared/config/sealed.ts'
import { messageOf } from '../../shared/errors.ts'
import { caller } from '../../shared/messages/api.ts'
import type { Entry } from '../../shared/messages/ledger.ts'
import { walletApi } from '../../shared/messages/wallet-api.ts'
import { readConfig, readSealed } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import { watchSaves } from '../home/watch-saves.ts'
import { type Callers, createCallers, type Who } from './callers.ts'
import { createEvents, eventOf } from './events.ts'
import type { Host } from './feature.ts'
import type { Log } from './log.ts'
import { superviseWallet, type WalletProcess } from './wallet-process.ts'

const EVENTS_FROM_JOURNAL = 100
/** Payments and calls are in the ledger, and not in the log. */
const LOGGED = /^(wallet|policy|agent|device|phone|config)\./

export type Listener = (method: string, params?: unknown) => void

/** The host, with what only the daemon's own front doors need. */
export interface OpenHost extends Host {
  isolate: WalletProcess
  authenticate: Callers['authenticate']
  toolsOf: Callers['toolsOf']
  /** The MCP clients that can take a notification. */
  agents: Map<Listener, Who>
  /** Calls back whenever a token may have ended. */
  onTokensChanged(watcher: () => void): void
  reload(): void
  close(): Promise<void>
}

export async function openHost(home: Home, { write: log, hide }: Log, ownerFd?: number): Promise<OpenHost> {
  let config = readConfig(home.config)
  hide(config)
  let mark: Promise<Mark | undefined> | undefined
  const tokenWatchers: (() => void)[] = []
  let sealed: { value: Sealed | undefined } | undefined
  let journalLength = 0
  let early: Entry[] | undefined = []
  const events = createEvents()
  const agents = new Map<Listener, Who>()

  function onEntry(entry: Entry): void {
    if (early) early.push(entry)
    if (early || entry.seq <= journalLength) return
    journalLength = entry.seq
    if (entry.type === 'policy.sealed') sealed = undefined
    if (entry.type === 'wallet.unlocked') mark = undefined
    if (entry.type.startsWith('agent.')) forgetTokens()
    events.add(eventOf(entry))
  }

  function forgetTokens(): void {
    callers.forget()
    for (const watcher of tokenWatchers) watcher()
  }

  function reload(): void {
    forgetTokens()
    mark = undefined
    sealed = undefined
    try {
      const next = readConfig(home.config)
      if (JSON.stringify(next) === JSON.stringify(config)) return
      config = next
      hide(config)
      events.emit({ type: 'config.changed', summary: 'config.json has changed.' })
    } catch (error) {
      log(`${messageOf(error)} The earlier settings stay.`)
    }
  }

  const isolate = superviseWallet(home, { ownerFd, onEntry, log })
  const wallet = caller(walletApi, isolate.request)
  const callers = createCallers(home, wallet)
  const watches = [home.config, home.token].map((file) => watchSaves(file, reload))

  // The latest entries are events too, so that an agent misses nothing over a restart.
  const recent = await wallet('journal', { limit: EVENTS_FROM_JOURNAL }).catch((error) =>
    log(messageOf(error)),
  )
  const backlog = [...(recent?.entries.reverse() ?? []), ...early]
  early = undefined
  for (const entry of backlog) onEntry(entry)
  events.subscribe(({ type, summary }) => LOGGED.test(type) && log(summary))

  return {
    home,
    startedAt: Date.now(),
    config: () => config,
    sealed() {
      sealed ??= { value: readSealed(home) }
      return sealed.value
    },
    wallet,
    mark() {
      mark ??= wallet('state', {}).then(markOf)
      return mark.catch(() => (mark = undefined))
    },
    journalLength: () => journalLength,
    events,
    notifyAgents(method, params, only) {
      for (const [notify, who] of agents) {
        who().then(
          (name) => (only ?? name) === name && notify(method, params),
          () => agents.delete(notify),
        )
      }
    },
    log,
    isolate,
    authenticate: callers.authenticate,
    toolsOf: callers.toolsOf,
    agents,
    onTokensChanged: (watcher) => void tokenWatchers.push(watcher),
    reload,
    close() {
      for (const unwatch of watches) unwatch()
      return isolate.stop()
    },
  }
}
