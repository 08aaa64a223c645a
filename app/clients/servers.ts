import { existsSync, realpathSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { type ErrorBody, errorBody, messageOf } from '../../shared/errors.ts'
import type { ServerState } from '../../shared/messages/ui-api.ts'
import { describeIssue, field, isObject } from '../../shared/schema.ts'
import { readGateConfig } from '../gate/gate-file.ts'
import { readConfig } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import { CLIENTS, findClient, type Machine, type Place, placesOf } from './client.ts'
import { type ConfigFile, invalid, readConfigFile } from './config-file.ts'
import type { Dialect } from './dialect.ts'
import { type Entry, isWallet, obstacleOf, parseEntry, purserCommandOf, purserOptionOf } from './entry.ts'
import { readOriginals } from './originals.ts'
import type { Span } from './syntax.ts'

export interface ServerStatus {
  name: string
  /** Claude Code keeps a list for each project in the user's file. */
  project?: string
  state: ServerState['state']
  /** Why it is unsupported or broken, or which other home or daemon it uses. */
  note?: string
}

export interface Server {
  status: ServerStatus
  /** Both are absent where the entry is malformed or cannot be edited. */
  span?: Span
  entry?: Entry
}

export interface ClientStatus extends Place {
  /** Whether the file lists Purser's wallet. */
  connected: boolean
  servers: ServerStatus[]
  error?: ErrorBody
}

function stateOf(entry: Entry): Pick<ServerStatus, 'state' | 'note'> {
  if (purserCommandOf(entry)) {
    const lost = [entry.command, entry.args[0]].find((path) => path && isAbsolute(path) && !existsSync(path))
    if (lost) return { state: 'broken', note: `${lost} no longer exists` }
  }
  if (isWallet(entry)) return { state: 'wallet' }
  if (purserCommandOf(entry)) return { state: 'protected' }
  const note = obstacleOf(entry)
  return note ? { state: 'unsupported', note } : { state: 'unprotected' }
}

function serverAt(
  config: ConfigFile,
  dialect: Dialect,
  path: string[],
  value: unknown,
): Omit<Server, 'status'> & Pick<ServerStatus, 'state' | 'note'> {
  const { success, output, issues } = parseEntry(dialect, value)
  if (!success) return { state: 'unsupported', note: describeIssue(issues[0]) }
  const span = config.spanOf(path)
  if (span) return { span, entry: output, ...stateOf(output) }
  const { state, note } = stateOf(output)
  return state === 'unprotected'
    ? { state: 'unsupported', note: 'its keys are in several places in the file' }
    : { state, note }
}

/** A client's file, with the servers that it lists. */
export function readServers({ client, file }: Place): {
  config: ConfigFile
  dialect: Dialect
  servers: Server[]
} {
  const { dialect } = findClient(client)
  const config = readConfigFile(file, dialect.syntax, dialect.servers[0])

  function listedAt(path: string[], project?: string): Server[] {
    const list = path.reduce(field, config.value) ?? {}
    if (project === undefined && (!isObject(list) || Array.isArray(list)))
      throw invalid(file, `has a value for "${path.join('.')}" that is not an object`)
    return Object.entries(list).map(([name, value]) => {
      const { span, entry, ...state } = serverAt(config, dialect, [...path, name], value)
      return { span, entry, status: { name, project, ...state } }
    })
  }

  const projects = client === 'claude-code' ? Object.keys(field(config.value, 'projects') ?? {}) : []
  const ofProjects = projects.flatMap((project) =>
    listedAt(['projects', project, ...dialect.servers], project),
  )
  return { config, dialect, servers: [...listedAt(dialect.servers), ...ofProjects] }
}

/** The clients' files that exist: the user's, the project's, and those that were protected elsewhere. */
export function existingPlaces(home: Home, machine: Machine): Place[] {
  const known = [...CLIENTS.flatMap((client) => placesOf(client, machine)), ...readOriginals(home)]
  const places = new Map<string, Place>()
  for (const { client, scope, file } of known.filter((place) => existsSync(place.file))) {
    const real = realpathSync(file)
    if (!places.has(real)) places.set(real, { client, scope, file })
  }
  return [...places.values()]
}

const realFolder = (dir: string): string => (existsSync(dir) ? realpathSync(dir) : dir)

/** What a gate does for its server. Only one that is known to enforce is said to protect it. */
export function gateState(home: Home, ownConfig?: string): Pick<ServerStatus, 'state' | 'note'> {
  if (home.remote) return { state: 'remote', note: home.remote }
  try {
    const config = readConfig(home.config)
    const { mode } = ownConfig === undefined ? config : readGateConfig(ownConfig, config)
    return { state: mode === 'enforce' ? 'protected' : 'observed' }
  } catch (error) {
    return { state: 'broken', note: messageOf(error).replace(/\.$/, '') }
  }
}

/** An entry that starts Purser with another home, such as a sandbox's, does nothing for this one. */
export function statusFor(home: Home, { status, entry }: Server): ServerStatus {
  if (status.state === 'broken') return status
  const [dir, remote, ownConfig] = ['--home', '--url', '--config'].map(
    (option) => entry && purserOptionOf(entry, option),
  )
  if (dir && !remote && isAbsolute(dir) && realFolder(dir) !== realFolder(home.dir))
    return { ...status, state: 'elsewhere', note: dir }
  return status.state === 'protected' ? { ...status, ...gateState({ ...home, remote }, ownConfig) } : status
}

export function clientStatuses(home: Home, machine: Machine): ClientStatus[] {
  return existingPlaces(home, machine).map((place) => {
    try {
      const servers = readServers(place).servers.map((server) => statusFor(home, server))
      return { ...place, connected: servers.some(({ state }) => state === 'wallet'), servers }
    } catch (error) {
      return { ...place, connected: false, servers: [], error: errorBody(error) }
    }
  })
}
