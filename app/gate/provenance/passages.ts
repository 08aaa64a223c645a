import { closeSync, mkdirSync, openSync, readdirSync, readSync, rmSync, statSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import * as v from 'valibot'
import { hasCode } from '../../../shared/errors.ts'
import { Label, Source } from '../../../shared/messages/origin.ts'

/** A stretch of a reading, with its secrets masked, from which excerpts are cut. */
const Passage = v.object({ ...v.omit(Source, ['excerpt']).entries, label: Label, text: v.string() })
export type Passage = v.InferOutput<typeof Passage>

export interface Shelf {
  /** Gives the position at which the passage can be read back. */
  append(passage: Passage, day: number): number
  has(position: number): boolean
  read(position: number): Passage | undefined
  /** The passages in the last `bytes`, oldest first. */
  tail(bytes: number): [position: number, passage: Passage][]
  prune(oldestDay: number): void
  close(): void
}

const SEGMENTS = 16
const MAX_LINE_BYTES = 20_000

interface Segment {
  start: number
  day: number
}

/** A line that a crash cut short holds no passage. */
function parseLine(line: string): Passage | undefined {
  try {
    return v.parse(Passage, JSON.parse(line))
  } catch {
    return undefined
  }
}

/** Passages as JSON lines, in files named for their first position and their day. The oldest file goes first. */
export function openShelf(dir: string, maxBytes: number): Shelf {
  mkdirSync(dir, { recursive: true, mode: 0o700 })
  const pathOf = ({ start, day }: Segment) => join(dir, `${start}-${day}.jsonl`)
  const segments: Segment[] = readdirSync(dir)
    .map((name) => /^(\d+)-(\d+)\.jsonl$/.exec(name))
    .flatMap((match) => (match ? [{ start: Number(match[1]), day: Number(match[2]) }] : []))
    .sort((a, b) => a.start - b.start || a.day - b.day)
  const newest = segments.at(-1)
  let end = newest ? newest.start + statSync(pathOf(newest)).size : 0
  let file: number | undefined

  function close(): void {
    if (file !== undefined) closeSync(file)
    file = undefined
  }

  function startSegment(day: number): void {
    close()
    segments.push({ start: end, day })
    file = openSync(pathOf({ start: end, day }), 'a', 0o600)
  }

  function dropWhile(isDue: (segment: Segment) => boolean): void {
    for (let oldest = segments[0]; oldest && segments.length > 1 && isDue(oldest); oldest = segments[0]) {
      rmSync(pathOf(oldest), { force: true })
      segments.shift()
    }
  }

  function bytesAt(segment: Segment, position: number, length: number): Buffer {
    let source: number | undefined
    try {
      source = openSync(pathOf(segment), 'r')
      const bytes = Buffer.allocUnsafe(length)
      return bytes.subarray(0, readSync(source, bytes, 0, length, position - segment.start))
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return Buffer.alloc(0)
      throw error
    } finally {
      if (source !== undefined) closeSync(source)
    }
  }

  return {
    append(passage, day) {
      const last = segments.at(-1)
      if (!last || day > last.day || end - last.start >= maxBytes / SEGMENTS) {
        startSegment(day)
        dropWhile((oldest) => end - oldest.start > maxBytes - maxBytes / SEGMENTS)
      } else file ??= openSync(pathOf(last), 'a', 0o600)
      const position = end + 1
      // The line break comes first, so that a line cut short cannot swallow the next one.
      if (file !== undefined) end += writeSync(file, `\n${JSON.stringify(passage)}`)
      return position
    },
    has: (position) => position > (segments[0]?.start ?? end) && position < end,
    read(position) {
      const segment = segments.findLast(({ start }) => start < position)
      if (!segment) return undefined
      const bytes = bytesAt(segment, position, MAX_LINE_BYTES)
      const stop = bytes.indexOf(10)
      return parseLine(bytes.toString('utf8', 0, stop < 0 ? bytes.length : stop))
    },
    tail(length) {
      const passages: [number, Passage][] = []
      for (const [index, segment] of segments.entries()) {
        const position = Math.max(segment.start, end - length)
        const stop = segments[index + 1]?.start ?? end
        if (position >= stop) continue
        const text = bytesAt(segment, position, stop - position)
        for (let at = text.indexOf(10); at >= 0; ) {
          const next = text.indexOf(10, at + 1)
          const passage = parseLine(text.toString('utf8', at + 1, next < 0 ? text.length : next))
          if (passage) passages.push([position + at + 1, passage])
          at = next
        }
      }
      return passages
    },
    prune(oldestDay) {
      const last = segments.at(-1)
      // An empty file carries the position on, so that no old mark points into a new passage.
      if (last && last.day < oldestDay) startSegment(oldestDay)
      dropWhile(({ day }) => day < oldestDay)
    },
    close,
  }
}
