import type { ChildProcess } from 'node:child_process'
import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { PurserError } from '../../shared/errors.ts'
import type { DaemonStatus } from '../../shared/messages/daemon-api.ts'
import { ifRunning } from '../daemon/client.ts'
import { awaitSocket, notStarted, spawnDaemon } from '../daemon/launch.ts'
import { connectSocket } from '../daemon/socket.ts'
import { type OwnerKeys, ownerKeys } from '../owner/keys.ts'
import { unlock } from '../owner/unlock.ts'
import { type Define, examples, globalsOf, homeOf } from './command.ts'
import { type Line, report, yellow } from './output.ts'
import { ask } from './prompt.ts'
import { secretsOf } from './secrets.ts'
import { unlockedLines } from './unlock.ts'

async function keysIfGiven(
  command: Command,
  running: DaemonStatus | undefined,
): Promise<OwnerKeys | undefined> {
  const home = homeOf(command)
  if (globalsOf(command).passphraseStdin) return secretsOf(command).owner()
  if (!process.stdin.isTTY || !existsSync(home.vault) || running) return undefined
  const passphrase = await ask('Passphrase (or Enter, to start locked): ', { hidden: true })
  return passphrase === '' ? undefined : ownerKeys(home, passphrase)
}

function stayWith(daemon: ChildProcess): void {
  for (const signal of ['SIGTERM', 'SIGINT'] as const) process.on(signal, () => daemon.kill(signal))
  daemon.once('exit', (code) => (process.exitCode = code ?? 1))
}

function stateLine({ initialized, locked }: DaemonStatus): Line {
  if (!initialized) return 'This home has no wallet or policy yet: run `purser init`.'
  return locked ? 'The wallet is locked: open it with `purser unlock`.' : 'The wallet is unlocked.'
}

async function start({ foreground }: { foreground?: true }, command: Command): Promise<void> {
  const home = homeOf(command)
  const readStatus = () => ifRunning(home, ({ call }) => call('purser/status', {}))
  const before = await readStatus()
  const keys = await keysIfGiven(command, before)
  if (before && foreground && !keys)
    throw new PurserError('already_running', 'The daemon is already running.', 'Run `purser stop` first.')

  const opened = keys && (await unlock(home, keys, { foreground }))
  const daemon = opened?.daemon ?? (before ? undefined : spawnDaemon(home, { foreground }))
  if (daemon && foreground) stayWith(daemon)
  if (daemon) (await awaitSocket(home, daemon, () => connectSocket(home))).destroy()

  const status = await readStatus()
  if (!status) throw notStarted(home)
  report(command, { running: true, ...status }, [
    `The daemon is ${daemon ? '' : 'already '}running${status.url ? ` at ${status.url}` : ''}.`,
    ...(status.httpProblem ? [yellow(status.httpProblem)] : []),
    ...(opened ? unlockedLines(opened.unlocked) : [stateLine(status)]),
  ])
}

const define: Define = (command) => {
  command
    .option('--foreground', 'stay in this terminal and log to it, until stopped')
    .addHelpText('after', examples('start', 'start --foreground'))
    .action(start)
}
export default define
