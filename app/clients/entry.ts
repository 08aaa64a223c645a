import { win32 } from 'node:path'
import * as v from 'valibot'
import { nodeCommand } from '../desktop/node.ts'
import type { Home } from '../home/home.ts'
import { built } from '../home/install.ts'
import { setFirstItems, setKeys } from './json-text.ts'

/** One server in a client's config. */
export const Entry = v.looseObject({
  type: v.optional(v.string()),
  command: v.optional(v.string()),
  args: v.optional(v.array(v.string()), []),
  env: v.optional(v.record(v.string(), v.unknown()), {}),
  url: v.optional(v.string()),
  /** Gemini CLI's key for Streamable HTTP. */
  httpUrl: v.optional(v.string()),
  headers: v.optional(v.record(v.string(), v.string()), {}),
})
export type Entry = v.InferOutput<typeof Entry>

// A server's URL and headers often hold its key, so they reach the gate in its environment, which
// `ps` does not show. Every client expands its own ${VARIABLES} there too.
const URL_VARIABLE = 'PURSER_URL'
const headerVariable = (at: number): string => `PURSER_HEADER_${at + 1}`

const TRANSPORTS = new Map([
  ['http', 'http'],
  ['streamable-http', 'http'],
  ['streamableHttp', 'http'],
  ['sse', 'sse'],
])

/** Ways of signing in that the client itself carries out, and the gate could not. */
const SIGN_IN_KEYS = ['oauth', 'auth', 'headersHelper', 'authProviderType']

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

/** The command of Purser that an entry runs, however it was typed. */
export function purserCommandOf({ command = '', args }: Entry): string | undefined {
  const words = [command, ...args]
  const at = words.findIndex((word) => /^purser(\.js|\.cmd)?$/i.test(win32.basename(word)))
  // Further on, it is only a folder of that name in another server's arguments.
  if (at !== 0 && at !== 1) return undefined
  return words.slice(at + 1).find((word) => ['mcp', 'wrap', 'serve'].includes(word))
}

/** The home that an entry names for Purser, unless its daemon is at a URL. */
export function localHomeOf(entry: Entry): string | undefined {
  const own = entry.args.slice(0, [...entry.args, '--'].indexOf('--'))
  if (!purserCommandOf(entry) || own.includes('--url')) return undefined
  return own.find((_, at) => own[at - 1] === '--home')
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
  if (entry.command) return undefined
  if (!(entry.httpUrl ?? entry.url)) return 'it has neither a command nor a URL'
  if (entry.type && !TRANSPORTS.has(entry.type)) return `the gate does not speak "${entry.type}"`
  const key = SIGN_IN_KEYS.find((each) => entry[each] !== undefined)
  return key && `it signs in with "${key}", which only the client can use`
}

/** The text of an entry, rewritten to start through the gate. */
export function wrapped(source: string, entry: Entry, name: string, home: Home): string {
  const { command, args } = launchOf(home, 'wrap', '--name', name)
  if (entry.command)
    return setFirstItems(setKeys(source, { command }), 'args', 0, [...args, '--', entry.command])

  const transport = entry.httpUrl ? 'http' : TRANSPORTS.get(entry.type ?? '')
  const headers = Object.entries(entry.headers)
  return setKeys(source, {
    type: entry.type && 'stdio',
    command,
    args: [
      ...args,
      ...['--url-env', URL_VARIABLE],
      ...(transport ? ['--transport', transport] : []),
      ...headers.flatMap(([header], at) => ['--header-env', `${header}=${headerVariable(at)}`]),
    ],
    env: {
      ...entry.env,
      [URL_VARIABLE]: entry.httpUrl ?? entry.url,
      ...Object.fromEntries(headers.map(([, value], at) => [headerVariable(at), value])),
    },
    url: undefined,
    httpUrl: undefined,
    headers: undefined,
  })
}

/** The reverse of `wrapped`. It works from the entry alone, so it keeps what was changed since. */
export function unwrapped(source: string, { type, args, env }: Entry): string {
  const dashes = args.indexOf('--', 6)
  if (dashes !== -1)
    return setFirstItems(setKeys(source, { command: args[dashes + 1] }), 'args', dashes + 2, [])

  const valuesOf = (option: string) => args.filter((_, at) => args[at - 1] === option)
  const [transport] = valuesOf('--transport')
  const [urlVariable = URL_VARIABLE] = valuesOf('--url-env')
  const headers = valuesOf('--header-env').map((pair) => pair.split('='))
  const used = [urlVariable, ...headers.map(([, variable]) => variable)]
  const objectOf = (pairs: unknown[][]) => (pairs.length > 0 ? Object.fromEntries(pairs) : undefined)
  return setKeys(source, {
    type: type && transport,
    [transport === 'http' && !type ? 'httpUrl' : 'url']: env[urlVariable],
    headers: objectOf(headers.map(([header, variable = '']) => [header, env[variable]])),
    env: objectOf(Object.entries(env).filter(([variable]) => !used.includes(variable))),
    command: undefined,
    args: undefined,
  })
}
