import { type ChildProcess, type IOType, spawn } from 'node:child_process'
import { Duplex } from 'node:stream'
import type { Home } from '../home/home.ts'
import { bareBinary, built } from '../home/install.ts'

/** A pipe that works in both directions. Elsewhere than on Windows it is the same as "pipe". */
export const TWO_WAY = 'overlapped'

export function pipeOf(child: ChildProcess, fd: number): Duplex {
  const pipe = child.stdio[fd]
  if (pipe instanceof Duplex) return pipe
  throw new Error(`The child process has no pipe at ${fd}`)
}

/** Starts the wallet's isolate with a pipe to the daemon on fd 3, one to the owner on fd 4, or both. */
export function spawnIsolate(home: Home, pipes: { daemon?: IOType; owner?: IOType | number }): ChildProcess {
  const { daemon = 'ignore', owner = 'ignore' } = pipes
  const present = Object.entries(pipes).flatMap(([name, pipe]) => (pipe === undefined ? [] : [name]))
  // Bare opens a debugger on SIGUSR1, which any process of this user may send. On this port it cannot.
  const flags = ['--expose-gc', '--inspect-port=-1']
  return spawn(bareBinary(), [...flags, built('workers', 'wallet.js'), home.dir, ...present], {
    stdio: ['ignore', 'ignore', pipes.daemon ? 'pipe' : 'inherit', daemon, owner],
    // glibc otherwise keeps a heap for each of RocksDB's threads.
    env: { ...process.env, MALLOC_ARENA_MAX: '1' },
    windowsHide: true,
  })
}
