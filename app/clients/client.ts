import { existsSync, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { PurserError } from '../../shared/errors.ts'
import { quote } from '../../shared/wording/text.ts'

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

/** An MCP client. Each of them lists its servers under "mcpServers" in a JSON file. */
export interface Client {
  id: string
  name: string
  userFile(machine: Machine): string
  /** A folder that the client makes on its first run, before it has a config file. */
  folder(machine: Machine): string
  /** Relative to a project. */
  projectFile?: string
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

export const CLIENTS: readonly Client[] = [
  {
    id: 'claude-code',
    name: 'Claude Code',
    userFile: ({ env, userDir }) => join(env.CLAUDE_CONFIG_DIR || userDir, '.claude.json'),
    folder: ({ env, userDir }) => env.CLAUDE_CONFIG_DIR || join(userDir, '.claude'),
    projectFile: '.mcp.json',
  },
  {
    id: 'claude-desktop',
    name: 'Claude Desktop',
    userFile: (machine) => join(desktopFolder(machine), 'claude_desktop_config.json'),
    folder: desktopFolder,
  },
  {
    id: 'cursor',
    name: 'Cursor',
    userFile: ({ userDir }) => join(userDir, '.cursor', 'mcp.json'),
    folder: ({ userDir }) => join(userDir, '.cursor'),
    projectFile: join('.cursor', 'mcp.json'),
  },
  {
    id: 'gemini-cli',
    name: 'Gemini CLI',
    userFile: (machine) => join(geminiFolder(machine), 'settings.json'),
    folder: geminiFolder,
    projectFile: join('.gemini', 'settings.json'),
  },
]

/** Takes an id or a name in any case, or its first word where that is enough. */
export function findClient(name: string): Client {
  const wanted = name
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, '-')
  const [client, another] = CLIENTS.filter(({ id }) => id === wanted || id.startsWith(`${wanted}-`))
  if (client && !another) return client
  const hint = `Use one of: ${CLIENTS.map(({ id }) => id).join(', ')}.`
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
  const user: Place = { client: client.id, scope: 'user', file: client.userFile(machine) }
  if (!client.projectFile) return [user]
  return [user, { client: client.id, scope: 'project', file: join(machine.projectDir, client.projectFile) }]
}
