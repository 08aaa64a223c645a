import { Mode } from '../../shared/config/gate.ts'
import { messageOf, PurserError } from '../../shared/errors.ts'
import type { GateState, Greeting, RunningGate } from '../../shared/messages/gate-api.ts'
import type { Connection, Host } from '../daemon/feature.ts'
import { watchSaves } from '../home/watch-saves.ts'
import type { CallLog } from './call-log.ts'
import { readSettings, type Settings } from './settings.ts'

/** A connected `wrap` or `serve`. */
export interface Gate {
  greeting: Greeting
  settings: Settings
  /** Why its files could not be read again. */
  problem?: string
  /** The ledger's id and the arguments of each call whose result is still to come, by its `ref`. */
  calls: Map<number, { entry: string; args: unknown }>
}

export interface Roster {
  join(greeting: Greeting, connection: Connection): GateState
  find(connection: Connection): Gate | undefined
  gateOf(connection: Connection): Gate
  list(): RunningGate[]
  /** What a gate with no file of its own obeys. */
  homeSettings(): Settings
  /** Tells every gate its state again. With `toolsOf`, that server's clients are told to list its tools anew. */
  announce(toolsOf?: string): void
  close(): void
}

/** The running gates, each kept up with the files that it obeys. */
export async function openRoster(
  host: Host,
  log: CallLog,
  modeAtStart: Mode,
  heldTools: () => GateState['held'],
): Promise<Roster> {
  /** The last known mode of each config file, so that a change made while nothing ran is recorded too. */
  const modes = new Map(await log.store.scan({ prefix: 'mode/' }, Mode))
  const gates = new Map<Connection, Gate>()
  const watched = new Map<string, () => void>()
  let homeSettings: Settings | undefined
  const settingsFor = ({ config }: Pick<Greeting, 'config'>): Settings =>
    readSettings(host.home, host.config(), host.sealed(), config)
  const stateOf = ({ settings: { mode, waitSeconds } }: Gate): GateState => ({
    mode,
    waitSeconds,
    held: heldTools(),
  })

  function watch(): void {
    const wanted = new Set([...gates.values()].flatMap(({ settings }) => settings.files))
    for (const [file, unwatch] of watched) if (!wanted.has(file) && watched.delete(file)) unwatch()
    for (const file of wanted) if (!watched.has(file)) watched.set(file, watchSaves(file, reload))
  }

  function record(type: string, summary: string, data: Record<string, unknown>): void {
    host.events.emit({ type, summary, data })
    try {
      log.append({ type, summary, data })
    } catch (error) {
      host.log(messageOf(error))
    }
  }

  function noteMode(config: string, mode: Mode): void {
    const from = modes.get(config)
    if (from === mode) return
    modes.set(config, mode)
    log.store.put(`mode/${config}`, mode)
    if (from)
      record('gate.mode', `The mode changed from ${from} to ${mode} in ${config}`, { config, from, mode })
  }

  function reload(): void {
    homeSettings = undefined
    noteMode(host.home.config, host.config().mode)
    for (const gate of gates.values()) {
      const { server } = gate.greeting
      try {
        gate.settings = settingsFor(gate.greeting)
        gate.problem = undefined
      } catch (error) {
        const summary = `The gate of ${server} keeps its last valid settings: ${messageOf(error)}`
        if (gate.problem !== messageOf(error)) record('gate.problem', summary, { server })
        gate.problem = messageOf(error)
      }
      if (gate.greeting.config) noteMode(gate.greeting.config, gate.settings.mode)
    }
    watch()
    announce()
  }

  function announce(toolsOf?: string): void {
    for (const [connection, gate] of gates) connection.notify('gate/changed', { ...stateOf(gate), toolsOf })
  }

  noteMode(host.home.config, modeAtStart)
  reload()
  const unsubscribe = host.events.subscribe(({ type }) => {
    if (type === 'config.changed' || type === 'policy.sealed') reload()
  })

  return {
    announce,
    homeSettings: () => (homeSettings ??= settingsFor({})),
    join(greeting, connection) {
      const known = gates.get(connection)
      if (known) return stateOf(Object.assign(known, { greeting }))
      const gate: Gate = { greeting, settings: settingsFor(greeting), calls: new Map() }
      gates.set(connection, gate)
      noteMode(greeting.config ?? host.home.config, gate.settings.mode)
      watch()
      connection.closed.then(() => gates.delete(connection) && watch())
      return stateOf(gate)
    },
    find: (connection) => gates.get(connection),
    gateOf(connection) {
      const gate = gates.get(connection)
      if (gate) return gate
      throw new PurserError('invalid_request', 'This connection is not a gate.', 'Call gate/open first.')
    },
    list: () =>
      [...gates.values()].map(({ greeting, settings, problem }) => ({
        ...greeting,
        mode: settings.mode,
        problem,
      })),
    close() {
      unsubscribe()
      gates.clear()
      watch()
    },
  }
}
