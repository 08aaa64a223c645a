import type { Evidence } from '../../../shared/messages/origin.ts'
import { HOUR } from '../../../shared/time.ts'
import type { ReadText } from './content.ts'
import { originOf } from './origin.ts'
import { indexReading, never, type Reading } from './reading.ts'
import { type Bounds, DEFAULT_BOUNDS, openStore } from './store.ts'

export type { Reading }

/** What agents have read, and where. Nothing here waits, so a reading is indexed before the next trace. */
export interface Provenance {
  record(reading: Reading): ReadText
  /** Without a session, `sessionTainted` says whether any session read untrusted content in the last hour or two. */
  trace(values: Record<string, unknown>, session?: string): Evidence
  close(): void
}

export interface ProvenanceOptions extends Partial<Bounds> {
  now?: () => number
}

const MAX_ORIGINS = 256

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

  return {
    record(reading) {
      const time = now()
      store.advance(time)
      if (reading.label === 'untrusted' && reading.session !== undefined) taint(reading.session, time)
      return indexReading(store, reading)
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
