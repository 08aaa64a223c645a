import { applyEdits, parse as parseJsonc } from 'jsonc-parser'
import * as v from 'valibot'
import { type ErrorBody, errorBody } from '../../shared/errors.ts'
import type { Home } from '../home/home.ts'
import type { Machine, Place } from './client.ts'
import { readConfigFile, saveConfigFile } from './config-file.ts'
import { Entry, isWrapped, launchOf, unwrapped, wrapped } from './entry.ts'
import { replacing, sourceOf } from './json-text.ts'
import { keepOriginal, type Original, readOriginals } from './originals.ts'
import { existingPlaces, type Server, type ServerStatus, serversOf } from './servers.ts'

export type Change = 'protect' | 'repair' | 'unprotect'

/** What was done to one file or, in a dry run, would be. Each server's state is the one it had before. */
export interface FileOutcome extends Place {
  servers: (ServerStatus & { change?: Change })[]
  backup?: string
  error?: ErrorBody
}

export interface ProtectOptions {
  home: Home
  machine: Machine
  /** Without it nothing is written. */
  apply: boolean
  /** Only this client's files. */
  client?: string
}

/** `plain` is the entry's text without the gate. */
type Rewrite = (server: Server, plain: string, home: Home) => { change: Change; text: string } | undefined

function isCurrent({ command, args }: Entry, home: Home): boolean {
  const launch = launchOf(home, 'wrap', '--name', args[5] ?? '')
  const sameStart = command === launch.command && launch.args.every((arg, at) => arg === args[at])
  return sameStart && args[launch.args.length] !== '--url'
}

const protecting: Rewrite = ({ status, entry }, plain, home) => {
  const stale = entry && isWrapped(entry) && !isCurrent(entry, home)
  if (!stale && status.state !== 'unprotected') return undefined
  const text = wrapped(plain, v.parse(Entry, parseJsonc(plain)), status.name, home)
  return { change: stale ? 'repair' : 'protect', text }
}

const unprotecting: Rewrite = ({ entry }, plain) =>
  entry && isWrapped(entry) ? { change: 'unprotect', text: plain } : undefined

async function rewriteFile(
  place: Place,
  rewrite: Rewrite,
  { home, apply }: ProtectOptions,
): Promise<FileOutcome> {
  const config = readConfigFile(place.file)
  const keyOf = ({ name, project }: { name: string; project?: string }) => JSON.stringify([project, name])
  const kept = readOriginals(home).find(({ file }) => file === place.file)?.entries ?? []
  const originals = new Map(kept.map((original) => [keyOf(original), original]))

  const rewritten = serversOf(config).map((server) => {
    const source = sourceOf(config.text, server.node)
    const original = originals.get(keyOf(server.status))
    let plain = source
    if (server.entry && isWrapped(server.entry))
      plain = original?.after === source ? original.before : unwrapped(source, server.entry)
    return { ...server, plain, original, ...rewrite(server, plain, home) }
  })
  const servers = rewritten.map(({ status, change }) => ({ ...status, change }))
  const edits = rewritten.flatMap(({ node, text }) => (text === undefined ? [] : [replacing(node, text)]))
  if (!apply || edits.length === 0) return { ...place, servers }

  const backup = await saveConfigFile(home, config, applyEdits(config.text, edits))
  const entries = rewritten.flatMap(({ status, plain, original, change, text }): Original['entries'] => {
    if (text === undefined) return original ? [original] : []
    return change === 'unprotect'
      ? []
      : [{ name: status.name, project: status.project, before: plain, after: text }]
  })
  await keepOriginal(home, { ...place, entries })
  return { ...place, servers, backup }
}

/** A file that cannot be read or written does not hold up the others. */
async function rewriteAll(rewrite: Rewrite, options: ProtectOptions): Promise<FileOutcome[]> {
  const outcomes: FileOutcome[] = []
  for (const place of existingPlaces(options.home, options.machine)) {
    if (options.client !== undefined && place.client !== options.client) continue
    const failed = (error: unknown) => ({ ...place, servers: [], error: errorBody(error) })
    outcomes.push(await rewriteFile(place, rewrite, options).catch(failed))
  }
  return outcomes
}

/** Routes each client's servers through the gate, and points older entries at this Purser and home. */
export const protect = (options: ProtectOptions): Promise<FileOutcome[]> => rewriteAll(protecting, options)

/** Takes the gate out again. An entry that nobody has touched gets its own bytes back. */
export const unprotect = (options: ProtectOptions): Promise<FileOutcome[]> =>
  rewriteAll(unprotecting, options)
