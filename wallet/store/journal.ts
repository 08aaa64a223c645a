import { Entry } from '../../shared/messages/ledger.ts'
import type { Page } from '../../shared/messages/wallet-api.ts'
import { ordered, type Store } from '../../shared/store/store.ts'

const PREFIX = 'entry/'

export interface Journal {
  /** Stages an entry. It is announced once it is on disk. */
  append(entry: Omit<Entry, 'seq' | 'at'>): void
  length(): number
  /** Tells a listener of each entry in the tick in which it is staged, so that what follows from it is written with it. */
  listen(listener: (entry: Entry) => void): void
}

/** Newest first. */
export async function readEntries(store: Store, { limit, before }: Page): Promise<Entry[]> {
  const below = before === undefined ? undefined : ordered(before)
  return (await store.scan({ prefix: PREFIX, below, reverse: true, limit }, Entry)).map(([, entry]) => entry)
}

export async function readLength(store: Store): Promise<number> {
  return (await readEntries(store, { limit: 1 }))[0]?.seq ?? 0
}

export async function openJournal(
  store: Store,
  now: () => number,
  announce: (entry: Entry) => void,
): Promise<Journal> {
  let length = await readLength(store)
  const listeners: ((entry: Entry) => void)[] = []
  return {
    length: () => length,
    listen: (listener) => void listeners.push(listener),
    append(fields) {
      const entry = { seq: ++length, at: now(), ...fields }
      store.put(PREFIX + ordered(entry.seq), entry)
      store.commit().then(() => announce(entry))
      for (const listener of listeners) listener(entry)
    },
  }
}
