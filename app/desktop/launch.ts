import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { hasCode, PurserError } from '../../shared/errors.ts'
import { type Home, readText } from '../home/home.ts'
import { built } from '../home/install.ts'

/** Electron's own entry point would download a binary that is missing, so its record of one is read instead. */
export function findElectron(from: string | URL = import.meta.url): string | undefined {
  try {
    const folder = dirname(createRequire(from).resolve('electron/package.json'))
    const name = readText(join(folder, 'path.txt'))?.trim()
    const binary = name && join(folder, 'dist', name)
    return binary && existsSync(binary) ? binary : undefined
  } catch (error) {
    if (hasCode(error, 'MODULE_NOT_FOUND')) return undefined
    throw error
  }
}

/** Runs the shell until the owner quits it. Returns false where Electron is not installed. */
export async function openDesktop(home: Home, electron = findElectron()): Promise<boolean> {
  if (!electron) return false
  // An editor's terminal may have set this, and it would turn Electron into Node.
  const { ELECTRON_RUN_AS_NODE: _, ...inherited } = process.env
  const shell = spawn(electron, [built('desktop.js')], {
    env: { ...inherited, PURSER_HOME: home.dir },
    stdio: ['ignore', 'ignore', 'inherit'],
  })
  const [code, signal] = await once(shell, 'exit')
  if (code === 0) return true
  const message = `Electron ended with ${signal ?? `code ${code}`}.`
  throw new PurserError('desktop_failed', message, '`purser ui` serves the same app to a browser.')
}
