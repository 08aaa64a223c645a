// The isolate's entry point on Bare: `bare wallet.js HOME [daemon] [owner]`.
// The daemon's pipe is file descriptor 3, and the one from the owner's client is 4.
import 'bare-encoding/global'
import hrtime from 'bare-hrtime'
import Pipe from 'bare-pipe'
import { messageOf } from '../shared/errors.ts'
import { machineNow, steadyTimers } from '../shared/machine-clock.ts'
import { type Handler, type Link, openLink } from '../shared/messages/link.ts'
import { createClock } from '../wallet/core/clock.ts'
import { serveUnlockable } from '../wallet/isolate/device-unlock.ts'
import { returnMemoryWhenIdle } from '../wallet/isolate/memory.ts'
import { serveOwner } from '../wallet/isolate/openings.ts'
import type { Surroundings } from '../wallet/isolate/surroundings.ts'

const [home = '', ...pipes] = Bare.argv.slice(2)
let daemon: Link | undefined

const elapsed = (): number => Number(hrtime.bigint() / 1000n) / 1000
steadyTimers(elapsed)

const busy = returnMemoryWhenIdle()

const surroundings: Surroundings = {
  home,
  clock: createClock({
    now: machineNow,
    elapsed,
    after(ms, job) {
      const timer = setTimeout(job, ms)
      return () => clearTimeout(timer)
    },
  }),
  announce: (entry) => daemon?.notify('entry', entry),
  ending: () => daemon?.notify('ending'),
  log: (message) => console.error(message),
  exit(error) {
    if (error) console.error(`The wallet locks itself: ${messageOf(error)}`)
    Bare.exit(error ? 1 : 0)
  },
}

// Bare would abort, and a core dump holds the keys.
Bare.on('uncaughtException', surroundings.exit).on('unhandledRejection', surroundings.exit)

function serveDaemon(handle: Handler): void {
  if (daemon || !pipes.includes('daemon')) return
  daemon = openLink(new Pipe(3), (method, params) => {
    busy()
    return handle(method, params)
  })
  daemon.closed.then(() => surroundings.exit())
}

if (pipes.includes('owner')) {
  // The daemon is not heard until the owner has spoken. With no unlock, there is nothing left to do.
  openLink(new Pipe(4), serveOwner(surroundings, serveDaemon)).closed.then(
    () => daemon ?? surroundings.exit(),
  )
} else {
  serveDaemon(serveUnlockable(surroundings))
}
