import { type ChildProcess, spawn } from 'node:child_process'
import { closeSync, mkdirSync, openSync } from 'node:fs'
import type { Duplex } from 'node:stream'
import { PurserError } from '../../shared/errors.ts'
import { sleep } from '../../shared/time.ts'
import { readConfig } from '../home/drafts.ts'
import { type Home, readText } from '../home/home.ts'
import { built } from '../home/install.ts'
import { TWO_WAY } from './isolate.ts'

const START_PATIENCE_MS = 30_000

export interface Launch {
  /** Replaces a running daemon, and gives the new one's isolate a pipe from this process, at fd 3 here. */
  ownerPipe?: boolean
  /** Keeps the daemon as a child that logs to this process's stderr. */
  foreground?: boolean
}

export function spawnDaemon(home: Home, { ownerPipe, foreground }: Launch = {}): ChildProcess {
  // A fault in config.json is told here, where someone can read it.
  readConfig(home.config)
  mkdirSync(home.dir, { recursive: true, mode: 0o700 })
  const log = foreground ? 'inherit' : openSync(home.log, 'a', 0o600)
  // A small young generation keeps the daemon's memory down at no cost in speed that shows.
  const args = [
    '--max-semi-space-size=4',
    built('daemon.js'),
    home.dir,
    ...(ownerPipe ? ['--owner-pipe'] : []),
    ...(foreground ? ['--foreground'] : []),
  ]
  const child = spawn(process.execPath, args, {
    cwd: home.dir,
    // Inside the desktop app, execPath is Electron.
    env: { ...process.env, ELECTRON_RUN_AS_NODE: '1' },
    detached: !foreground,
    windowsHide: true,
    stdio: ['ignore', 'ignore', log, ownerPipe ? TWO_WAY : 'ignore'],
  })
  if (typeof log === 'number') closeSync(log)
  if (!foreground) child.unref()
  return child
}

export function notStarted(home: Home): PurserError {
  const last = readText(home.log)?.trimEnd().split('\n').at(-1) ?? ''
  return new PurserError('daemon_failed', `The daemon did not start. ${last}`.trim(), `See ${home.log}.`)
}

/** Tries `connect` until the daemon answers. A child that ends cleanly found another daemon there first. */
export async function awaitSocket(
  home: Home,
  child: ChildProcess,
  connect: () => Promise<Duplex | undefined>,
): Promise<Duplex> {
  // A busy machine can refuse a new process, and that error ends this one if nothing listens for it.
  let refused: Error | undefined
  child.on('error', (error) => (refused = error))
  for (
    const giveUpAt = Date.now() + START_PATIENCE_MS;
    Date.now() < giveUpAt && !child.exitCode && !child.signalCode;
    await sleep(10)
  ) {
    const socket = await connect()
    if (socket) return socket
  }
  if (!refused) throw notStarted(home)
  throw new PurserError(
    'daemon_failed',
    `The daemon did not start: ${refused.message}`,
    'Try again.',
    refused,
  )
}
