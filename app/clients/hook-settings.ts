// Adds Purser's hooks to a client's settings, and takes them out.
import { join } from 'node:path'
import * as v from 'valibot'
import { hasCode, PurserError } from '../../shared/errors.ts'
import { field } from '../../shared/schema.ts'
import { HOOKS } from '../gate/hooks.ts'
import type { Home } from '../home/home.ts'
import type { Client, Machine } from './client.ts'
import { type ConfigFile, invalid, readConfigFile } from './config-file.ts'
import { type Launch, launchOf } from './entry.ts'
import { JSONC, setPath } from './json-text.ts'
import { opencodePlugin } from './opencode-plugin.ts'

/** Each client's file, in its folder. */
const FILES: Record<string, string> = {
  'claude-code': 'settings.json',
  cursor: 'hooks.json',
  'gemini-cli': 'settings.json',
  codex: 'hooks.json',
  opencode: join('plugins', 'purser.js'),
}

const Hook = v.looseObject({ command: v.optional(v.string()), args: v.optional(v.array(v.string()), []) })
type Hook = v.InferOutput<typeof Hook>

/** Cursor lists hooks directly. The others list groups of them. */
const Listed = v.array(v.looseObject({ ...Hook.entries, hooks: v.optional(v.array(Hook)) }))

const isOurs = ({ command = '', args }: Hook): boolean =>
  /purser\.js'? hook record --home /.test([command, ...args].join(' '))

/** For the clients that run a hook through a shell, which on Windows is PowerShell. */
export function shellCommand({ command, args }: Launch, platform: NodeJS.Platform): string {
  const windows = platform === 'win32'
  const quoted = (word: string): string => {
    if (/^[\w-]+$/.test(word)) return word
    return `'${windows ? word.replace(/['\u2018-\u201B]/g, '$&$&') : word.replaceAll("'", "'\\''")}'`
  }
  return `${windows ? '& ' : ''}${[command, ...args].map(quoted).join(' ')}`
}

function withHook(config: ConfigFile, text: string, event: string, item?: object, hook?: object): string {
  const events = field(JSONC.read(text).value, 'hooks') ?? {}
  const read = v.safeParse(v.looseObject({ [event]: v.optional(Listed, []) }), events)
  if (!read.success) throw invalid(config.file, `has a "hooks.${event}" that is not a list of hooks`)
  const items = read.output[event] ?? []
  const at = items.findIndex((each) => (each.hooks ?? [each]).some(isOurs))
  const path = ['hooks', event]
  if (at === -1) return item ? setPath(text, [...path, -1], item) : text
  const group = items[at]?.hooks
  const within = group?.findIndex(isOurs) ?? -1
  const present = group?.[within] ?? items[at]
  if (hook) {
    // What the owner added to it, such as a timeout, stays.
    const changed = Object.entries(hook).filter(
      ([key, value]) => JSON.stringify(field(present, key)) !== JSON.stringify(value),
    )
    const place = [...path, at, ...(group ? ['hooks', within] : [])]
    return changed.reduce((edited, [key, value]) => setPath(edited, [...place, key], value), text)
  }
  if (group && group.length > 1) return setPath(text, [...path, at, 'hooks', within], undefined)
  if (items.length > 1) return setPath(text, [...path, at], undefined)
  return setPath(text, Object.keys(events).length > 1 ? path : ['hooks'], undefined)
}

function withHooks(config: ConfigFile, client: string, machine: Machine, launch?: Launch): string {
  // Claude Code can start a program directly, which is the same on every system.
  const run =
    launch && (client === 'claude-code' ? launch : { command: shellCommand(launch, machine.platform) })
  const isFlat = client === 'cursor'
  const needsVersion = isFlat && run && field(config.value, 'version') === undefined
  return Object.entries(HOOKS[client]?.events ?? {}).reduce(
    (text, [event, { matcher }]) => {
      const item = run && (isFlat ? { ...run, matcher } : { matcher, hooks: [{ type: 'command', ...run }] })
      return withHook(config, text, event, item, run)
    },
    needsVersion ? setPath(config.text, ['version'], 1) : config.text,
  )
}

/** A client's file of hooks, and its text with Purser's and without them. A plugin's file has no text without them. */
export function hookSettings(client: Client, machine: Machine, home: Home) {
  const name = FILES[client.id]
  if (!name) {
    const hint = `Use one of: ${Object.keys(FILES).join(', ')}.`
    throw new PurserError('usage', `Purser has no hooks for ${client.name}.`, hint)
  }
  const file = join(client.folder(machine), name)
  const { command, args } = launchOf(home, 'hook', '--client', client.id)
  const launch = { command, args: args.toSpliced(2, 0, 'record') }
  if (client.id === 'opencode')
    return { config: readConfigFile(file), installed: opencodePlugin(launch), removed: '' }
  const config = readConfigFile(file, JSONC, 'hooks')
  return {
    config,
    installed: withHooks(config, client.id, machine, launch),
    removed: withHooks(config, client.id, machine),
  }
}

/** Whether a client has hooks of Purser's, but not those that it would be given now. */
export function hasOutdatedHooks(client: Client, machine: Machine, home: Home): boolean {
  try {
    const { config, installed, removed } = hookSettings(client, machine, home)
    return config.text !== removed && config.text !== installed
  } catch (error) {
    // It has no hooks, or a file from which it can load none.
    if (hasCode(error, 'usage', 'invalid_config')) return false
    throw error
  }
}
