export interface Clock {
  /** The machine's time, which the agent may be able to set. */
  now(): number
  /** Milliseconds that only go forward. */
  elapsed(): number
  /** The time by which budgets age: the machine's, as far as a block bears it out. */
  proven(): number
  sawBlock(timestampMs: number): void
}

export function createClock(now: () => number, elapsed: () => number): Clock {
  let latestBlock = 0
  return {
    now,
    elapsed,
    proven: () => Math.min(now(), latestBlock),
    sawBlock(timestampMs) {
      latestBlock = Math.max(latestBlock, timestampMs)
    },
  }
}
