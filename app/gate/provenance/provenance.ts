import type { Evidence } from '../../../shared/messages/origin.ts'
import { HOUR } from '../../../shared/time.ts'
import { timeSlices } from '../inbox.ts'
import type { ReadText } from './content.ts'
import { originOf } from './origin.ts'
import { indexReading, never, type Reading } from './reading.ts'
import { isLongerThan, type Scan, scan, scanApart } from './scan.ts'
import { type Bounds, DEFAULT_BOUNDS, openStore } from './store.ts'

export type { Reading }

/** What agents have read, and where. */
export interface Provenance {
  record(reading: Reading): ReadText
  /** Lets other work run during a long reading. A trace that must see it has to wait for this. */
  recordInSlices(reading: Reading): Promise<ReadText>
  /** Without a session, `sessionTainted` says whether any session read untrusted content in the last hour or two. */
  trace(values: Record<string, unknown>, session?: string): Evidence
  close(): void
}

export interface ProvenanceOptions extends Partial<Bounds> {
  now?: () => number
}

const MAX_ORIGINS = 256
/** In characters. Each takes a few milliseconds at worst. */
const MAX_AT_ONCE = 16 * 1024
const MAX_SCANNED_HERE = 128 * 1024

const sessionKey = (session: string): string => `session ${session}`
const hourKey = (time: number): string => `hour ${Math.floor(time / HOUR)}`

export function openProvenance(
  dir: string,
  { now = Date.now, ...bounds }: ProvenanceOptions = {},
): Provenance {
  const store = openStore(dir, { ...DEFAULT_BOUNDS, ...bounds }, now())
  let lastTaint = ''

  function taint(session: string, time: number): void {
    const keys = [sessionKey(session), hourKey(time)]
    if (keys.join() === lastTaint) return
    for (const key of keys) store.note(key, { label: 'untrusted', weight: 0, outranks: never })
    lastTaint = keys.join()
  }

  function stepsOf(reading: Reading, found: Scan): Generator<void> {
    const time = now()
    store.advance(time)
    if (reading.label === 'untrusted' && reading.session !== undefined) taint(reading.session, time)
    return indexReading(store, reading, found)
  }

  function record(reading: Reading): ReadText {
    const found = scan(reading.content)
    for (const _ of stepsOf(reading, found));
    return found
  }

  return {
    record,
    async recordInSlices(reading) {
      const { content } = reading
      if (!isLongerThan(MAX_AT_ONCE, content)) return record(reading)
      // Where no thread can be had, the result is indexed all the same.
      const apart =
        isLongerThan(MAX_SCANNED_HERE, content) && (await scanApart(content).catch(() => undefined))
      const found = apart || scan(content)
      const pause = timeSlices()
      for (const _ of stepsOf(reading, found)) await pause()
      return found
    },
    trace(values, session) {
      const time = now()
      store.advance(time)
      const origins = Object.entries(values).map(
        ([name, value]) => [name.slice(0, 200), originOf(store, name, value)] as const,
      )
      // Padding a call with arguments must not push out the one that matters.
      if (origins.length > MAX_ORIGINS) {
        const tells = ([, { label, near }]: (typeof origins)[number]) =>
          Number(label === 'untrusted') + near.length
        origins.sort((a, b) => tells(b) - tells(a))
      }
      const taints = session === undefined ? [hourKey(time), hourKey(time - HOUR)] : [sessionKey(session)]
      return {
        origins: Object.fromEntries(origins.slice(0, MAX_ORIGINS)),
        sessionTainted: taints.some((key) => store.find(key) !== undefined),
      }
    },
    close: store.close,
  }
}
