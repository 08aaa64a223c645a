import type { Clock } from './clock.ts'

/** Finds the proposals that share a mark with a new one and are open, or settled a short while ago. */
export interface Recent {
  /** The open ones, then the last one that was settled within the window. */
  find(mark: string, windowMs: number): string[]
  /** `settledAt` is by the machine's clock and `since` by proven time. Both are absent while it is open. */
  set(id: string, marks: string[], settledAt?: number, since?: number): void
  forget(id: string): void
}

interface Settled {
  id: string
  at: number
  since: number
  /** On the steady clock, which starts anew with the process. */
  knownAt: number
}

export function createRecent(clock: Clock): Recent {
  const byMark = new Map<string, { open: Set<string>; last?: Settled }>()
  const marksOf = new Map<string, string[]>()

  /** The machine's clock counts only as far as blocks or the steady clock bear it out. */
  const ageOf = ({ at, since, knownAt }: Settled): number =>
    Math.min(clock.now() - at, Math.max(clock.proven() - since, clock.elapsed() - knownAt))

  function forget(id: string): void {
    for (const mark of marksOf.get(id) ?? []) {
      const known = byMark.get(mark)
      if (!known) continue
      known.open.delete(id)
      if (known.last?.id === id) known.last = undefined
      if (known.open.size === 0 && !known.last) byMark.delete(mark)
    }
    marksOf.delete(id)
  }

  return {
    forget,
    find(mark, windowMs) {
      const { open = [], last } = byMark.get(mark) ?? {}
      return last && Math.max(0, ageOf(last)) < windowMs ? [...open, last.id] : [...open]
    },
    set(id, marks, settledAt, since = 0) {
      forget(id)
      marksOf.set(id, marks)
      for (const mark of marks) {
        const known = byMark.get(mark) ?? { open: new Set() }
        byMark.set(mark, known)
        if (settledAt === undefined) known.open.add(id)
        else if (settledAt >= (known.last?.at ?? 0))
          known.last = { id, at: settledAt, since, knownAt: clock.elapsed() }
      }
    },
  }
}
