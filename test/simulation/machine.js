// A machine in memory: virtual time, and a disk that loses at a crash whatever was not synced.
import { setImmediate } from 'node:timers/promises'
import * as v from 'valibot'

/** The true time, with timers. `run` moves it on, and lets all that each timer starts come to rest. */
export function createTimeline(start) {
  let now = start
  let timers = []
  return {
    now: () => now,
    after(ms, job) {
      const timer = { at: now + ms, job }
      timers.splice(timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer)
      return () => {
        timer.job = undefined
      }
    },
    async run(ms) {
      const end = now + ms
      await setImmediate()
      while (timers[0]?.at <= end) {
        const { at, job } = timers.shift()
        now = at
        if (!job) continue
        job()
        await setImmediate()
      }
      now = end
    },
    /** Nothing of the process outlives it. */
    crash() {
      timers = []
    },
  }
}

/** A `Store` over `disk`, a Map of JSON. Like the real one, it writes each tick's changes at once, a moment later. */
export function openStore(disk, timeline, dice) {
  let staged = new Map()
  const unsynced = []
  let latest = Promise.resolve()

  const jobs = new Set()

  async function sync() {
    while (jobs.size > 0) await Promise.allSettled(jobs)
    const changes = staged
    staged = new Map()
    unsynced.push(changes)
    return new Promise((resolve) =>
      timeline.after(dice.between(1, 8), () => {
        for (const [key, json] of unsynced.shift())
          json === undefined ? disk.delete(key) : disk.set(key, json)
        resolve()
      }),
    )
  }

  return {
    async get(key, schema) {
      const json = ([staged, ...unsynced].find((changes) => changes.has(key)) ?? disk).get(key)
      return json === undefined ? undefined : v.parse(schema, JSON.parse(json))
    },
    async scan({ prefix, reverse, limit }, schema) {
      const keys = [...disk.keys()].filter((key) => key.startsWith(prefix)).sort()
      return (reverse ? keys.reverse() : keys)
        .slice(0, limit)
        .map((key) => [key.slice(prefix.length), v.parse(schema, JSON.parse(disk.get(key)))])
    },
    put(key, value) {
      if (staged.size === 0) latest = latest.then(sync)
      staged.set(key, JSON.stringify(value))
    },
    together(job) {
      const done = job().finally(() => jobs.delete(done))
      jobs.add(done)
      return done
    },
    commit: () => latest,
  }
}
