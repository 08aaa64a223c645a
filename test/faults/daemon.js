import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync } from 'node:fs'
import { clientOn } from '../../app/daemon/client.ts'
import { TWO_WAY } from '../../app/daemon/isolate.ts'
import { awaitSocket } from '../../app/daemon/launch.ts'
import { connectSocket } from '../../app/daemon/socket.ts'
import { openLink } from '../../shared/messages/link.ts'

/** A negative id names a process group. The process may have ended by itself. */
export function killNow(pid) {
  try {
    process.kill(pid, 'SIGKILL')
  } catch (error) {
    if (error.code !== 'ESRCH') throw error
  }
}

/**
 * Starts the copy's daemon as `purser unlock` does, with keys that were derived once. It leads a process
 * group, so `end` reaches its workers too, also before `ready`.
 */
export function launch({ build, home, keys }) {
  const log = openSync(home.log, 'a')
  const child = spawn(process.execPath, [build.daemon, home.dir, '--owner-pipe'], {
    detached: true,
    stdio: ['ignore', 'ignore', log, TWO_WAY],
  })
  closeSync(log)
  const ended = once(child, 'exit')
  const link = openLink(child.stdio[3])

  async function unlock() {
    const unlocked = await link.request('unlock', { vaultKey: keys.credentials.vaultKey }).finally(link.close)
    const daemon = clientOn(await awaitSocket(home, child, () => connectSocket(home)))
    const { pids } = await daemon.call('purser/status', {})
    return { daemon, signing: keys.signing, unlocked, pids }
  }

  return {
    ready: unlock(),
    end() {
      killNow(-child.pid)
      return ended
    },
  }
}
