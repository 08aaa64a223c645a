import { setImmediate as nextTurn } from 'node:timers/promises'

/** Microseconds on the machine's monotonic clock, which all of its processes share. */
export const stamp = (): number => Number(process.hrtime.bigint() / 1000n)

const SLICE_MS = 1
/** Ordinary results are indexed within this time, so nothing overtakes them. */
const PATIENCE_MS = 5

/** Returns what long work calls between its steps. Once a slice is used, that gives a promise of the next turn. */
export function timeSlices(): () => Promise<void> | undefined {
  let until = performance.now() + SLICE_MS
  const renew = (): void => {
    until = performance.now() + SLICE_MS
  }
  return () => (performance.now() < until ? undefined : nextTurn().then(renew))
}

export interface Report {
  sentAt?: number
  /** What the agent was given, if this report is of a result. */
  content?: unknown
  /** Whether it can do without the results that are ahead of it. `mention` tells whether any of them has a value. */
  mayOvertake?(mention: (value: string) => boolean): boolean
}

interface Job extends Report {
  sentAt: number
  json?: string
  run(): Promise<void>
}

export interface Inbox {
  /** `work` runs once all that was sent before it is done, unless it may overtake. */
  inTurn<T>(report: Report, work: () => T | Promise<T>): Promise<T>
  /** For content that waits to be given to the agent. Behind a backlog it returns at once, having taken its place. */
  index(content: unknown, work: () => Promise<unknown>): Promise<unknown>
}

function mentions(job: Job, value: string): boolean {
  job.json ??= (JSON.stringify(job.content) ?? '').toLowerCase()
  return job.json.includes(value.toLowerCase())
}

/**
 * Runs the gates' reports in the order in which they were sent, whichever socket the daemon reads first.
 * A gate writes a result to its socket before the agent sees it. So once the event loop has polled the sockets
 * after a call was sent, every result that could have shaped that call is here.
 */
export function createInbox(onFailure: (error: unknown) => void): Inbox {
  let arrived: Job[] = []
  /** In order. The first is running. */
  const queue: Job[] = []
  let patience: NodeJS.Timeout | undefined

  async function work(): Promise<void> {
    const pause = timeSlices()
    for (let job = queue[0]; job; job = queue[0]) {
      await job.run()
      queue.shift()
      if (queue.length > 0) await pause()
    }
  }

  function overtake(): void {
    patience = undefined
    for (let at = 1; at < queue.length; at++) {
      const job = queue[at]
      if (!job?.mayOvertake) continue
      const mention = (value: string): boolean => queue.slice(0, at).some((ahead) => mentions(ahead, value))
      try {
        if (job.mayOvertake(mention)) queue.splice(at--, 1)[0]?.run()
      } catch (error) {
        onFailure(error)
      }
      job.mayOvertake = undefined
    }
  }

  function admit(polledAfter: number): void {
    const due = arrived.filter(({ sentAt }) => sentAt <= polledAfter).sort((a, b) => a.sentAt - b.sentAt)
    arrived = arrived.filter(({ sentAt }) => sentAt > polledAfter)
    if (arrived.length > 0) setImmediate(admit, stamp())
    const wasIdle = queue.length === 0
    for (const job of due) queue.push(job)
    if (queue.length > 1 && !patience) patience = setTimeout(overtake, PATIENCE_MS)
    if (wasIdle && due.length > 0) work()
  }

  const inTurn: Inbox['inTurn'] = ({ sentAt = Number.POSITIVE_INFINITY, content, mayOvertake }, task) =>
    new Promise((resolve, reject) => {
      async function run(): Promise<void> {
        try {
          resolve(await task())
        } catch (error) {
          reject(error)
        }
      }
      if (arrived.length === 0) setImmediate(admit, 0)
      arrived.push({ sentAt: Math.min(sentAt, stamp()), content, mayOvertake, run })
    })

  return {
    inTurn,
    async index(content, task) {
      const indexed = inTurn({ content }, task)
      return queue.length > 0 ? void indexed.catch(onFailure) : indexed
    },
  }
}
