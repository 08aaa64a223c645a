/** However many reasons there are to look again, passes are at least this far apart. */
const PAUSE_MS = 200

export interface Loop {
  wake(): void
  close(): void
}

/** Runs one pass at a time: when woken, and after the milliseconds that the last one returned. A pass never throws. */
export function openLoop(pass: () => Promise<number | undefined>): Loop {
  let timer: NodeJS.Timeout | undefined
  let state: 'resting' | 'due' | 'running' | 'wanted' | 'closed' = 'resting'

  function schedule(next: 'resting' | 'due', ms?: number): void {
    state = next
    clearTimeout(timer)
    if (ms !== undefined) timer = setTimeout(run, Math.max(ms, PAUSE_MS))
  }

  function finished(ms?: number): void {
    if (state === 'wanted') schedule('due', 0)
    else if (state !== 'closed') schedule('resting', ms)
  }

  function run(): void {
    state = 'running'
    pass().then(finished)
  }

  return {
    wake() {
      if (state === 'running') state = 'wanted'
      else if (state === 'resting') schedule('due', 0)
    },
    close() {
      state = 'closed'
      clearTimeout(timer)
    },
  }
}
