import { spawn } from 'node:child_process'
import { type Bootstrap, refuseOutsideDht } from '../../shared/config/swarm.ts'
import { messageOf, PurserError } from '../../shared/errors.ts'
import { type Link, unknownMethod } from '../../shared/messages/link.ts'
import { bareBinary, built } from '../home/install.ts'
import type { Feature, Host } from './feature.ts'
import { TWO_WAY } from './isolate.ts'
import { superviseWorker, type WorkerProcess } from './worker-process.ts'

/** The daemon's half of one of the swarm worker's parts. */
export interface SwarmUser {
  /** Begins the part's methods in both directions, such as "market/". */
  prefix: string
  wanted(): boolean
  /** Called for each new worker process while the part is wanted. */
  start(request: Link['request']): Promise<unknown>
  /** Takes the part's requests and notifications. */
  handle?(method: string, params: unknown): unknown
}

export interface Swarm extends Feature {
  attach(user: SwarmUser): void
  /** Asks each user again whether it is wanted. A change of config.json does so by itself. */
  refresh(): void
  /** Calls a part once it has started. A call that a crash cuts off is not repeated. */
  request: Link['request']
  pid(): number | null
}

const off = (): PurserError =>
  new PurserError(
    'swarm_off',
    'The peer-to-peer network is off.',
    'The owner turns it on with "swarm": { "enabled": true } in config.json.',
  )

/** Runs the swarm worker while one of its parts is wanted, and starts it afresh when that set changes. */
export function openSwarm(host: Host): Swarm {
  const users: SwarmUser[] = []
  const started = new Map<SwarmUser, Promise<unknown>>()
  let worker: WorkerProcess | undefined
  let arrangement = ''
  let problem: unknown
  let closed = false
  let settled = Promise.resolve()

  const userOf = (method: string): SwarmUser | undefined =>
    users.find(({ prefix }) => method.startsWith(prefix))

  function launch(wanted: SwarmUser[], bootstrap: Bootstrap): WorkerProcess {
    const args = [
      built('workers', 'swarm.js'),
      host.home.dir,
      ...(bootstrap ? [JSON.stringify(bootstrap)] : []),
    ]
    return superviseWorker({
      spawn: () =>
        spawn(bareBinary(), args, { stdio: ['ignore', 'ignore', 'pipe', TWO_WAY], windowsHide: true }),
      log: host.log,
      handle(method, params) {
        const user = userOf(method)
        if (!user?.handle) throw unknownMethod(method)
        return user.handle(method, params)
      },
      onStart(link) {
        for (const user of wanted) {
          const starting = user.start(link.request)
          starting.catch((error) => host.log(`The swarm worker's ${user.prefix} failed: ${messageOf(error)}`))
          started.set(user, starting)
        }
      },
      onCrash: (cause) => host.log(`The swarm worker ended with ${cause}, and starts again.`),
    })
  }

  async function arrange(): Promise<void> {
    const wanted = closed ? [] : users.filter((user) => user.wanted())
    const { bootstrap } = host.config().swarm
    const next = JSON.stringify([wanted.map(({ prefix }) => prefix), bootstrap])
    if (next === arrangement) return
    await worker?.stop('close')
    worker = undefined
    problem = undefined
    arrangement = ''
    started.clear()
    if (wanted.length > 0) {
      refuseOutsideDht((await host.wallet('state', {})).sandbox, bootstrap)
      worker = launch(wanted, bootstrap)
    }
    arrangement = next
  }

  function refresh(): void {
    settled = settled.then(arrange).catch((error) => {
      problem = error
      host.log(`The swarm worker does not start: ${messageOf(error)}`)
    })
  }

  host.events.subscribe(({ type }) => type === 'config.changed' && refresh())

  return {
    refresh,
    attach(user) {
      users.push(user)
      refresh()
    },
    async request(method, params) {
      await settled
      const running = await worker?.current()
      const user = userOf(method)
      const starting = user && started.get(user)
      if (!running || !starting) throw problem ?? off()
      await starting
      return running.link.request(method, params)
    },
    pid: () => worker?.pid() ?? null,
    close() {
      closed = true
      refresh()
      return settled
    },
  }
}
