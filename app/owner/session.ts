import { MINUTE } from '../../shared/time.ts'
import { connectDaemon, type DaemonCalls, ensureDaemon, stopDaemon } from '../daemon/client.ts'
import type { Home } from '../home/home.ts'
import { act, type Owner } from './actions.ts'
import type { OwnerKeys } from './keys.ts'
import { unlock } from './unlock.ts'

/** An unlock for the owner alone ends ten minutes after the owner's last signature, and a sweep can wait longer. */
const KEEP_OPEN_MS = MINUTE

interface Opened {
  daemon: DaemonCalls
  close(): Promise<void>
}

/** By home. An unlock starts the daemon afresh, so work that overlaps in this process shares one. */
const openings = new Map<string, { users: number; opening: Promise<Opened> }>()

async function openForOwner(home: Home, keys: OwnerKeys, wasRunning: boolean): Promise<Opened> {
  await unlock(home, keys, { ownerOnly: true })
  const daemon = await ensureDaemon(home)
  let isGone = false
  daemon.link.closed.then(() => (isGone = true))
  return {
    daemon,
    async close() {
      // A daemon that has taken its place, as after an unlock, is not this work's to end.
      if (isGone) return
      await (wasRunning ? daemon.wallet('lock', {}) : stopDaemon(home)).finally(daemon.link.close)
    },
  }
}

/**
 * Runs the owner's work on an open wallet. A locked one is opened for the owner alone, with agents still
 * shut out, and is left as it was found: locked, or not running.
 */
export async function asOwner<T>(
  home: Home,
  keys: OwnerKeys,
  work: (owner: Owner) => Promise<T>,
): Promise<T> {
  const { signing } = keys
  const found = await connectDaemon(home)
  try {
    if (found && !(await found.wallet('state', {})).locked) return await work({ daemon: found, signing })
  } finally {
    found?.link.close()
  }

  const shared = openings.get(home.dir) ?? {
    users: 0,
    opening: openForOwner(home, keys, found !== undefined),
  }
  openings.set(home.dir, shared)
  shared.users++
  let opened: Opened | undefined
  let timer: NodeJS.Timeout | undefined
  try {
    opened = await shared.opening
    const owner = { daemon: opened.daemon, signing }
    // Where this fails the work does too, and says why.
    timer = setInterval(() => act(owner, { type: 'keep-open' }).catch(() => {}), KEEP_OPEN_MS)
    return await work(owner)
  } finally {
    clearInterval(timer)
    if (--shared.users === 0) {
      openings.delete(home.dir)
      // An error here would hide what the work has paid, and an unlock for the owner alone ends by itself.
      await opened?.close().catch(() => {})
    }
  }
}

/**
 * The wallet records a new passphrase when it is next opened, so this opens it for a moment. Where that
 * fails the passphrase is set all the same, and the next unlock records it or says what is wrong.
 */
export const recordNewPassphrase = (home: Home, keys: OwnerKeys): Promise<void> =>
  asOwner(home, keys, async () => {}).catch(() => {})
