import type Corestore from 'corestore'
import { machineNow } from '../../../shared/machine-clock.ts'
import { type Found, type Listing, MAX_LIFE_MS, type Query } from '../../../shared/market/listing.ts'
import { HOUR } from '../../../shared/time.ts'
import { openNoticeStore, type Slot } from './notice-store.ts'
import { idOf, isNewer, isSigned, MAX_NOTICE_BYTES, type Notice, readNotice } from './wire.ts'

export const SHARES = { all: 100_000, source: 10_000, author: 1000 }
const CLOCK_SLACK_MS = HOUR
/** A search skips this many entries at once where their joined words lack one that it wants. */
const RUN = 128

export interface Entry extends Slot {
  /** Its place in the order of arrival. */
  order: number
  dropped: boolean
}

/** An honest peer never passes on a forgery, so one is a reason to leave its sender. */
export type Verdict = Entry | 'ignored' | 'forged'

export interface Board {
  /** Takes a notice from `source`, a peer's key or this wallet's own. */
  add(bytes: Buffer, source: string): Verdict
  entry(id: string): Entry | undefined
  bytesOf(entry: Entry): Promise<Buffer | undefined>
  listing(id: string): Promise<Listing | undefined>
  search(query: Query): Promise<Found>
  /** The ids of this wallet's own notices and then of the latest others, to offer to a new peer. */
  offer(limit: number): string[]
  count(): number
  /** Drops what has expired. */
  sweep(): void
  flushed(): Promise<void>
}

const folded = (text: string): string => text.toLowerCase().replace(/\s+/g, ' ').trim()

const wordsOf = (entries: Entry[]): string => entries.map(({ words }) => words).join('')

function slotOf({ id, bytes, author, expiresAt, listing, removes }: Notice, source: string): Slot {
  const words = listing ? [listing.title, ...listing.tags, ''].map(folded).join('\n') : ''
  const kind = { category: listing?.category ?? null, removes: removes ?? null }
  // A copy, so that the network's larger buffer is not kept.
  return { id, source, author, expiresAt, words, ...kind, place: Buffer.from(bytes) }
}

/** Sets of entries by a key, which holds no empty set. */
function createGroups() {
  const groups = new Map<string, Set<Entry>>()
  return {
    of: (key: string): ReadonlySet<Entry> => groups.get(key) ?? new Set(),
    all: () => groups.values(),
    add: (key: string, entry: Entry) => groups.set(key, (groups.get(key) ?? new Set<Entry>()).add(entry)),
    delete: (key: string, entry: Entry) =>
      groups.get(key)?.delete(entry) && groups.get(key)?.size === 0 && groups.delete(key),
  }
}

export async function openBoard(
  store: Corestore,
  self: string,
  onFailure: (error: unknown) => void,
  shares = SHARES,
): Promise<Board> {
  const entries = new Map<string, Entry>()
  const removed = new Set<string>()
  const [bySource, byAuthor] = [createGroups(), createGroups()]
  const noticeStore = await openNoticeStore(store, entries, onFailure)
  let arrivals: Entry[] = []
  let runs: string[] = []
  let lastOrder = 0

  function enter({ id, source, place, author, expiresAt, category, words, removes }: Slot): Entry {
    const order = ++lastOrder
    const entry = { id, source, place, author, expiresAt, order, category, words, removes, dropped: false }
    entries.set(id, entry)
    if (arrivals.push(entry) % RUN === 0) runs.push(wordsOf(arrivals.slice(-RUN)))
    bySource.add(source, entry)
    byAuthor.add(author, entry)
    if (removes) removed.add(author + removes)
    return entry
  }

  function drop(entry: Entry): void {
    entry.dropped = true
    entries.delete(entry.id)
    bySource.delete(entry.source, entry)
    byAuthor.delete(entry.author, entry)
    if (entry.removes) removed.delete(entry.author + entry.removes)
    noticeStore.drop(entry.id)
    if (arrivals.length <= 2 * entries.size + 1000) return
    arrivals = arrivals.filter(({ dropped }) => !dropped)
    runs = Array.from({ length: Math.floor(arrivals.length / RUN) }, (_, at) =>
      wordsOf(arrivals.slice(at * RUN, (at + 1) * RUN)),
    )
  }

  /** What must go to make room, if anything, or false where the notice is over a share. */
  function displaced({ author, removes = '' }: Notice, source: string): Entry | undefined | false {
    const target = entries.get(removes)
    if (target?.author === author && !target.removes) return target
    if (byAuthor.of(author).size >= shares.author) return false
    // A peer that relays a flood can still be heard itself.
    const held = bySource.of(source).size
    if (held >= shares.source && author !== source) return false
    if (entries.size < shares.all) return undefined
    const largest = [...bySource.all()].reduce((a, b) => (b.size > a.size ? b : a))
    return (largest.size > held + 1 || source === self) && largest.values().next().value
  }

  async function listingOf(entry?: Entry): Promise<Listing | undefined> {
    const bytes = entry && entry.expiresAt > machineNow() ? await noticeStore.read(entry) : undefined
    return bytes && readNotice(bytes, entry?.id)?.listing
  }

  for (const slot of await noticeStore.load()) enter(slot)

  return {
    add(bytes, source) {
      if (bytes.length > MAX_NOTICE_BYTES) return 'forged'
      const id = idOf(bytes)
      if (entries.has(id) || isNewer(bytes)) return 'ignored'
      const notice = readNotice(bytes, id)
      if (!notice) return 'forged'
      const left = notice.expiresAt - machineNow()
      if (left <= 0 || left > MAX_LIFE_MS + CLOCK_SLACK_MS || removed.has(notice.author + id))
        return 'ignored'
      const leaving = displaced(notice, source)
      if (leaving === false) return 'ignored'
      if (!isSigned(notice)) return 'forged'
      if (leaving) drop(leaving)
      const entry = enter(slotOf(notice, source))
      noticeStore.put(entry)
      return entry
    },
    entry: (id) => entries.get(id),
    bytesOf: async (entry) => (entry.dropped ? undefined : noticeStore.read(entry)),
    listing: (id) => listingOf(entries.get(id)),
    async search({ search = '', tag, category, limit, before = Number.POSITIVE_INFINITY }) {
      const wanted = [...(tag ? [`\n${folded(tag)}\n`] : []), ...folded(search).split(' ').filter(Boolean)]
      const now = machineNow()
      const found: Entry[] = []
      for (let at = arrivals.length - 1; at >= 0 && found.length <= limit; at--) {
        const run = (at + 1) % RUN === 0 ? runs[(at + 1) / RUN - 1] : undefined
        if (run !== undefined && !hasAll(run, wanted)) {
          at -= RUN - 1
          continue
        }
        const entry = arrivals[at]
        if (!entry?.category || entry.order >= before || (category && entry.category !== category)) continue
        if (hasAll(entry.words, wanted) && !entry.dropped && entry.expiresAt > now) found.push(entry)
      }
      const listings = await Promise.all(found.slice(0, limit).map(listingOf))
      const next = found.length > limit ? found[limit - 1]?.order : undefined
      return { listings: listings.filter((listing) => listing !== undefined), next }
    },
    offer(limit) {
      const own = [...byAuthor.of(self)]
      const others = arrivals.filter(({ dropped, author }) => !dropped && author !== self)
      return [...own, ...others.slice(own.length - limit)].map(({ id }) => id)
    },
    count: () => entries.size - removed.size,
    sweep() {
      for (const entry of entries.values()) if (entry.expiresAt <= machineNow()) drop(entry)
    },
    flushed: noticeStore.flushed,
  }
}

function hasAll(words: string, wanted: string[]): boolean {
  for (const word of wanted) if (!words.includes(word)) return false
  return true
}
