import type { Clock } from './clock.ts'

/** Finds the proposal that shares a mark with a new one and is open, or settled a short while ago. */
export interface Recent {
  /** `counts` can pass over an open one. */
  find(mark: string, windowMs: number, counts?: (id: string) => boolean): string | undefined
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
    find(mark, windowMs, counts = () => true) {
      const known = byMark.get(mark)
      for (const id of known?.open ?? []) if (counts(id)) return id
      return known?.last && Math.max(0, ageOf(known.last)) < windowMs ? known.last.id : undefined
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
