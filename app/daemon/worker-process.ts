import type { ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import type { Duplex } from 'node:stream'
import {
  type Handler,
  type Link,
  openLink,
  type Duplex as Stream,
  splitLines,
} from '../../shared/messages/link.ts'
import { sleep, within } from '../../shared/time.ts'
import { pipeOf } from './isolate.ts'

const STOP_PATIENCE_MS = 4000
const MAX_LINE_BYTES = 64 * 1024
/** A crash after this long is not one of a series. */
const STEADY_MS = 60_000

interface Running {
  link: Link
  /** Resolves once this process has ended, and `current` gives the next. */
  replaced: Promise<unknown>
  /** Whether it has sent the notification "ending". */
  isEnding(): boolean
}

export interface WorkerProcess {
  current(): Promise<Running>
  pid(): number | null
  stopping(): boolean
  /** Calls the method that lets the worker finish, and then ends it. */
  stop(farewell: string): Promise<void>
}

interface Options {
  /** Starts a process with the daemon's pipe at file descriptor 3. */
  spawn(first: boolean): ChildProcess
  handle: Handler
  onStart?(link: Link): void
  onCrash(cause: string): void
  /** Takes each line of its stderr, where that is a pipe. */
  log?(line: string): void
}

/** The messages of one turn of the event loop share a write, which is most of what a message costs. */
function batching(pipe: Duplex): Stream {
  return {
    on: (event, listener) => pipe.on(event, listener),
    destroy: () => pipe.destroy(),
    write(data) {
      if (!pipe.writableCorked) {
        pipe.cork()
        setImmediate(() => pipe.uncork())
      }
      pipe.write(data)
    },
  }
}

/** Keeps a Bare worker running, and waits longer after each crash in a series. */
export function superviseWorker({ spawn, handle, onStart, onCrash, log }: Options): WorkerProcess {
  let stopping = false
  let crashes = 0
  let child = spawn(true)
  let current = Promise.resolve(attach())

  function attach(): Running {
    const startedAt = performance.now()
    let ending = false
    const link = openLink(batching(pipeOf(child, 3)), (method, params, id) => {
      if (method !== 'ending') return handle(method, params, id)
      ending = true
      return undefined
    })
    if (log)
      child.stderr?.on(
        'data',
        splitLines(log, () => log('A worker wrote a line that is too long.'), MAX_LINE_BYTES),
      )
    const replaced = once(child, 'exit').then(([code, signal]) => {
      if (stopping) return
      if (code === 0 || performance.now() - startedAt > STEADY_MS) crashes = 0
      if (code !== 0) {
        crashes += 1
        onCrash(signal ?? `code ${code}`)
      }
      current = restart()
    })
    onStart?.(link)
    return { link, replaced, isEnding: () => ending }
  }

  async function restart(): Promise<Running> {
    if (crashes > 1) await sleep(Math.min(5000, 100 * 2 ** crashes))
    child = spawn(false)
    return attach()
  }

  return {
    current: () => current,
    pid: () => (child.exitCode === null && child.signalCode === null ? (child.pid ?? null) : null),
    stopping: () => stopping,
    async stop(farewell) {
      stopping = true
      const { link, replaced } = await current
      await within(STOP_PATIENCE_MS, Promise.allSettled([link.request(farewell, {})]))
      child.kill('SIGKILL')
      await replaced
    },
  }
}
