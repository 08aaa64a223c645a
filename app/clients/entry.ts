import { win32 } from 'node:path'
import * as v from 'valibot'
import { field } from '../../shared/schema.ts'
import { nodeCommand } from '../desktop/node.ts'
import { commandLineOf } from '../gate/proxy/command-line.ts'
import type { Home } from '../home/home.ts'
import { built } from '../home/install.ts'
import type { Dialect } from './dialect.ts'

const Strings = v.optional(v.record(v.string(), v.string()), {})

/** One server in a client's config, with the names that most clients give its keys. */
const Entry = v.looseObject({
  type: v.optional(v.string()),
  command: v.optional(v.string()),
  args: v.optional(v.array(v.string()), []),
  env: v.optional(v.record(v.string(), v.unknown()), {}),
  url: v.optional(v.string()),
  /** Gemini CLI's key for Streamable HTTP. */
  httpUrl: v.optional(v.string()),
  headers: Strings,
  /** Codex's keys for headers whose values are in its environment. */
  bearer_token_env_var: v.optional(v.string()),
  env_http_headers: Strings,
})
export type Entry = v.InferOutput<typeof Entry>

/** An entry whose command and arguments are one list. */
const ListedEntry = v.pipe(
  v.looseObject({ command: v.optional(v.array(v.string())) }),
  v.transform((entry): unknown => ({ ...entry, command: entry.command?.[0], args: entry.command?.slice(1) })),
  Entry,
)

export function parseEntry({ keys, commandIsList }: Dialect, value: unknown) {
  const renamed = Object.fromEntries(Object.entries(keys).map(([key, own]) => [key, field(value, own)]))
  return v.safeParse(commandIsList ? ListedEntry : Entry, Object.assign({}, value, renamed))
}

export const TRANSPORTS = new Map([
  ['http', 'http'],
  ['streamable-http', 'http'],
  ['streamableHttp', 'http'],
  ['sse', 'sse'],
  ['remote', undefined],
])

/** Ways of signing in that the client itself carries out, and the gate could not. */
const SIGN_IN_KEYS = [
  'oauth',
  'auth',
  'headersHelper',
  'authProviderType',
  'http_headers_helper',
  'oauth_resource',
  'scopes',
  'clientCert',
]

/** The options that lead to the home's daemon, where that is elsewhere. */
export const remoteArgsOf = ({ remote, token }: Home): string[] =>
  remote ? ['--url', remote, '--token-file', token] : []

/** How to start Purser by absolute paths, since a desktop client has almost no PATH. */
export function launchOf(home: Home, subcommand: string, ...args: string[]) {
  return {
    command: nodeCommand(),
    args: [built('purser.js'), subcommand, '--home', home.dir, ...args, ...remoteArgsOf(home)],
  }
}

export type Launch = ReturnType<typeof launchOf>

export function launchKeys({ commandIsList, keys, types }: Dialect, launch: Launch): Record<string, unknown> {
  return commandIsList ? { [keys.type]: types.stdio, command: [launch.command, ...launch.args] } : launch
}

/** The command of Purser that an entry runs, however it was typed. */
export function purserCommandOf({ command = '', args }: Entry): string | undefined {
  const words = /purser\S*\s/i.test(command) ? commandLineOf(command, args) : [command, ...args]
  const at = words.findIndex((word) => /^purser(\.js|\.cmd)?$/i.test(win32.basename(word)))
  // Further on, it is only a folder of that name in another server's arguments.
  if (at !== 0 && at !== 1) return undefined
  return words.slice(at + 1).find((word) => ['mcp', 'wrap', 'serve'].includes(word))
}

/** The value that an entry gives one of Purser's own options. */
export function purserOptionOf(entry: Entry, option: string): string | undefined {
  const own = entry.args.slice(0, [...entry.args, '--'].indexOf('--'))
  return purserCommandOf(entry) && own.find((_, at) => own[at - 1] === option)
}

export function isWallet(entry: Entry): boolean {
  const url = entry.httpUrl ?? entry.url ?? ''
  const ownUrl = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d+\/mcp\/remote\/?$|:3420\/mcp\/?$/.test(url)
  return purserCommandOf(entry) === 'mcp' || (ownUrl && entry.command === undefined)
}

/** Whether `protect` wrote this entry, rather than a person. */
export function isWrapped(entry: Entry): boolean {
  const [, wrap, home, , name, , ...rest] = entry.args
  const next = rest[0] === '--url' && rest[2] === '--token-file' ? rest[4] : rest[0]
  const shaped = wrap === 'wrap' && home === '--home' && name === '--name'
  return shaped && (next === '--' || next === '--url-env') && purserCommandOf(entry) === 'wrap'
}

/** Why the gate cannot stand in front of this server, if it cannot. */
export function obstacleOf(entry: Entry): string | undefined {
  if ((entry.environment_id ?? entry.experimental_environment ?? 'local') !== 'local')
    return 'the client starts it on another machine'
  if (entry.command) return undefined
  if (!(entry.httpUrl ?? entry.url)) return 'it has neither a command nor a URL'
  if (entry.type && !TRANSPORTS.has(entry.type)) return `the gate does not speak "${entry.type}"`
  if (entry.sslVerify === false) return 'the gate always checks certificates'
  const key = SIGN_IN_KEYS.find((each) => entry[each])
  return key && `it signs in with "${key}", which only the client can use`
}
