import { existsSync, statSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import * as v from 'valibot'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import { type Caller, caller } from '../../../shared/messages/api.ts'
import {
  type GateApi,
  GateState,
  type Greeting,
  gateApi,
  type Reading,
  type ToolCall,
} from '../../../shared/messages/gate-api.ts'
import type { Link } from '../../../shared/messages/link.ts'
import { field } from '../../../shared/schema.ts'
import { within } from '../../../shared/time.ts'
import { visible } from '../../../shared/wording/text.ts'
import { connectDaemon, type DaemonClient, ensureDaemon } from '../../daemon/client.ts'
import { readConfig, readSealed } from '../../home/drafts.ts'
import type { Home } from '../../home/home.ts'
import { clientProcess } from '../client-process.ts'
import { refuseOwnSettings } from '../gate-file.ts'
import { stamp } from '../inbox.ts'
import { readSettings, type Settings } from '../settings.ts'
import { sendReadings } from './readings.ts'

const ANSWER_TIMEOUT_MS = 20_000
const PING_TIMEOUT_MS = 5000
const MAX_EXTENSIONS = 5
const COMPANION_MS = 2
const RECONNECT_MS = 250
const REMOTE_RECONNECT_MS = 1000
const RESTART_PAUSE_MS = 2000
const MAX_BACKLOG_CHARACTERS = 64 * 1024 * 1024

/** A gate's line to the daemon. */
export interface Checkpoint {
  state(): GateState
  /** The policy, with which the gate can tell by itself that a call needs no verdict. A remote daemon shares none. */
  settings(): Settings | undefined
  /** Asks the daemon, which is started if need be. Rejects if it cannot be reached. */
  ask: Caller<GateApi>
  /** Reports a call that has been let through. Without a daemon, reports are kept until there is one. */
  reportCall(call: ToolCall): void
  /** Returns a promise only while the report is not yet sure to reach the daemon ahead of any later call. */
  reportReading(reading: Reading): Promise<void> | undefined
  isConnected(): boolean
  nextRef(): number
  introduce(agent: string): void
  /** Returns a function that ends the subscription. */
  subscribe(listener: (state: GateState) => void): () => void
  close(): Promise<void>
}

export const warn = (message: string): void => void process.stderr.write(`purser: ${visible(message)}\n`)

async function answerWithin<T>(ms: number, answer: Promise<T>): Promise<T> {
  const answered = await within(ms, answer)
  if (answered !== undefined) return answered
  throw new PurserError('no_answer', 'The daemon does not answer.', 'Run `purser status`.')
}

/** A daemon that still answers a ping is only indexing what the call must see, and gets more time. */
async function answerOfLiving(link: Link, ms: number, answer: Promise<unknown>): Promise<unknown> {
  for (let extensions = 0; extensions < MAX_EXTENSIONS; extensions++) {
    const answered = await within(ms, answer)
    if (answered !== undefined) return answered
    await answerWithin(PING_TIMEOUT_MS, link.request('ping', {}))
  }
  return answerWithin(ms, answer)
}

/** The folders on the servers' command lines, such as those of a file server, and then the working folder. */
function foldersOf({ command, config }: Greeting): string[] {
  const serves = command === 'serve' && config !== undefined
  const given = serves
    ? readConfig(config).upstreams.flatMap((upstream) => ('args' in upstream ? upstream.args : []))
    : process.argv.filter((_, at, all) => all.slice(0, at).includes('--'))
  const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory()
  return [...given.map((arg) => resolve(serves ? dirname(config) : '', arg)).filter(isFolder), process.cwd()]
}

export function openCheckpoint(home: Home, given: Greeting): Checkpoint {
  const listeners = new Set<(state: GateState) => void>()
  const backlog: { method: string; params: unknown }[] = []
  let backlogSize = 0
  if (home.remote && given.config) refuseOwnSettings(given.config)
  const greeting: Greeting = { ...given, client: clientProcess(), folders: foldersOf(given) }
  const read = (): Settings | undefined =>
    home.remote ? undefined : readSettings(home, readConfig(home.config), readSealed(home), greeting.config)
  let settings = read()
  let stale = false
  let state: GateState = {
    mode: settings?.mode ?? 'enforce',
    waitSeconds: settings?.waitSeconds ?? 0,
    held: [],
  }
  let daemon: (DaemonClient & { sendReading(reading: unknown): void }) | undefined
  let connecting: Promise<DaemonClient | undefined> | undefined
  let failed: { at: number; error: unknown } | undefined
  let retry: NodeJS.Timeout | undefined
  let closed = false
  let lastRef = 0

  function obey(_method: string, params: unknown): void {
    const told = v.safeParse(GateState, params)
    if (!told.success) return
    state = told.output
    stale = true
    for (const listener of listeners) listener(state)
  }

  /** The daemon says when the files have changed. Without it, they are read for each call. */
  function currentSettings(): Settings | undefined {
    try {
      if (stale || !daemon) settings = read()
    } catch (error) {
      warn(`The last valid settings stay in force: ${messageOf(error)}`)
    }
    stale = false
    return settings
  }

  async function greet(start: boolean): Promise<DaemonClient | undefined> {
    const client = await (start ? ensureDaemon : connectDaemon)(home, obey)
    if (!client) return undefined
    try {
      obey(
        '',
        await answerWithin(ANSWER_TIMEOUT_MS, caller(gateApi, client.link.request)('gate/open', greeting)),
      )
    } catch (error) {
      client.link.close()
      throw error
    }
    const sendReading = sendReadings(client.link, (reading) => keep('gate/read', reading))
    for (const { method, params } of backlog.splice(0)) {
      if (method === 'gate/read') sendReading(params)
      else client.link.notify(method, params)
    }
    backlogSize = 0
    daemon = { ...client, sendReading }
    failed = undefined
    client.link.closed.then(() => {
      daemon = undefined
      watchForDaemon()
    })
    return client
  }

  // Only a call starts the daemon, so that an idle gate neither undoes `purser stop` nor races `purser unlock`.
  function watchForDaemon(): void {
    clearTimeout(retry)
    const pause = home.remote ? REMOTE_RECONNECT_MS : RECONNECT_MS
    if (!closed && !daemon) retry = setTimeout(() => connecting ?? connect(false), pause).unref()
  }

  function connect(start: boolean): Promise<DaemonClient | undefined> {
    connecting = greet(start)
      // A daemon that is ending takes connections for a moment after it has dropped its old ones.
      .catch((error) => (start && hasCode(error, 'connection_lost') ? greet(start) : Promise.reject(error)))
      .catch((error) => {
        if (start && !failed) warn(`The daemon cannot be reached: ${messageOf(error)}`)
        if (start) failed = { at: performance.now(), error }
        return undefined
      })
      .finally(() => {
        connecting = undefined
        watchForDaemon()
      })
    return connecting
  }

  async function reach(): Promise<DaemonClient | undefined> {
    while (connecting) await connecting
    if (daemon || closed || (failed && performance.now() - failed.at < RESTART_PAUSE_MS)) return daemon
    return connect(true)
  }

  const ask = caller(gateApi, async (method, params) => {
    const client = daemon ?? (await reach())
    if (!client) throw failed?.error ?? new Error('The gate is closing.')
    client.socket.uncork()
    const waitMs = method === 'gate/wait' ? Number(field(params, 'seconds')) * 1000 : 0
    return answerOfLiving(client.link, ANSWER_TIMEOUT_MS + waitMs, client.link.request(method, params))
  })

  function keep(method: string, params: unknown): void {
    backlogSize += JSON.stringify(params).length
    if (backlogSize <= MAX_BACKLOG_CHARACTERS) backlog.push({ method, params })
    else warn('Too much is waiting for the daemon, so this call is not recorded.')
  }

  async function reportLater(method: string, params: unknown): Promise<void> {
    // Kept first, so that it goes ahead of whatever else is waiting for the same connection.
    keep(method, params)
    if (await reach()) await confirm()
  }

  function resend(error: unknown, link: Link, reading: Reading): void {
    if (!hasCode(error, 'connection_lost', 'no_answer'))
      return void warn(`A result is not recorded: ${messageOf(error)}`)
    keep('gate/read', reading)
    link.close()
  }

  async function confirm(): Promise<void> {
    await ask('gate/sync', {}).catch((error) => warn(`A call may not be recorded: ${messageOf(error)}`))
  }

  const companion = setTimeout(() => daemon?.socket.uncork(), COMPANION_MS).unref()
  connect(true)
  return {
    ask,
    settings: currentSettings,
    state: () => (daemon ? state : { ...state, mode: currentSettings()?.mode ?? state.mode }),
    reportCall(call) {
      const params = { ...call, passed: true, sentAt: stamp() }
      if (!daemon) return void reportLater('gate/call', params)
      // A quick result then shares its write, and the daemon wakes once for both.
      if (!daemon.socket.writableCorked) daemon.socket.cork()
      companion.refresh()
      daemon.link.notify('gate/call', params)
    },
    reportReading(reading) {
      const params = { ...reading, sentAt: stamp() }
      if (!daemon) return reportLater('gate/read', params)
      const { link, socket, sendReading } = daemon
      // Over a network, only the daemon's answer shows that the report is ahead of the agent's next call.
      if (home.remote)
        return ask('gate/read', params).then(
          () => {},
          (error) => resend(error, link, params),
        )
      sendReading(params)
      socket.uncork()
      // Bytes that the kernel has taken are readable by the daemon, which drains its sockets before it judges.
      // Windows makes no such promise for a named pipe.
      if (process.platform === 'win32') return confirm()
      if (socket.writableLength === 0) return undefined
      return within(ANSWER_TIMEOUT_MS, new Promise<void>((resolve) => socket.write('', () => resolve())))
    },
    isConnected: () => daemon !== undefined,
    nextRef: () => ++lastRef,
    introduce(agent) {
      if (agent === greeting.agent) return
      greeting.agent = agent
      Promise.resolve(connecting).then(() => daemon?.link.notify('gate/open', greeting))
    },
    subscribe(listener) {
      listeners.add(listener)
      return () => listeners.delete(listener)
    },
    async close() {
      closed = true
      clearTimeout(retry)
      await connecting
      if (daemon) await confirm()
      daemon?.link.close()
    },
  }
}
