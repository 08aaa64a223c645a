import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { renameSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { caller } from '../../shared/messages/api.ts'
import { openLink } from '../../shared/messages/link.ts'
import { walletApi } from '../../shared/messages/wallet-api.ts'
import { bare } from './bare.js'

const ENTRY = fileURLToPath(new URL('shifted-isolate.js', import.meta.url))

export function setClockOffset(home, ms) {
  const file = join(home.dir, 'clock-offset')
  writeFileSync(`${file}.new`, String(ms))
  renameSync(`${file}.new`, file)
}

/** The real isolate, unlocked, with the test in the daemon's place and its clock under `setClockOffset`. */
export async function startIsolate({ home, keys }, unlocking = {}) {
  const child = spawn(bare, [ENTRY, home.dir, 'daemon', 'owner'], {
    stdio: ['ignore', 'ignore', 'inherit', 'pipe', 'pipe'],
  })
  const ended = once(child, 'exit')
  const unlocked = await openLink(child.stdio[4]).request('unlock', {
    vaultKey: keys.credentials.vaultKey,
    ...unlocking,
  })
  const link = openLink(child.stdio[3])
  const wallet = caller(walletApi, link.request)
  return {
    unlocked,
    link,
    wallet,
    owner: { daemon: { wallet }, signing: keys.signing },
    kill() {
      child.kill('SIGKILL')
      return ended
    },
  }
}
