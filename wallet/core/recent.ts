import type { Clock } from './clock.ts'

/** Finds the proposals that share a mark with a new one and are open, or settled a short while ago. */
export interface Recent {
  /** The open ones, then those settled within the window: the paid before the failed, and the latest first. */
  find(mark: string, windowMs: number): string[]
  /** Undefined for one that is open, or forgotten. */
  wasPaid(id: string): boolean | undefined
  set(id: string, marks: string[], ending?: Ending): void
  forget(id: string): void
}

/** `at` is by the machine's clock, and `since` by the later of that and its block's. */
interface Ending {
  at: number
  since: number
  isPaid: boolean
}

interface Settled extends Ending {
  id: string
  /** On the steady clock, which starts anew with the process. */
  knownAt: number
}

export function createRecent(clock: Clock): Recent {
  // Each mark's settled proposals are in the order of `since`, which a wrong block can put out of step with their age.
  const byMark = new Map<string, { open: Set<string>; settled: Settled[] }>()
  const byId = new Map<string, { marks: string[]; ending?: Ending }>()

  /** The machine's clock counts only as far as blocks or the steady clock bear it out. */
  function youngerThan(windowMs: number): (settled: Settled) => boolean {
    const [now, proven, elapsed] = [clock.now(), clock.proven(), clock.elapsed()]
    return ({ at, since, knownAt }) =>
      Math.max(0, Math.min(now - at, Math.max(proven - since, elapsed - knownAt))) < windowMs
  }

  function forget(id: string): void {
    const { marks = [], ending } = byId.get(id) ?? {}
    for (const mark of marks) {
      const known = byMark.get(mark)
      if (!known) continue
      known.open.delete(id)
      const at = ending ? known.settled.findIndex((each) => each.id === id) : -1
      if (at >= 0) known.settled.splice(at, 1)
      if (known.open.size === 0 && known.settled.length === 0) byMark.delete(mark)
    }
    byId.delete(id)
  }

  return {
    forget,
    wasPaid: (id) => byId.get(id)?.ending?.isPaid,
    find(mark, windowMs) {
      const { open = [], settled = [] } = byMark.get(mark) ?? {}
      const fresh = settled.filter(youngerThan(windowMs)).reverse()
      return [...open, ...fresh.sort((a, b) => Number(b.isPaid) - Number(a.isPaid)).map(({ id }) => id)]
    },
    set(id, marks, ending) {
      forget(id)
      byId.set(id, { marks, ending })
      for (const mark of marks) {
        const known = byMark.get(mark) ?? { open: new Set<string>(), settled: [] as Settled[] }
        byMark.set(mark, known)
        if (!ending) known.open.add(id)
        else {
          const place = known.settled.findLastIndex(({ since }) => since <= ending.since) + 1
          known.settled.splice(place, 0, { ...ending, id, knownAt: clock.elapsed() })
        }
      }
    },
  }
}
