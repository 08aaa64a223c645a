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
 * group, so `end` reaches its workers too, also before it is unlocked. An early one waits for `unlock`.
 */
function spawnDaemon({ build, home, keys }, isEarly) {
  const log = openSync(home.log, 'a')
  const child = spawn(
    process.execPath,
    [build.daemon, home.dir, '--owner-pipe', ...(isEarly ? ['--early'] : [])],
    {
      detached: true,
      stdio: ['pipe', 'pipe', log, TWO_WAY],
    },
  )
  closeSync(log)
  const ended = once(child, 'exit')
  const link = openLink(child.stdio[3])

  async function unlock() {
    if (isEarly) {
      child.stdin.on('error', () => {}).end('\n')
      await Promise.race([once(child.stdout, 'data'), ended])
    }
    const unlocked = await link.request('unlock', { vaultKey: keys.credentials.vaultKey }).finally(link.close)
    const daemon = clientOn(await awaitSocket(home, child, () => connectSocket(home)))
    const { pids } = await daemon.call('purser/status', {})
    return { daemon, signing: keys.signing, unlocked, pids }
  }

  return {
    unlock,
    end() {
      killNow(-child.pid)
      return ended
    },
  }
}

export function launch(world) {
  const { unlock, end } = spawnDaemon(world, false)
  return { ready: unlock(), end }
}

/** As `launch`, with so many daemons started ahead of their turn. */
export function launchingAhead(world, count) {
  const waiting = []
  world.t.teardown(() => Promise.all(waiting.splice(0).map(({ end }) => end())), { order: -1 })
  return () => {
    while (waiting.length <= count) waiting.push(spawnDaemon(world, count > 0))
    const { unlock, end } = waiting.shift()
    return { ready: unlock(), end }
  }
}
