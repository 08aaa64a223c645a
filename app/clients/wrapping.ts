// Rewrites the text of one entry so that it starts through the gate, and back.
import type { Home } from '../home/home.ts'
import type { Dialect } from './dialect.ts'
import { type Entry, launchKeys, launchOf, TRANSPORTS } from './entry.ts'
import { setFirstItems } from './syntax.ts'

// A server's URL and headers often hold its key, so they reach the gate in its environment, which
// `ps` does not show. Every client expands its own ${VARIABLES} there too.
const URL_VARIABLE = 'PURSER_URL'
const headerVariable = (at: number): string => `PURSER_HEADER_${at + 1}`

/** What the client itself used to reach the server, and what opens a sign-in page. */
const NETWORK_VARIABLES = [
  ...['HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'].flatMap((name) => [name, name.toLowerCase()]),
  ...['NODE_EXTRA_CA_CERTS', 'BROWSER', 'DISPLAY', 'WAYLAND_DISPLAY'],
]

/** Puts `words` in place of the first `count` words of an entry's command line. Both end in the server's command. */
function setFirstWords(
  { syntax, commandIsList }: Dialect,
  source: string,
  count: number,
  words: string[],
): string {
  if (commandIsList) return setFirstItems(syntax, source, 'command', count - 1, words.slice(0, -1))
  const [command, ...args] = words
  return setFirstItems(syntax, syntax.setKeys(source, { command }), 'args', count - 1, args)
}

/** The command line and variables with which the gate stands in for an entry's server. */
export function gateFor(entry: Entry, name: string, home: Home) {
  const { command, args } = launchOf(home, 'wrap', '--name', name)
  if (entry.command) return { command, args: [...args, '--', entry.command, ...entry.args], env: entry.env }

  const transport = entry.httpUrl ? 'http' : TRANSPORTS.get(entry.type ?? '')
  const headers = Object.entries(entry.headers)
  const { bearer_token_env_var: bearer, env_http_headers: optional } = entry
  return {
    command,
    args: [
      ...args,
      ...['--url-env', URL_VARIABLE],
      ...(transport ? ['--transport', transport] : []),
      ...headers.flatMap(([header], at) => ['--header-env', `${header}=${headerVariable(at)}`]),
      ...Object.entries(optional).flatMap((pair) => ['--optional-header-env', pair.join('=')]),
      ...(bearer ? ['--bearer-env', bearer] : []),
      ...(entry.oauth === false ? ['--no-sign-in'] : []),
    ],
    env: {
      ...entry.env,
      [URL_VARIABLE]: entry.httpUrl ?? entry.url,
      ...Object.fromEntries(headers.map(([, value], at) => [headerVariable(at), value])),
    },
  }
}

/** The client's variables that the gate needs in order to reach an entry's URL. */
export const variablesFor = ({
  bearer_token_env_var: bearer,
  env_http_headers: optional,
}: Entry): string[] => [
  ...new Set([...(bearer ? [bearer] : []), ...Object.values(optional), ...NETWORK_VARIABLES]),
]

export function wrapped(dialect: Dialect, source: string, entry: Entry, name: string, home: Home): string {
  const { syntax, keys, types } = dialect
  const { env, ...launch } = gateFor(entry, name, home)
  if (entry.command) {
    const added = launch.args.slice(0, launch.args.length - entry.args.length)
    return setFirstWords(dialect, source, 1, [launch.command, ...added])
  }
  return syntax.setKeys(source, {
    [keys.type]: entry.type && types.stdio,
    ...launchKeys(dialect, launch),
    [keys.env]: env,
    ...(dialect.listsVariables && { env_vars: variablesFor(entry) }),
    [keys.headers]: undefined,
    url: undefined,
    httpUrl: undefined,
    oauth: undefined,
    bearer_token_env_var: undefined,
    env_http_headers: undefined,
  })
}

/** The reverse of `wrapped`. It works from the entry alone, so it keeps what was changed since. */
export function unwrapped(dialect: Dialect, source: string, { type, args, env }: Entry): string {
  const { syntax, keys, types } = dialect
  const dashes = args.indexOf('--', 6)
  if (dashes !== -1) return setFirstWords(dialect, source, dashes + 3, args.slice(dashes + 1, dashes + 2))

  const valuesOf = (option: string) => args.filter((_, at) => args[at - 1] === option)
  const pairsOf = (option: string) => valuesOf(option).map((pair) => pair.split('='))
  const [transport] = valuesOf('--transport')
  const [urlVariable = URL_VARIABLE] = valuesOf('--url-env')
  const headers = pairsOf('--header-env')
  const used = [urlVariable, ...headers.map(([, variable]) => variable)]
  const objectOf = (pairs: unknown[][]) => (pairs.length > 0 ? Object.fromEntries(pairs) : undefined)
  return syntax.setKeys(source, {
    [keys.type]: type && (transport === 'sse' ? 'sse' : types.http),
    [transport === 'http' && !type ? 'httpUrl' : 'url']: env[urlVariable],
    [keys.headers]: objectOf(headers.map(([header, variable = '']) => [header, env[variable]])),
    [keys.env]: objectOf(Object.entries(env).filter(([variable]) => !used.includes(variable))),
    env_http_headers: objectOf(pairsOf('--optional-header-env')),
    bearer_token_env_var: valuesOf('--bearer-env')[0],
    oauth: args.includes('--no-sign-in') ? false : undefined,
    env_vars: undefined,
    command: undefined,
    args: undefined,
  })
}
