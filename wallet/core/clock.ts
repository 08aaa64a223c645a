import { MINUTE } from '../../shared/time.ts'

/** Twice the longest pause between two looks at an idle chain. */
export const OUTAGE_MS = 2 * MINUTE

/** What the process knows of time. */
export interface Time {
  /** The machine's time, which the agent may be able to set. */
  now(): number
  /** Milliseconds that only go forward. */
  elapsed(): number
  /** Runs a job after a delay on the steady clock. The returned function calls it off. */
  after(ms: number, job: () => void): () => void
}

export interface Clock extends Time {
  /** The time by which budgets age: the machine's, as far as a block bears it out. */
  proven(): number
  /** The later of the machine's time and the latest block's, so that a clock that is set back does not lower it. */
  latest(): number
  /** The time of the block that was read last, on any chain, and the latest time of any. Both start at 0. */
  lastBlock(): number
  latestBlock(): number
  /** The time of the leading chain among those that answer. One wrong block does not stay in it. */
  leadingBlock(): number
  /** How long ago a block was last read, on the steady clock. It is infinite until the first. */
  sinceBlock(): number
  /** The least that the time can be: of every block, its time plus what the steady clock has run since it was read. */
  reckoned(): number
  sawBlock(timestampMs: number): void
  /** Tells a listener of each block that is read, in the same tick. */
  onBlock(listener: (timestampMs: number) => void): void
}

export function createClock(time: Time): Clock {
  let lastBlock = 0
  let latestBlock = 0
  let leading = { time: 0, seenAt: 0 }
  let sawBlockAt = Number.NEGATIVE_INFINITY
  let startedAt = Number.NEGATIVE_INFINITY
  const listeners: ((timestampMs: number) => void)[] = []
  return {
    ...time,
    proven: () => Math.min(time.now(), latestBlock),
    latest: () => Math.max(time.now(), latestBlock),
    lastBlock: () => lastBlock,
    latestBlock: () => latestBlock,
    leadingBlock: () => leading.time,
    sinceBlock: () => time.elapsed() - sawBlockAt,
    reckoned: () => startedAt + time.elapsed(),
    onBlock: (listener) => void listeners.push(listener),
    sawBlock(timestampMs) {
      lastBlock = timestampMs
      sawBlockAt = time.elapsed()
      startedAt = Math.max(startedAt, timestampMs - sawBlockAt)
      latestBlock = Math.max(latestBlock, timestampMs)
      if (timestampMs >= leading.time || sawBlockAt - leading.seenAt > OUTAGE_MS)
        leading = { time: timestampMs, seenAt: sawBlockAt }
      for (const listener of listeners) listener(timestampMs)
    },
  }
}
