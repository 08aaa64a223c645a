import { spawn } from 'node:child_process'
import { Duplex } from 'node:stream'
import { applyEdits } from 'jsonc-parser'
import * as v from 'valibot'
import { messageOf, PurserError } from '../../shared/errors.ts'
import { openLink } from '../../shared/messages/link.ts'
import { parse } from '../../shared/schema.ts'
import { connectSocket } from '../daemon/socket.ts'
import type { Home } from '../home/home.ts'
import { VERSION } from '../home/install.ts'
import type { Place } from './client.ts'
import { saveConfigFile } from './config-file.ts'
import type { Dialect } from './dialect.ts'
import { isWallet, type Launch, launchKeys, launchOf } from './entry.ts'
import { readServers, type Server } from './servers.ts'
import { replacing, sourceOf } from './syntax.ts'

const SERVER_NAME = 'purser'
const START_TIMEOUT_MS = 30_000

/** The entry that gives a client the wallet's tools. */
export const walletEntry = (home: Home, agent?: string): Launch =>
  launchOf(home, 'mcp', ...(agent === undefined ? [] : ['--agent', agent]))

/** Starts an entry as a desktop client would, from another folder and with a bare PATH. Counts its tools. */
async function countTools({ command, args }: Launch): Promise<number> {
  const env = process.platform === 'win32' ? process.env : { HOME: process.env.HOME, PATH: '/usr/bin:/bin' }
  const child = spawn(command, args, { env, cwd: '/', timeout: START_TIMEOUT_MS })
  let complaint = ''
  child.on('error', (error) => (complaint += error.message))
  child.stderr.on('data', (chunk) => (complaint += chunk))
  const exited = new Promise((resolve) => child.on('close', resolve))
  const link = openLink(Duplex.from({ readable: child.stdout, writable: child.stdin }))
  try {
    const clientInfo = { name: 'purser-connect', version: VERSION }
    await link.request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo })
    link.notify('notifications/initialized')
    return parse(v.object({ tools: v.array(v.unknown()) }), await link.request('tools/list')).tools.length
  } catch (cause) {
    link.close()
    await exited
    const why = complaint.trim().replace(/\s+/g, ' ') || messageOf(cause)
    const hint = 'No client was changed. Run `purser start` to see what is wrong.'
    throw new PurserError('start_failed', `The wallet's MCP server did not start: ${why}`, hint, cause)
  } finally {
    link.close()
  }
}

export function addWallet(dialect: Dialect, text: string, launch: Launch): string {
  const entry = { ...launchKeys(dialect, launch), ...dialect.walletKeys }
  return dialect.syntax.add(text, [...dialect.servers, SERVER_NAME], entry)
}

function withWallet({ config, dialect, servers }: ReturnType<typeof readServers>, launch: Launch): string {
  const { file, text } = config
  const { syntax } = dialect
  const listed = servers.filter(({ status }) => status.project === undefined)
  const ours = ({ entry }: Server) => entry?.command !== undefined && isWallet(entry)
  const present = listed.find(({ status }) => status.name === SERVER_NAME) ?? listed.find(ours)
  if (!present) return addWallet(dialect, text, launch)
  const { entry, span } = present
  if (!span || !ours(present)) {
    const message = `${file} already has another server named "${SERVER_NAME}".`
    throw new PurserError('name_taken', message, 'Rename or remove it there, then try again.')
  }
  if (JSON.stringify({ command: entry?.command, args: entry?.args }) === JSON.stringify(launch)) return text
  return applyEdits(text, [
    replacing(span, syntax.setKeys(sourceOf(text, span), launchKeys(dialect, launch))),
  ])
}

export interface Connection extends Place {
  changed: boolean
  backup?: string
}

/** Adds the wallet to each file, once all of them can take it and the entry is seen to start. */
export async function connect(
  home: Home,
  places: Place[],
  agent?: string,
): Promise<{ tools: number; clients: Connection[] }> {
  const launch = walletEntry(home, agent)
  for (const place of places) withWallet(readServers(place), launch)
  // A daemon that is elsewhere says best itself why it refuses.
  if (home.remote) (await connectSocket(home))?.destroy()
  const tools = await countTools(launch)
  const clients: Connection[] = []
  for (const place of places) {
    // Read again, since a running client may have written its file during the test.
    const listing = readServers(place)
    const { config } = listing
    const text = withWallet(listing, launch)
    const changed = text !== config.text
    clients.push({
      ...place,
      changed,
      backup: changed ? await saveConfigFile(home, config, text) : undefined,
    })
  }
  return { tools, clients }
}
