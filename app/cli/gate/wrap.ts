import { basename } from 'node:path'
import type { Command } from 'commander'
import { RemoteUpstream, ServerName, type Upstream } from '../../../shared/config/gate.ts'
import { messageOf } from '../../../shared/errors.ts'
import { parse } from '../../../shared/schema.ts'
import { quote } from '../../../shared/wording/text.ts'
import { serveStdio } from '../../gate/proxy/stdio.ts'
import { guarded, unguarded } from '../../gate/proxy/upstream.ts'
import { type Define, examples, homeOf, usage } from '../command.ts'
import { report } from '../output.ts'
import { withRemoteOptions } from '../remote.ts'
import { exitSoon, runGate } from './session.ts'

interface Options {
  config?: string
  name?: string
  serverUrl?: string
  urlEnv?: string
  transport?: string
  headerEnv?: string[]
  optionalHeaderEnv?: string[]
  bearerEnv?: string
  signIn: boolean
  check?: true
}

const HELP = 'See `purser wrap --help`.'
const LAUNCHER =
  /^(node|npx|npm|pnpm|pnpx|yarn|bunx?|deno|tsx|uvx?|pipx|python[\d.]*|docker|podman|cmd|env|run|exec|dlx)$/
const GENERIC = /^(index|main|server|cli|mcp|dist|build|src|lib|bin|\.*)$/

/** A name from the command line, such as "server-memory". A server's own word for itself could change with it. */
function nameOf(words: string[]): string {
  const bare = (part: string): string => part.replace(/(?<=.)[@:].*|\.(exe|cmd|[cm]?[jt]s|py)$/g, '')
  // A value after a flag may be a secret, unless the flag is one that takes none or names the program.
  const isValue = (at: number): boolean => /^-(?!(y|-yes|i|-rm|m|q)$)[^=]+$/.test(words[at - 1] ?? '')
  const program = words.find(
    (word, at) => !/^(-|\/c$)|=/.test(word) && !isValue(at) && !LAUNCHER.test(bare(basename(word))),
  )
  const parts = (program ?? words[0] ?? '').split(/[\\/]/).map(bare)
  return (parts.findLast((part) => !GENERIC.test(part)) ?? 'server').slice(0, 100)
}

function fromEnvironment(variable: string): string {
  const value = process.env[variable]
  if (value !== undefined) return value
  throw usage(`The environment variable ${quote(variable)} is not set.`, "Set it in the server's entry.")
}

function headerOf(option: string, read = fromEnvironment): [string, string] {
  const [, name, variable] = /^([\w-]+)=(\w+)$/.exec(option) ?? []
  if (name && variable) return [name, read(variable)]
  throw usage(
    '--header-env takes a header and the variable that holds its value.',
    'Write it as NAME=VARIABLE.',
  )
}

function upstreamOf(words: string[], options: Options): Upstream {
  const [command, ...args] = words
  const url = options.urlEnv === undefined ? options.serverUrl : fromEnvironment(options.urlEnv)
  if (command && url === undefined) {
    return { id: parse(ServerName, options.name ?? nameOf(words), 'usage', HELP), command, args, env: {} }
  }
  if (command || url === undefined)
    throw usage("Give either the server's command, after --, or its --server-url.", HELP)
  const id = options.name ?? (URL.canParse(url) ? new URL(url).hostname : 'server')
  const { headerEnv = [], optionalHeaderEnv = [], bearerEnv, transport, signIn } = options
  const optional = optionalHeaderEnv.map((option) =>
    headerOf(option, (variable) => process.env[variable] ?? ''),
  )
  const headers = Object.fromEntries([
    ...headerEnv.map((option) => headerOf(option)),
    ...optional.filter(([, value]) => value.trim() !== ''),
    ...(bearerEnv === undefined ? [] : [['Authorization', `Bearer ${fromEnvironment(bearerEnv)}`]]),
  ])
  return parse(RemoteUpstream, { id, url, headers, transport, signIn }, 'usage', HELP)
}

/** Records nothing, starts no daemon and opens no sign-in page. */
async function check(command: Command, upstream: Upstream): Promise<void> {
  const { checkServer } = await import('../../gate/proxy/check.ts')
  const isRemote = 'url' in upstream
  const maySignIn = isRemote && upstream.signIn && !new Headers(upstream.headers).has('authorization')
  const connect = await unguarded(isRemote ? { ...upstream, signIn: false } : upstream, homeOf(command))
  const needsSignIn = await checkServer(upstream.id, connect)
    .then(
      () => false,
      (error) => (maySignIn && /\b401\b/.test(messageOf(error))) || Promise.reject(error),
    )
    .finally(exitSoon)
  report(command, { ok: true, needsSignIn }, [
    `${quote(upstream.id)} ${needsSignIn ? 'asks you to sign in' : 'answers'}.`,
  ])
}

const collect = (one: string, all: string[] = []): string[] => [...all, one]

const define: Define = (command) =>
  withRemoteOptions(command)
    .argument('[command...]', "the server's command, after --")
    .option('--config <file>', "a config with this gate's mode and policy")
    .option('--name <name>', 'what rules and the ledger call the server')
    .option('--server-url <url>', 'a remote server, in place of a command')
    .option('--url-env <variable>', 'the same, for a URL that holds a secret')
    .option('--transport <http|sse>', "the remote server's transport (default: whichever it answers)")
    .option('--header-env <NAME=VARIABLE>', 'send a header; may be repeated', collect)
    .option('--optional-header-env <NAME=VARIABLE>', 'the same, only if the variable is set', collect)
    .option('--bearer-env <variable>', 'send the token in this variable as "Authorization: Bearer"')
    .option('--no-sign-in', 'fail instead of opening a page for OAuth')
    .option('--check', 'only start the server, greet it and end')
    .addHelpText(
      'after',
      examples(
        'wrap -- npx -y @modelcontextprotocol/server-memory',
        'wrap --name notes --server-url https://example.com/mcp',
      ),
    )
    .action(async (words: string[], options: Options) => {
      const upstream = upstreamOf(words, options)
      if (options.check) return check(command, upstream)
      const gate = { command: 'wrap', server: upstream.id, config: options.config } as const
      await runGate(command, gate, async (home, checkpoint) =>
        serveStdio(await guarded(upstream, home, checkpoint)),
      )
    })

export default define
