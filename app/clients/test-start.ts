// Starts a server through the gate before its entry is changed, to see that it still works that way.
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import { text } from 'node:stream/consumers'
import spawn from 'cross-spawn'
import * as v from 'valibot'
import { ErrorBody, messageOf } from '../../shared/errors.ts'
import { CHECK_MS, checkServer } from '../gate/proxy/check.ts'
import { childServer } from '../gate/proxy/child.ts'
import type { Home } from '../home/home.ts'
import { findClient, type Machine, type Place } from './client.ts'
import type { Entry } from './entry.ts'
import type { ServerStatus } from './servers.ts'
import { gateFor, variablesFor } from './wrapping.ts'

export interface Trial {
  /** The server works as it is, or may, and not through the gate. */
  breaks?: true
  /** What the owner should know, where the server was not seen to start. */
  note?: string
}

/** What even a client that filters its environment passes on. */
const BASIC_VARIABLE = /^(HOME|LOGNAME|PATH|SHELL|TERM|USER|SYSTEMROOT|USERPROFILE|APPDATA|TEMP)$/i
const UNREACHABLE =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(NET|HOST)UNREACH|TIMEOUT|did not answer within/
const PLACEHOLDER = /\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}|\{env:(\w+)\}|\{file:[^}]*\}/g

const Failure = v.pipe(v.string(), v.parseJson(), v.object({ error: ErrorBody }))

interface Launch {
  command: string
  args: string[]
  env: Record<string, string>
  cwd: string
}

/** Fills in placeholders as the clients do. Throws for one whose value only the client has. */
function filler({ env, userDir }: Machine, project: string): (value: unknown) => string {
  const known: NodeJS.ProcessEnv = { ...env, userHome: userDir, workspaceFolder: project }
  return (value) =>
    String(value).replace(PLACEHOLDER, (whole, name, fallback, plainName) => {
      const found = known[name ?? plainName] ?? fallback
      if (found === undefined) throw new Error(`only the client knows ${whole}`)
      return found
    })
}

/** Runs `purser wrap --check`. Resolves with why it failed, if it did. */
async function throughGate(
  { command, args, env, cwd }: Launch,
  inherited: object,
): Promise<string | undefined> {
  const child = spawn(command, args.toSpliced(2, 0, '--check', '--json'), {
    cwd,
    env: { ...inherited, ...env },
    stdio: ['ignore', 'pipe', 'ignore'],
    signal: AbortSignal.timeout(2 * CHECK_MS),
  })
  const ended = new Promise((done) => child.on('error', done).on('close', done))
  const [output, outcome] = await Promise.all([child.stdout ? text(child.stdout) : '', ended])
  if (outcome === 0) return undefined
  const failure = v.safeParse(Failure, output)
  if (failure.success) return failure.output.error.message
  return outcome instanceof Error ? outcome.message : "The gate does not run with this entry's variables."
}

async function tryCommand(id: string, gate: Launch, machine: Machine): Promise<Trial> {
  if (!(await throughGate(gate, machine.env))) return {}
  const [command = '', ...args] = gate.args.slice(gate.args.indexOf('--', 6) + 1)
  const alone = await checkServer(id, childServer({ ...gate, id, command, args }, 'ignore')).catch(messageOf)
  if (typeof alone === 'string') return { note: `it does not start here, with or without the gate. ${alone}` }
  // The first start may have been slow only because it had to download the server.
  const problem = await throughGate(gate, machine.env)
  return problem ? { breaks: true, note: `it starts alone, but not through the gate. ${problem}` } : {}
}

/** The client's own way to a URL cannot be tried, so any failure but an unreachable host may be the gate's. */
async function tryUrl(gate: Launch, entry: Entry, place: Place, { env }: Machine): Promise<Trial> {
  const { filtersEnv, dialect } = findClient(place.client)
  const listed = dialect.listsVariables ? variablesFor(entry) : []
  const passed = Object.entries(env).filter(([name]) => BASIC_VARIABLE.test(name) || listed.includes(name))
  const problem = await throughGate(gate, filtersEnv ? Object.fromEntries(passed) : env)
  if (!problem) return {}
  if (filtersEnv && !(await throughGate(gate, env)))
    return {
      breaks: true,
      note: 'the client does not pass on the proxy or certificate variables that it needs',
    }
  if (UNREACHABLE.test(problem)) return { note: `it cannot be reached from here now. ${problem}` }
  return { breaks: true, note: `the gate could not connect to it. ${problem}` }
}

export async function testStart(
  entry: Entry,
  { name, project }: ServerStatus,
  place: Place,
  { home, machine }: { home: Home; machine: Machine },
): Promise<Trial> {
  // Clients run a project's servers only once their user has trusted it, and Purser cannot know that.
  const isUntrusted = place.scope === 'project'
  if (isUntrusted || entry.enabled === false || entry.disabled === true) {
    if (entry.env.NODE_OPTIONS) return { breaks: true, note: 'its NODE_OPTIONS would apply to the gate too' }
    return { note: `it was not started, because it is ${isUntrusted ? "in a project's file" : 'turned off'}` }
  }
  const folder = project ?? machine.projectDir
  const fill = filler(machine, folder)
  const { command, args, env } = gateFor(entry, name, home)
  let gate: Launch
  try {
    const filled = Object.fromEntries(Object.entries(env).map(([key, value]) => [key, fill(value)]))
    gate = { command, args: args.map(fill), env: filled, cwd: resolve(folder, fill(entry.cwd ?? '.')) }
  } catch (error) {
    return { note: `it was not started, because ${messageOf(error)}` }
  }
  if (!existsSync(gate.cwd)) return { note: `it was not started, because there is no ${gate.cwd}` }
  return entry.command ? tryCommand(name, gate, machine) : tryUrl(gate, entry, place, machine)
}
