import { existsSync, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { PurserError } from '../../shared/errors.ts'
import { quote } from '../../shared/wording/text.ts'
import { CODEX, type Dialect, MCP_SERVERS, OPENCLAW, OPENCODE } from './dialect.ts'

/** What decides where clients keep their files. */
export interface Machine {
  platform: NodeJS.Platform
  env: NodeJS.ProcessEnv
  userDir: string
  projectDir: string
}

export function thisMachine(): Machine {
  return { platform: process.platform, env: process.env, userDir: homedir(), projectDir: process.cwd() }
}

export interface Client {
  id: string
  name: string
  dialect: Dialect
  userFile(machine: Machine): string
  /** What it reads beside the usual file. */
  otherUserFiles?(machine: Machine): string[]
  /** A folder that the client makes on its first run, before it has a config file. */
  folder(machine: Machine): string
  /** Relative to a project. */
  projectFiles?: string[]
  /** It starts servers with only a few of its own environment variables. */
  filtersEnv?: true
}

function desktopFolder({ platform, env, userDir }: Machine): string {
  if (platform === 'darwin') return join(userDir, 'Library', 'Application Support', 'Claude')
  if (platform !== 'win32') return join(env.XDG_CONFIG_HOME || join(userDir, '.config'), 'Claude')
  // The MSIX build reads a private copy of %APPDATA%, not the documented path.
  const packages = join(env.LOCALAPPDATA || join(userDir, 'AppData', 'Local'), 'Packages')
  const packaged = (existsSync(packages) ? readdirSync(packages) : [])
    .filter((name) => name.startsWith('Claude_'))
    .map((name) => join(packages, name, 'LocalCache', 'Roaming', 'Claude'))
    .find((folder) => existsSync(folder))
  return packaged ?? join(env.APPDATA || join(userDir, 'AppData', 'Roaming'), 'Claude')
}

const geminiFolder = ({ env, userDir }: Machine) => join(env.GEMINI_CLI_HOME || userDir, '.gemini')
const codexFolder = ({ env, userDir }: Machine) => env.CODEX_HOME || join(userDir, '.codex')
const opencodeFolder = ({ env, userDir }: Machine) =>
  join(env.XDG_CONFIG_HOME || join(userDir, '.config'), 'opencode')
const openclawFolder = ({ env, userDir }: Machine) =>
  env.OPENCLAW_STATE_DIR || join(env.OPENCLAW_HOME || userDir, '.openclaw')

export const CLIENTS: readonly Client[] = [
  {
    id: 'claude-code',
    name: 'Claude Code',
    dialect: MCP_SERVERS,
    userFile: ({ env, userDir }) => join(env.CLAUDE_CONFIG_DIR || userDir, '.claude.json'),
    folder: ({ env, userDir }) => env.CLAUDE_CONFIG_DIR || join(userDir, '.claude'),
    projectFiles: ['.mcp.json'],
  },
  {
    id: 'claude-desktop',
    name: 'Claude Desktop',
    dialect: MCP_SERVERS,
    userFile: (machine) => join(desktopFolder(machine), 'claude_desktop_config.json'),
    folder: desktopFolder,
    filtersEnv: true,
  },
  {
    id: 'cursor',
    name: 'Cursor',
    dialect: MCP_SERVERS,
    userFile: ({ userDir }) => join(userDir, '.cursor', 'mcp.json'),
    folder: ({ userDir }) => join(userDir, '.cursor'),
    projectFiles: [join('.cursor', 'mcp.json')],
  },
  {
    id: 'gemini-cli',
    name: 'Gemini CLI',
    dialect: MCP_SERVERS,
    userFile: (machine) => join(geminiFolder(machine), 'settings.json'),
    folder: geminiFolder,
    projectFiles: [join('.gemini', 'settings.json')],
  },
  {
    id: 'codex',
    name: 'Codex',
    dialect: CODEX,
    userFile: (machine) => join(codexFolder(machine), 'config.toml'),
    folder: codexFolder,
    projectFiles: [join('.codex', 'config.toml')],
    filtersEnv: true,
  },
  {
    id: 'opencode',
    name: 'opencode',
    dialect: OPENCODE,
    userFile: (machine) => join(opencodeFolder(machine), 'opencode.json'),
    otherUserFiles: (machine) => [
      ...['opencode.jsonc', 'config.json'].map((name) => join(opencodeFolder(machine), name)),
      ...(machine.env.OPENCODE_CONFIG ? [machine.env.OPENCODE_CONFIG] : []),
    ],
    folder: opencodeFolder,
    projectFiles: ['.', '.opencode'].flatMap((folder) =>
      ['opencode.json', 'opencode.jsonc'].map((name) => join(folder, name)),
    ),
  },
  {
    id: 'openclaw',
    name: 'OpenClaw',
    dialect: OPENCLAW,
    userFile: (machine) => machine.env.OPENCLAW_CONFIG_PATH || join(openclawFolder(machine), 'openclaw.json'),
    folder: openclawFolder,
    filtersEnv: true,
  },
]

export const CLIENT_IDS = CLIENTS.map(({ id }) => id).join(', ')

/** Takes an id or a name in any case, or its first word where that is enough. */
export function findClient(name: string): Client {
  const wanted = name
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, '-')
  const [client, another] = CLIENTS.filter(({ id }) => id === wanted || id.startsWith(`${wanted}-`))
  if (client && !another) return client
  const hint = `Use one of: ${CLIENT_IDS}.`
  throw new PurserError('usage', `${quote(name)} does not name one client.`, hint)
}

export function installedClients(machine: Machine): Client[] {
  return CLIENTS.filter(
    ({ userFile, folder }) => existsSync(userFile(machine)) || existsSync(folder(machine)),
  )
}

/** One config file of one client. */
export interface Place {
  client: string
  scope: 'user' | 'project'
  file: string
}

export function placesOf(client: Client, machine: Machine): Place[] {
  const userFiles = [client.userFile(machine), ...(client.otherUserFiles?.(machine) ?? [])]
  const projectFiles = (client.projectFiles ?? []).map((file) => join(machine.projectDir, file))
  return [
    ...userFiles.map((file): Place => ({ client: client.id, scope: 'user', file })),
    ...projectFiles.map((file): Place => ({ client: client.id, scope: 'project', file })),
  ]
}

/** The file to add a server to: the first that exists, or else the usual one. */
export function placeToAdd(client: Client, machine: Machine, scope: Place['scope']): Place[] {
  const places = placesOf(client, machine).filter((place) => place.scope === scope)
  return [...places.filter(({ file }) => existsSync(file)), ...places].slice(0, 1)
}
