// What the owner has begun and not finished. The browser asks before the page is left with any of it.
import * as v from 'valibot'

const unfinished = new Set<unknown>(Object.keys(sessionStorage))

addEventListener('beforeunload', (event) => unfinished.size > 0 && event.preventDefault())

/** Counts `work` as unfinished until it ends. */
export function untilFinished<T>(work: Promise<T>): Promise<T> {
  unfinished.add(work)
  return work.finally(() => unfinished.delete(work))
}

export interface Kept<T> {
  /** What was kept when the page loaded. */
  restored?: T
  /** Undefined forgets it. */
  keep(value: T | undefined): void
}

/**
 * A value that outlasts a reload of this tab. The browser may copy it to disk, so it is never a secret.
 * A running tab does not read that copy, so an agent cannot plant one.
 */
export function kept<S extends v.GenericSchema>(name: string, schema: S): Kept<v.InferOutput<S>> {
  const stored = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), sessionStorage.getItem(name))
  return {
    restored: stored.success ? stored.output : undefined,
    keep(value) {
      sessionStorage.removeItem(name)
      if (value === undefined) return void unfinished.delete(name)
      unfinished.add(name)
      try {
        sessionStorage.setItem(name, JSON.stringify(value))
      } catch {
        // It is over the browser's quota of some megabytes. The question before leaving still guards it.
      }
    },
  }
}
