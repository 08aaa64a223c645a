import { Entry } from '../../shared/messages/ledger.ts'
import type { Page } from '../../shared/messages/wallet-api.ts'
import { ordered, type Store } from '../../shared/store/store.ts'
import type { Clock } from '../core/clock.ts'

const PREFIX = 'entry/'

export interface Journal {
  /** Stages an entry. It is announced once it is on disk. */
  append(entry: Omit<Entry, 'seq' | 'at'>): void
  length(): number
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
  clock: Clock,
  announce: (entry: Entry) => void,
): Promise<Journal> {
  let length = await readLength(store)
  return {
    length: () => length,
    append(fields) {
      const entry = { seq: ++length, at: clock.now(), ...fields }
      store.put(PREFIX + ordered(entry.seq), entry)
      store.commit().then(() => announce(entry))
    },
  }
}
