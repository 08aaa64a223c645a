import { existsSync, realpathSync } from 'node:fs'
import { isAbsolute } from 'node:path'
import { getNodeValue, type Node } from 'jsonc-parser'
import * as v from 'valibot'
import { type ErrorBody, errorBody } from '../../shared/errors.ts'
import type { ServerState } from '../../shared/messages/ui-api.ts'
import { describeIssue } from '../../shared/schema.ts'
import type { Home } from '../home/home.ts'
import { CLIENTS, type Machine, type Place, placesOf } from './client.ts'
import { type ConfigFile, readConfigFile } from './config-file.ts'
import { Entry, isWallet, localHomeOf, obstacleOf, purserCommandOf } from './entry.ts'
import { membersOf } from './json-text.ts'
import { readOriginals } from './originals.ts'

export interface ServerStatus {
  name: string
  /** Claude Code keeps a list for each project in the user's file. */
  project?: string
  state: ServerState['state']
  /** Why it is unsupported or broken, or which other home it uses. */
  note?: string
}

export interface Server {
  status: ServerStatus
  node: Node
  /** Absent where the entry is malformed. */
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

function listedIn(holder: Node | undefined, project?: string): Server[] {
  return [...membersOf(membersOf(holder).get('mcpServers'))].map(([name, node]): Server => {
    const { success, output, issues } = v.safeParse(Entry, getNodeValue(node))
    if (success) return { node, entry: output, status: { name, project, ...stateOf(output) } }
    return { node, status: { name, project, state: 'unsupported', note: describeIssue(issues[0]) } }
  })
}

export function serversOf({ root }: ConfigFile): Server[] {
  const projects = [...membersOf(membersOf(root).get('projects'))]
  return [...listedIn(root), ...projects.flatMap(([project, node]) => listedIn(node, project))]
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

/** An entry that starts Purser with another home, such as a sandbox's, does nothing for this one. */
function statusFor(home: Home, { status, entry }: Server): ServerStatus {
  const dir = entry && localHomeOf(entry)
  const isOther = dir !== undefined && isAbsolute(dir) && realFolder(dir) !== realFolder(home.dir)
  return isOther && status.state !== 'broken' ? { ...status, state: 'elsewhere', note: dir } : status
}

export function clientStatuses(home: Home, machine: Machine): ClientStatus[] {
  return existingPlaces(home, machine).map((place) => {
    try {
      const servers = serversOf(readConfigFile(place.file)).map((server) => statusFor(home, server))
      return { ...place, connected: servers.some(({ state }) => state === 'wallet'), servers }
    } catch (error) {
      return { ...place, connected: false, servers: [], error: errorBody(error) }
    }
  })
}
