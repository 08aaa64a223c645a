// Answers that have ended and that their agent has not read to the end, or may want to read again.
import { join } from 'node:path'
import QuickLRU from 'quick-lru'
import * as v from 'valibot'
import { messageOf } from '../../../shared/errors.ts'
import { DAY, MINUTE } from '../../../shared/time.ts'
import type { Host } from '../../daemon/feature.ts'
import { lazy } from '../../daemon/lazy.ts'
import { type KeptAnswers, LIMITS, openKeptAnswers } from './kept.ts'
import { type Outcome, OutcomeHead } from './outcome.ts'

/** For this long after the first page, a repeat of the call gets the same answer. Later it wants a new one. */
const REPEAT_MS = 10 * MINUTE
const CACHED_ANSWERS = 2
/** In a key, it takes the place of the call once a repeat no longer gets the answer. */
const READ = 'read'

const Head = v.object({ ...OutcomeHead.entries, agent: v.string() })
export type Bought = Outcome & { agent: string }

type Files = KeptAnswers<v.InferOutput<typeof Head>>

interface Entry {
  /** The digest of the agent and its request, or READ. */
  call: string
  shownAt?: number
  /** Its key on disk. */
  key?: string
  /** Held here while the disk does not have it. */
  unsaved?: Bought
}

export interface BoughtAnswers {
  /** The answers that a repeat of this call is owed. */
  unread(call: string): string[]
  /** Keeps it in memory, which cannot fail. */
  keep(id: string, call: string, answer: Bought): void
  /** Moves it to the disk. Returns false where the disk did not take it. */
  save(id: string): Promise<boolean>
  find(id: string): Promise<Bought | undefined>
  /** Notes how much the agent now has: a part, the last part, or all of it in one result. */
  shown(id: string, part: 'some' | 'last' | 'whole'): void
}

export async function openBoughtAnswers(host: Host): Promise<BoughtAnswers> {
  const log = (error: unknown): void => host.log(`Bought x402 answers: ${messageOf(error)}`)
  const store = lazy(join(host.home.dir, 'x402-bought'), async (folder) =>
    openKeptAnswers(folder, Head, log, { ...LIMITS, safeMs: 0 }),
  )
  const entries = new Map<string, Entry>()
  const cache = new QuickLRU<string, Promise<Bought | undefined>>({ maxSize: CACHED_ANSWERS })
  const isStale = ({ shownAt = Date.now() }: Entry): boolean => Date.now() - shownAt > REPEAT_MS

  let queue: Promise<unknown> = Promise.resolve()
  /** One at a time, so that no file is read while it is moved. A failure is logged, and gives nothing. */
  function inTurn<T>(work: (files: Files) => Promise<T>): Promise<T | undefined> {
    const done = queue
      .then(store.open)
      .then(work)
      .catch((error) => void log(error))
    queue = done
    return done
  }

  async function save(files: Files, id: string, entry: Entry): Promise<void> {
    const answer = entry.unsaved
    if (!answer) return
    await files.makeRoom()
    const key = `${entry.call}.${id}`
    await files.keep(key, answer, Date.now() + DAY)
    Object.assign(entry, { key, unsaved: undefined })
    if (entries.has(id)) cache.set(id, Promise.resolve(answer))
    else await files.drop(key)
    // What the store has given up for its age or for room.
    const kept = new Set(files.keys())
    for (const [other, { key }] of entries) if (key && !kept.has(key)) entries.delete(other)
  }

  /** Calls that come together share one reading, so that none finds the answer gone and buys again. */
  function load(id: string, entry: Entry): Promise<Bought | undefined> {
    const loading = cache.get(id) ?? inTurn((files) => files.find(entry.key ?? ''))
    cache.set(id, loading)
    loading.then((answer) => answer ?? entries.delete(id))
    return loading
  }

  function markRead(entry: Entry, id: string): void {
    entry.call = READ
    inTurn(async (files) => {
      if (!entry.key) return
      const key = `${READ}.${id}`
      await files.move(entry.key, key)
      entry.key = key
      files.markSpare(key, true)
    })
  }

  for (const key of (await store.ifUsed()?.catch(log))?.keys() ?? []) {
    const [call = '', id = ''] = key.split('.')
    entries.set(id, { call, key })
  }

  return {
    unread(call) {
      const ids: string[] = []
      for (const [id, entry] of entries) {
        if (isStale(entry) && entry.unsaved) entries.delete(id)
        else if (isStale(entry) && entry.call !== READ) markRead(entry, id)
        else if (entry.call === call) ids.push(id)
      }
      return ids
    },
    keep(id, call, answer) {
      // A free answer is not owed, so it goes stale whether or not it is read.
      entries.set(id, { call, unsaved: answer, shownAt: answer.kind === 'signed' ? undefined : Date.now() })
    },
    async save(id) {
      const entry = entries.get(id)
      if (entry?.unsaved) await inTurn((files) => save(files, id, entry))
      return entry?.key !== undefined
    },
    async find(id) {
      const entry = entries.get(id)
      return entry && (entry.unsaved ?? load(id, entry))
    },
    shown(id, part) {
      const entry = entries.get(id)
      if (!entry || entry.call === READ) return
      entry.shownAt ??= Date.now()
      if (part === 'last') markRead(entry, id)
      if (part !== 'whole') return
      entries.delete(id)
      cache.delete(id)
      if (entry.key) inTurn((files) => files.drop(entry.key ?? ''))
    },
  }
}
