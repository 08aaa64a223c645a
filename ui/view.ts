import { AsyncDirective, directive } from 'lit/async-directive.js'
import { keyed } from 'lit/directives/keyed.js'
import { type ErrorBody, errorBody } from '../shared/errors.ts'
import type { Event } from '../shared/messages/daemon-api.ts'
import { sleep } from '../shared/time.ts'
import { onEvent, RECONNECTED } from './live.ts'
import { redraw } from './redraw.ts'

const RELOAD_PAUSE_MS = 250

/** Something read from the daemon. After a failed reload, `value` is still the last good one. */
export interface Resource<T> {
  value?: T
  error?: ErrorBody
  reload(): void
}

/** What a view can ask for. All of it ends when the view leaves the page. */
export interface Scope {
  /** Reads now, after a reconnection, and after each event whose type matches. */
  load<T>(read: () => Promise<T>, on?: RegExp): Resource<T>
  onEvent(listener: (event: Event) => void): void
  every(ms: number, tick: () => void): void
  onClose(cleanup: () => void): void
}

function resource<T>(read: () => Promise<T>, closed: AbortSignal): Resource<T> {
  const state: Resource<T> = { reload }
  let wanted = false
  let running = false

  // However many events come, one read runs and one waits.
  async function reload(): Promise<void> {
    wanted = true
    if (running) return
    for (running = true; wanted && !closed.aborted; await sleep(RELOAD_PAUSE_MS)) {
      wanted = false
      try {
        state.value = await read()
        state.error = undefined
      } catch (error) {
        state.error = errorBody(error)
      }
      redraw()
    }
    running = false
  }

  reload()
  return state
}

function scopeOf(closed: AbortSignal): Scope {
  const onClose = (cleanup: () => void): void => closed.addEventListener('abort', cleanup)
  return {
    onClose,
    onEvent: (listener) => onClose(onEvent(listener)),
    every(ms, tick) {
      const timer = setInterval(() => {
        tick()
        redraw()
      }, ms)
      onClose(() => clearInterval(timer))
    },
    load(read, on) {
      const loaded = resource(read, closed)
      onClose(onEvent(({ type }) => (type === RECONNECTED || on?.test(type)) && loaded.reload()))
      return loaded
    },
  }
}

/**
 * A component. `setup` runs once when it enters the page and keeps its state in plain variables. The
 * function that it returns draws it, after every input, answer and event.
 */
export function view<Props extends unknown[] = []>(
  setup: (scope: Scope, ...first: Props) => (...props: Props) => unknown,
): (...props: Props) => unknown {
  class View extends AsyncDirective {
    closing = new AbortController()
    draw?: (...props: Props) => unknown

    render(props: Props): unknown {
      this.draw ??= setup(scopeOf(this.closing.signal), ...props)
      return this.draw(...props)
    }

    override disconnected(): void {
      this.closing.abort()
    }
  }
  const place = directive(View)
  // Without the key, two views that take turns in one place and draw alike would share their elements.
  return (...props) => keyed(View, place(props))
}

/** Something that the owner set going, with its progress and its failure. */
export interface Task {
  busy: boolean
  error?: ErrorBody
  /** Does nothing while an earlier run is under way, so a double click acts once. */
  run(work: () => unknown): Promise<void>
}

export function task(): Task {
  const state: Task = {
    busy: false,
    async run(work) {
      if (state.busy) return
      Object.assign(state, { busy: true, error: undefined })
      redraw()
      try {
        await work()
      } catch (error) {
        const body = errorBody(error)
        if (body.code !== 'cancelled') state.error = body
      }
      state.busy = false
      redraw()
    },
  }
  return state
}
