// The board's notices on disk. They are other people's and can be had again, so nothing here is synced.
import type Corestore from 'corestore'
import Hyperbee from 'hyperbee'
import * as v from 'valibot'
import { Category } from '../../../shared/market/listing.ts'
import { Bytes, decode, encode } from './wire.ts'

/** The log is written afresh once it has this many more blocks than three times its notices. */
const SLACK_BLOCKS = 10_000

const READ_TOGETHER = 512

/** What is held in memory of each notice. It is stored too, so that opening need not parse the notices. */
const Summary = v.object({
  /** The peer that it came from. */
  source: v.string(),
  author: v.string(),
  expiresAt: v.number(),
  /** Of a listing: its title and then each tag, in lower case and each followed by a newline. */
  words: v.string(),
  category: v.nullable(Category),
  removes: v.nullable(v.string()),
})
const Stored = v.object({ summary: Summary, bytes: Bytes })

export interface Slot extends v.InferOutput<typeof Summary> {
  id: string
  /** In memory until it is written, and then in a block. */
  place: Buffer | number
}

export interface NoticeStore {
  /** What an earlier run left, oldest first. */
  load(): Promise<Slot[]>
  put(slot: Slot): void
  drop(id: string): void
  read(slot: Slot): Promise<Buffer | undefined>
  flushed(): Promise<void>
}

export async function openNoticeStore(
  store: Corestore,
  kept: ReadonlyMap<string, Slot>,
  onFailure: (error: unknown) => void,
): Promise<NoticeStore> {
  const core = store.get({ name: 'board', active: false })
  const bee = new Hyperbee(core, { keyEncoding: 'utf-8', valueEncoding: 'binary', extension: false })
  await bee.ready()
  let changes = new Map<string, Slot | undefined>()
  let latest = Promise.resolve()

  const unpack = (value: unknown) => (v.is(Bytes, value) ? decode(Stored, value) : undefined)

  // A block is read by its number, since walking the tree for each result would take most of a search's time.
  async function read({ place }: Slot): Promise<Buffer | undefined> {
    return typeof place === 'number' ? unpack((await bee.getBySeq(place)).value)?.bytes : place
  }

  async function compact(): Promise<void> {
    for (const slot of [...kept.values()]) slot.place = (await read(slot)) ?? Buffer.alloc(0)
    await core.truncate(0)
    changes = new Map(kept)
  }

  async function write(): Promise<void> {
    if (core.length > 3 * kept.size + SLACK_BLOCKS) await compact()
    const writing = [...changes]
    changes = new Map()
    const slots = writing.flatMap(([, slot]) => slot ?? [])
    const batch = bee.batch()
    for (const [id, slot] of writing) if (!slot) await batch.del(id)
    for (const slot of slots)
      await batch.put(slot.id, encode({ summary: v.parse(Summary, slot), bytes: slot.place }))
    await batch.flush()
    for (const [at, slot] of slots.entries()) slot.place = core.length - slots.length + at
  }

  function stage(id: string, slot?: Slot): void {
    if (changes.size === 0) latest = latest.then(write).catch(onFailure)
    changes.set(id, slot)
  }

  return {
    // Replaying the log is several times faster than walking the tree. Block 0 is Hyperbee's header.
    async load() {
      const slots = new Map<string, Slot>()
      for (let start = 1; start < core.length; start += READ_TOGETHER) {
        const length = Math.min(READ_TOGETHER, core.length - start)
        const blocks = await Promise.all(Array.from({ length }, (_, at) => bee.getBySeq(start + at)))
        for (const [at, { key, value }] of blocks.entries()) {
          const summary = unpack(value)?.summary
          slots.delete(key)
          if (summary) slots.set(key, { id: key, place: start + at, ...summary })
        }
      }
      return [...slots.values()]
    },
    put: (slot) => stage(slot.id, slot),
    drop: (id) => stage(id),
    read,
    flushed: () => latest,
  }
}
