import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import type { Network } from '../../shared/config/network.ts'
import { FREEZE_FILE, PUBLISHED_FILE } from '../../shared/config/sealed.ts'
import { hasCode } from '../../shared/errors.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { VAULT_FILE } from '../../shared/store/vault-file.ts'

// sun_path holds 104 bytes on macOS and 108 on Linux.
const MAX_SOCKET_PATH_BYTES = 100

/** The folder that holds one wallet and one daemon, and the paths in it. */
export interface Home {
  dir: string
  config: string
  policy: string
  sealed: string
  vault: string
  frozen: string
  token: string
  log: string
  lock: string
  socket: string
  /** The address of a daemon elsewhere, which an agent uses with `token` in place of this home's own. */
  remote?: string
}

function platformFolder(): string {
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Application Support')
  if (process.platform === 'win32') return process.env.APPDATA || join(homedir(), 'AppData', 'Roaming')
  return process.env.XDG_CONFIG_HOME || join(homedir(), '.config')
}

function socketOf(dir: string): string {
  const inside = join(dir, 'daemon.sock')
  const windows = process.platform === 'win32'
  if (!windows && Buffer.byteLength(inside) <= MAX_SOCKET_PATH_BYTES) return inside
  // Not the temporary folder of the environment, which differs between a shell and a desktop client.
  return `${windows ? '\\\\.\\pipe\\' : '/tmp/'}purser-${digestOf(dir).slice(0, 24)}.sock`
}

export const usualFolder = (network: Network): string =>
  join(platformFolder(), network === 'testnet' ? 'purser-testnet' : 'purser')

export function findHome(given?: string): Home {
  const dir = resolve(given || process.env.PURSER_HOME || usualFolder('mainnet'))
  return {
    dir,
    config: join(dir, 'config.json'),
    policy: join(dir, 'policy.yaml'),
    sealed: join(dir, PUBLISHED_FILE),
    vault: join(dir, VAULT_FILE),
    frozen: join(dir, FREEZE_FILE),
    token: join(dir, 'token'),
    log: join(dir, 'daemon.log'),
    lock: join(dir, 'daemon.lock'),
    socket: socketOf(dir),
  }
}

/** A file's content, or undefined where there is no such file. */
export function readBytes(path: string): Buffer | undefined {
  try {
    return readFileSync(path)
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined
    throw error
  }
}

/** The same as text, without a byte order mark. */
export function readText(path: string): string | undefined {
  const bytes = readBytes(path)
  return bytes && new TextDecoder().decode(bytes)
}
