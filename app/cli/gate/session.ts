import { resolve } from 'node:path'
import type { Command } from 'commander'
import type { Greeting } from '../../../shared/messages/gate-api.ts'
import { homeForConfig } from '../../gate/gate-file.ts'
import { type Checkpoint, openCheckpoint } from '../../gate/proxy/checkpoint.ts'
import type { Home } from '../../home/home.ts'
import { globalsOf } from '../command.ts'
import { agentHomeOf } from '../remote.ts'

/** Ends the process although a sign-in page or a remote stream may still be waited for. */
export function exitSoon(): void {
  setTimeout(() => process.stdout.write('', () => process.exit()), 200).unref()
}

/** Runs a gate until `work` ends, and then lets the process end although its input may still be open. */
export async function runGate(
  command: Command,
  gate: Pick<Greeting, 'command' | 'server' | 'config'>,
  work: (home: Home, checkpoint: Checkpoint) => Promise<void>,
): Promise<void> {
  const config = gate.config && resolve(gate.config)
  const home = agentHomeOf(command, homeForConfig(config, globalsOf(command).home))
  const checkpoint = openCheckpoint(home, {
    ...gate,
    config,
    pid: process.pid,
    agent: 'agent',
    startedAt: Date.now(),
  })
  try {
    await work(home, checkpoint)
  } finally {
    await checkpoint.close()
    process.stdin.destroy()
    exitSoon()
  }
}
