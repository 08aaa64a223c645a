// The daemon's entry point: `node daemon.js HOME [--owner-pipe] [--foreground]`.
// With --owner-pipe it replaces any running daemon, and file descriptor 3 is a pipe from the owner's client.
import { errorBody, messageOf } from '../../shared/errors.ts'
import { findHome } from '../home/home.ts'
import { VERSION } from '../home/install.ts'
import type { Tool } from '../tools/tool.ts'
import { createToolbox } from '../tools/toolbox.ts'
import { openAlerts } from './alerts.ts'
import type { Host } from './feature.ts'
import { openFeatures } from './features.ts'
import { lockHome } from './home-lock.ts'
import { openHost } from './host.ts'
import { listenOnHttp } from './http.ts'
import { listenLocally } from './local-socket.ts'
import { openLog } from './log.ts'
import { ownMethods } from './methods.ts'

const OWNER_PIPE_FD = 3

const home = findHome(process.argv[2])
const logger = openLog(home.log, process.argv.includes('--foreground'))
const log = logger.write
const traceOf = (error: unknown): string => String(error instanceof Error ? error.stack : error)

/** Each result of a wallet whose money is not real says so. */
const marked = (tool: Tool, host: Host): Tool => ({
  ...tool,
  async run(args, call) {
    const result = await tool.run(args, call)
    const network = await host.mark()
    return network ? Object.assign({ network }, result) : result
  },
})

async function run(withOwner: boolean): Promise<void> {
  if (!(await lockHome(home, withOwner))) process.exit(0)

  const host = await openHost(home, logger, withOwner ? OWNER_PIPE_FD : undefined)
  const { features, ledger } = openFeatures(host)
  features.push(openAlerts(host, features))
  const toolbox = createToolbox(
    features.flatMap(({ tools }) => tools ?? []).map((tool) => marked(tool, host)),
  )
  const web = await listenOnHttp(host, toolbox, features)
  const server = await listenLocally(host, toolbox, ownMethods({ host, features, ledger, web, stop }))
  let stopping = false
  log(`Purser ${VERSION} is running${web.url ? ` at ${web.url}` : ''}.`)

  async function stop(): Promise<void> {
    if (stopping) return
    stopping = true
    server.close()
    for (const part of [...features, host]) await part.close?.().catch((error) => log(messageOf(error)))
    log('Stopped.')
    process.exit(0)
  }

  process.on('SIGTERM', stop).on('SIGINT', stop)
  // One failed request must not take the wallet and every gate down with it.
  process.on('unhandledRejection', (error) => log(`Unhandled: ${traceOf(error)}`))
}

// Without a listener, SIGUSR1 opens a debugger.
process.on('SIGUSR1', () => {})

process.on('uncaughtException', (error) => {
  log(`The daemon failed: ${traceOf(error)}`)
  process.exit(1)
})

run(process.argv.includes('--owner-pipe')).catch((error) => {
  const { message, hint } = errorBody(error)
  log(`The daemon cannot start: ${message} ${hint}`)
  process.exit(1)
})
