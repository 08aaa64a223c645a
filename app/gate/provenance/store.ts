import { randomBytes } from 'node:crypto'
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import writeFileAtomic from 'write-file-atomic'
import type { Label } from '../../../shared/messages/origin.ts'
import { hex } from '../../../shared/schema.ts'
import { parseStored } from '../../../shared/store/format.ts'
import { DAY } from '../../../shared/time.ts'
import { readText } from '../../home/home.ts'
import { DISGUISES, type Disguise } from './disguise.ts'
import { openShelf, type Passage } from './passages.ts'
import { createRecent, RECENT_BYTES } from './recent.ts'
import { type Mark, openTable } from './table.ts'

export interface Bounds {
  days: number
  /** A power of two. */
  indexBytes: number
  /** For each of the two shelves. */
  textBytes: number
}

export const DEFAULT_BOUNDS: Bounds = { days: 30, indexBytes: 128 * 2 ** 20, textBytes: 64 * 2 ** 20 }

/** Large readings have a shelf of their own, so that they cannot push out the small ones. */
export interface Place {
  large: boolean
  position: number
  /** Characters into the passage, to the nearest few. */
  offset: number
}

/** How and where a value was read. */
export interface Sighting {
  label: Label
  disguise?: Disguise
  place: Place
}

export interface Note {
  label: Label
  disguise?: Disguise
  weight: number
  /** Whether the note takes the place of an earlier one with this label. */
  outranks(label: Label): boolean
  /** Stores the passage. It is called only if the note is kept. */
  place?(): Place
}

export interface Store {
  note(key: string, note: Note): void
  find(key: string): Sighting | undefined
  shelve(passage: Passage, large: boolean): number
  /** Makes a shelved passage searchable by `findRecent`. `text` stays in memory, so it may hold secrets. */
  remember(text: string, large: boolean, position: number): void
  findRecent(probe: Buffer): (Sighting & { passage: Passage }) | undefined
  passageAt(place: Place): Passage | undefined
  /** Moves to the day of this time, and forgets what is then too old. */
  advance(now: number): void
  close(): void
}

/** No passage starts here. */
export const NOWHERE = 0

const FORMAT = 1
const Meta = v.object({ format: v.literal(FORMAT), hashKey: hex(16) })
const LABELS = ['unknown', 'trusted-tool', 'untrusted', 'user'] as const
const OFFSET_STEP = 16
const LARGE = 128

/** Only what the agent read from the owner or from strangers is searched; a trusted tool could echo. */
export const isFirstHand = (label: Label): boolean => label === 'user' || label === 'untrusted'

function hashKeyOf(dir: string): Buffer {
  const path = join(dir, 'meta.json')
  const text = readText(path)
  if (text === undefined) {
    const hashKey = randomBytes(16)
    rmSync(join(dir, 'index'), { force: true })
    writeFileAtomic.sync(path, JSON.stringify({ format: FORMAT, hashKey: hashKey.toString('hex') }), {
      mode: 0o600,
    })
    return hashKey
  }
  const hint = `Delete ${dir} to start afresh. Purser then forgets what agents have read so far.`
  const meta = parseStored(Meta, text, { name: path, format: FORMAT, code: 'provenance_damaged', hint })
  return Buffer.from(meta.hashKey, 'hex')
}

function sightingOf({ flags, position, place }: Mark): Sighting {
  return {
    label: LABELS[flags & 3] ?? 'unknown',
    disguise: DISGUISES[flags >> 2],
    place: { large: place >= LARGE, position, offset: (place % LARGE) * OFFSET_STEP },
  }
}

export function openStore(dir: string, bounds: Bounds, now: number): Store {
  mkdirSync(dir, { recursive: true, mode: 0o700 })
  const hashKey = hashKeyOf(dir)
  const table = openTable(join(dir, 'index'), hashKey, bounds.indexBytes)
  const sideOf = (name: string) => ({
    shelf: openShelf(join(dir, name), bounds.textBytes),
    recent: createRecent(),
  })
  const sides = { small: sideOf('small'), large: sideOf('large') }
  const side = (large: boolean) => (large ? sides.large : sides.small)
  let today = 0
  let oldestDay = 1

  function advance(time: number): void {
    const day = Math.floor(time / DAY)
    if (day === today) return
    today = day
    oldestDay = Math.max(1, day - bounds.days)
    for (const { shelf } of Object.values(sides)) shelf.prune(oldestDay)
  }

  function changed(mark: Mark | undefined, note: Note): Mark | undefined {
    const earlier = mark && sightingOf(mark)
    const stands = mark && earlier && !note.outranks(earlier.label)
    // Reading a value again renews it, and gives it a source again if its own has been dropped.
    const lostSource =
      stands && earlier.label === note.label && !side(earlier.place.large).shelf.has(mark.position)
    if (stands && !(lostSource && note.place)) {
      if (earlier.label !== note.label || (mark.day >= today && mark.weight <= note.weight)) return undefined
      return { ...mark, day: today, weight: Math.min(mark.weight, note.weight) }
    }
    const place = note.place?.()
    return {
      day: today,
      weight: stands ? Math.min(mark.weight, note.weight) : note.weight,
      flags: stands ? mark.flags : LABELS.indexOf(note.label) | (DISGUISES.indexOf(note.disguise) << 2),
      position: place?.position ?? NOWHERE,
      place: place ? (place.large ? LARGE : 0) + Math.floor(place.offset / OFFSET_STEP) : 0,
    }
  }

  advance(now)
  for (const { shelf, recent } of Object.values(sides)) {
    for (const [position, { label, text }] of shelf.tail(2 * RECENT_BYTES)) {
      if (isFirstHand(label)) recent.add(text, position)
    }
  }

  return {
    note: (key, note) => table.update(key, oldestDay, (mark) => changed(mark, note)),
    find(key) {
      const mark = table.get(key, oldestDay)
      return mark && sightingOf(mark)
    },
    shelve: (passage, large) => side(large).shelf.append(passage, today),
    remember: (text, large, position) => side(large).recent.add(text, position),
    findRecent(probe) {
      const found = [false, true].flatMap((large) => {
        const hit = side(large).recent.find(probe)
        const passage = hit && side(large).shelf.read(hit.position)
        if (!hit || !passage) return []
        const place = { large, position: hit.position, offset: Math.floor(hit.share * passage.text.length) }
        return [{ label: passage.label, place, passage }]
      })
      return found.sort((a, b) => a.passage.at - b.passage.at)[0]
    },
    passageAt: ({ large, position }) => side(large).shelf.read(position),
    advance,
    close() {
      table.close()
      for (const { shelf } of Object.values(sides)) shelf.close()
    },
  }
}
