import { errorBody, PurserError } from '../../../shared/errors.ts'
import { Event } from '../../../shared/messages/daemon-api.ts'
import type { Push, Snapshot } from '../../../shared/messages/ui-api.ts'
import { parse } from '../../../shared/schema.ts'
import { sleep, within } from '../../../shared/time.ts'
import { connectDaemon, type DaemonCalls } from '../../daemon/client.ts'
import type { Home } from '../../home/home.ts'

// A stop, a lapsed approval and a chain that fails announce nothing, so they are also looked for.
const POLL_MS = 1000
const PAUSE_MS = 20
/** After this long without an answer, what the daemon last said no longer counts as its state. */
const PATIENCE_MS = 5000

/** One connection to the daemon, made again whenever it is lost, and what it says of itself. */
export interface Watch {
  daemon(): Promise<DaemonCalls>
  /** The listener is given the present snapshot first. Returns a function that ends the subscription. */
  subscribe(listener: (push: Push) => void): () => void
  /** Returns once the listeners have a snapshot that is newer than the call. */
  refresh(): Promise<void>
  /** Gives up on `work` once the daemon does not answer. A browser has six connections, and Freeze needs one. */
  unlessStuck<T>(work: Promise<T>): Promise<T>
  /** Drops the connection, for when the home has got another daemon. */
  reconnect(): void
  close(): void
}

type State = Pick<Snapshot, 'status' | 'approvals' | 'problem'>
type Setting = Omit<Snapshot, keyof State>

const notRunning = (): PurserError =>
  new PurserError('not_running', 'Purser is not running.', 'Unlock the wallet to start it.')

const noAnswer = (): PurserError =>
  new PurserError('no_answer', 'Purser does not answer.', 'It may be busy or stuck.')
const NO_ANSWER = errorBody(noAnswer())

export function openWatch(home: Home, setting: () => Setting): Watch {
  const listeners = new Set<(push: Push) => void>()
  let connection: Promise<DaemonCalls> | undefined
  let latest: { snapshot: Snapshot; json: string } | undefined
  let looking: Promise<State> | undefined
  let reading = Promise.resolve()
  let queued: Promise<void> | undefined
  let closed = false
  const waiters = new Set<(error: Error) => void>()

  function push(message: Push): void {
    for (const listener of listeners) listener(message)
  }

  function onMessage(method: string, params: unknown): void {
    if (method !== 'purser/event') return
    push({ event: parse(Event, params) })
    if (listeners.size > 0) refresh()
  }

  async function connect(): Promise<DaemonCalls> {
    const found = closed ? undefined : await connectDaemon(home, onMessage)
    if (!found) throw notRunning()
    await found.call('purser/subscribe', {})
    return found
  }

  function daemon(): Promise<DaemonCalls> {
    if (connection) return connection
    const forget = (): void => {
      connection = undefined
    }
    connection = connect()
    connection.then(({ link }) => link.closed).then(forget, forget)
    return connection
  }

  async function look(): Promise<State> {
    try {
      const { call } = await daemon()
      const [status, { approvals }] = await Promise.all([
        call('purser/status', {}),
        call('purser/approvals', {}),
      ])
      return { status, approvals }
    } catch (error) {
      return { approvals: [], problem: errorBody(error) }
    }
  }

  async function read(): Promise<void> {
    looking ??= look().finally(() => {
      looking = undefined
    })
    const state = (await within(PATIENCE_MS, looking)) ?? { approvals: [], problem: NO_ANSWER }
    if (state.problem === NO_ANSWER) for (const giveUp of waiters) giveUp(noAnswer())
    const snapshot = { ...state, ...setting() }
    const json = JSON.stringify(snapshot)
    if (json === latest?.json) return
    latest = { snapshot, json }
    push({ snapshot })
  }

  // However many events come, one reading runs and one waits.
  function refresh(): Promise<void> {
    queued ??= reading.then(() => {
      queued = undefined
      const done = read()
      reading = done.then(() => sleep(PAUSE_MS))
      return done
    })
    return queued
  }

  function disconnect(): void {
    connection?.then(({ link }) => link.close(), errorBody)
  }

  const timer = setInterval(() => listeners.size > 0 && refresh(), POLL_MS).unref()

  return {
    daemon,
    refresh,
    reconnect: disconnect,
    unlessStuck: (work) =>
      new Promise((resolve, reject) => {
        if (latest?.snapshot.problem === NO_ANSWER) reject(noAnswer())
        waiters.add(reject)
        work.then(resolve, reject).finally(() => waiters.delete(reject))
      }),
    subscribe(listener) {
      if (listeners.size === 0) latest = undefined
      listeners.add(listener)
      if (latest) listener({ snapshot: latest.snapshot })
      else refresh()
      return () => listeners.delete(listener)
    },
    close() {
      closed = true
      clearInterval(timer)
      listeners.clear()
      disconnect()
    },
  }
}
