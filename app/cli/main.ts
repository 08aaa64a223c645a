import { Command, CommanderError } from 'commander'
import { errorBody } from '../../shared/errors.ts'
import { VERSION } from '../home/install.ts'
import { sandboxCommands } from '../sandbox/commands.ts'
import { type CommandTable, examples, exitCodeOf, globalsOf, homeOf, usage } from './command.ts'
import { contactCommands } from './contacts/table.ts'
import { gateCommands } from './gate/table.ts'
import { invoiceCommands } from './invoices/table.ts'
import { marketCommands } from './market/table.ts'
import { enterNetwork } from './network.ts'
import { jsonLine, red, remark } from './output.ts'
import { pairingCommands } from './pairing/table.ts'
import { explainPath } from './path-error.ts'
import { safekeepingCommands } from './safekeeping/table.ts'
import { agentCommands, ownerCommands, protectCommands, setupCommands } from './table.ts'
import { uiCommands } from './ui/table.ts'
import { x402Commands } from './x402/table.ts'

const SLOW_MS = 3000

const GROUPS: Record<string, CommandTable> = {
  'Try it on a local chain:': sandboxCommands,
  'Set up and run:': setupCommands,
  'Decide and review:': { ...uiCommands, ...ownerCommands, ...contactCommands },
  'Get paid:': invoiceCommands,
  'Trade with other wallets:': marketCommands,
  'Keep it safe, or leave:': safekeepingCommands,
  'Reach a server from a laptop:': pairingCommands,
  "The agent's side:": { ...agentCommands, ...x402Commands },
  "Guard an agent's other servers:": { ...protectCommands, ...gateCommands },
}

const program = new Command('purser')
  .description('A wallet that lets an AI agent spend money without being trusted.')
  .option('--home <dir>', 'the folder of the wallet (or set PURSER_HOME)')
  .option('--network <name>', 'with "testnet", use the separate home whose coins have no value')
  .option('--json', 'print the result, or the error, as JSON')
  .option('--passphrase-stdin', 'read secrets from standard input and ask nothing')
  .version(VERSION)
  .helpCommand(false)
  .configureHelp({ showGlobalOptions: true })
  .configureOutput({ outputError: () => {} })
  .exitOverride()
  .addHelpText('after', examples('demo', 'init', 'connect claude-code', 'approvals', 'help policy'))

let running = program
for (const [group, commands] of Object.entries(GROUPS)) {
  for (const [name, { summary }] of Object.entries(commands)) {
    program.command(name).summary(summary).description(summary).helpGroup(group)
  }
}
program.hook('preSubcommand', async (_program, command) => {
  running = command
  const entry = Object.values(GROUPS).find((commands) => command.name() in commands)?.[command.name()]
  const file = await entry?.load()
  file?.default(command)
})

program.hook('preAction', (_program, action) => enterNetwork(program, running.name(), action))

program.hook('preAction', (_program, action) => {
  if (!process.stderr.isTTY) return
  // The command itself reports a home or a daemon that is at fault.
  const look = () => import('./stuck.ts').then(({ sayIfStuck }) => sayIfStuck(homeOf(action))).catch(() => {})
  setTimeout(look, SLOW_MS).unref()
})

function usageOf({ code, message }: CommanderError): Error {
  const cause = code === 'commander.help' ? 'a command is missing' : message.replace(/^error: /, '')
  const help = running === program ? 'purser --help' : `purser ${running.name()} --help`
  const sentence = cause.charAt(0).toUpperCase() + cause.slice(1).replaceAll('\n', ' ')
  return usage(sentence, `See \`${help}\`.`)
}

function fail(thrown: unknown): void {
  const error = errorBody(thrown instanceof CommanderError ? usageOf(thrown) : explainPath(thrown))
  if (globalsOf(program).json) process.stdout.write(jsonLine({ error }))
  else remark([[red('Error: '), error.message], error.hint])
  process.exitCode = exitCodeOf(error)
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error) => {
  if (error.code !== 'EPIPE') throw error
})

// Commander's own `help` would describe a command before its file is loaded.
const [first = 'help', ...rest] = process.argv.slice(2)

/** One of this file's builds is CommonJS, which cannot wait at the top level, so bin.ts waits for this. */
export const finished = program
  .parseAsync(first === 'help' ? [...rest, '--help'] : [first, ...rest], { from: 'user' })
  .catch((error) => {
    if (!(error instanceof CommanderError && error.exitCode === 0)) fail(error)
  })
