import { applyEdits } from 'jsonc-parser'
import { type ErrorBody, errorBody } from '../../shared/errors.ts'
import type { Home } from '../home/home.ts'
import type { Machine, Place } from './client.ts'
import { saveConfigFile } from './config-file.ts'
import { type Entry, isWrapped, launchOf, parseEntry } from './entry.ts'
import { keepOriginal, readOriginals } from './originals.ts'
import { existingPlaces, readServers, type Server, type ServerStatus, statusFor } from './servers.ts'
import { replacing, type Span, sourceOf } from './syntax.ts'
import { type Trial, testStart } from './test-start.ts'
import { unwrapped, wrapped } from './wrapping.ts'

const STARTS_AT_ONCE = 4

export type Change = 'protect' | 'repair' | 'unprotect'

/** What was done to one file or, in a dry run, would be. Each server's state is the one it had before. */
export interface FileOutcome extends Place {
  /** `trial` says why a server was left alone, or was changed without being seen to start. */
  servers: (ServerStatus & { change?: Change; trial?: Trial })[]
  backup?: string
  error?: ErrorBody
}

export interface ProtectOptions {
  home: Home
  machine: Machine
  /** Without it nothing is written or started. */
  apply: boolean
  /** Only this client's files. */
  client?: string
}

type Choice = (server: Server, home: Home) => Change | undefined

/** One entry's change. `plain` is its text without the gate, and `entry` what that text says. */
interface Step {
  key: string
  status: ServerStatus
  change: Change
  span: Span
  plain: string
  entry: Entry
}

const keyOf = ({ name, project }: { name: string; project?: string }): string =>
  JSON.stringify([project, name])

function isCurrent({ command, args }: Entry, home: Home): boolean {
  const launch = launchOf(home, 'wrap', '--name', args[5] ?? '')
  const sameStart = command === launch.command && launch.args.every((arg, at) => arg === args[at])
  return sameStart && args[launch.args.length] !== '--url'
}

const protecting: Choice = ({ status, entry }, home) => {
  if (entry && isWrapped(entry) && !isCurrent(entry, home)) return 'repair'
  return status.state === 'unprotected' ? 'protect' : undefined
}

const unprotecting: Choice = ({ entry }) => (entry && isWrapped(entry) ? 'unprotect' : undefined)

/** Where `written` is, if it holds an entry. It may reach further, to the comments of keys that were removed. */
function spanHolding(text: string, written: string, entry: Span): Span | undefined {
  const offset = text.lastIndexOf(written, entry.offset)
  const holds = offset !== -1 && offset + written.length >= entry.offset + entry.length
  return holds ? { offset, length: written.length } : undefined
}

function planFile(place: Place, choose: Choice, home: Home) {
  const { config, dialect, servers } = readServers(place)
  const kept = readOriginals(home).find(({ file }) => file === place.file)?.entries ?? []
  const originals = new Map(kept.map((original) => [keyOf(original), original]))

  const steps = servers.flatMap((server): Step[] => {
    const { status, span, entry } = server
    const change = choose(server, home)
    if (!change || !span || !entry) return []
    const key = keyOf(status)
    const source = sourceOf(config.text, span)
    if (change === 'protect') return [{ key, status, change, span, plain: source, entry }]
    const original = originals.get(key)
    const untouched = original && spanHolding(config.text, original.after, span)
    const plain = untouched ? original.before : unwrapped(dialect, source, entry)
    const read = parseEntry(dialect, dialect.syntax.readEntry(plain))
    return read.success ? [{ key, status, change, span: untouched ?? span, plain, entry: read.output }] : []
  })
  return { config, dialect, servers, originals, steps }
}

/** An entry that is being repaired is broken as it stands, so only new ones are tried. */
async function tryAll(steps: Step[], place: Place, options: ProtectOptions): Promise<Map<string, Trial>> {
  const trials = new Map<string, Trial>()
  const waiting = steps.filter(({ change }) => change === 'protect').values()
  async function work(): Promise<void> {
    for (const { key, entry, status } of waiting)
      trials.set(key, await testStart(entry, status, place, options))
  }
  await Promise.all(Array.from({ length: STARTS_AT_ONCE }, work))
  return trials
}

async function rewriteFile(place: Place, choose: Choice, options: ProtectOptions): Promise<FileOutcome> {
  const { home, apply } = options
  const trials = await tryAll(apply ? planFile(place, choose, home).steps : [], place, options)
  // Read again, since a running client may have written its file during the trials.
  const { config, dialect, originals, ...plan } = planFile(place, choose, home)
  const steps = plan.steps.filter(({ key }) => !trials.get(key)?.breaks)
  const changes = new Map(steps.map(({ key, change }) => [key, change]))
  const servers = plan.servers.map((server) => {
    const key = keyOf(server.status)
    return { ...statusFor(home, server), change: changes.get(key), trial: trials.get(key) }
  })
  if (!apply || steps.length === 0) return { ...place, servers }

  const edits = steps.map(({ key, status: { name, project }, change, span, plain, entry }) => {
    const after = change === 'unprotect' ? plain : wrapped(dialect, plain, entry, name, home)
    if (change === 'unprotect') originals.delete(key)
    else originals.set(key, { name, project, before: plain, after })
    return replacing(span, after)
  })
  const backup = await saveConfigFile(home, config, applyEdits(config.text, edits))
  await keepOriginal(home, { ...place, entries: [...originals.values()] })
  return { ...place, servers, backup }
}

/** A file that cannot be read or written does not hold up the others. */
async function rewriteAll(choose: Choice, options: ProtectOptions): Promise<FileOutcome[]> {
  const outcomes: FileOutcome[] = []
  for (const place of existingPlaces(options.home, options.machine)) {
    if (options.client !== undefined && place.client !== options.client) continue
    const failed = (error: unknown) => ({ ...place, servers: [], error: errorBody(error) })
    outcomes.push(await rewriteFile(place, choose, options).catch(failed))
  }
  return outcomes
}

/** Routes each client's servers through the gate, and points older entries at this Purser and home. */
export const protect = (options: ProtectOptions): Promise<FileOutcome[]> => rewriteAll(protecting, options)

/** Takes the gate out again. An entry that nobody has touched gets its own bytes back. */
export const unprotect = (options: ProtectOptions): Promise<FileOutcome[]> =>
  rewriteAll(unprotecting, options)
