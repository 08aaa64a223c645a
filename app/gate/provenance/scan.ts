// Finds the secrets and values of a result. A regular expression cannot be paused, so a large result is scanned on
// a thread of its own while the daemon serves others.
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { isObject } from '../../../shared/schema.ts'
import { built } from '../../home/install.ts'
import { type ReadText, textOf } from './content.ts'
import { type FoundValue, valuesIn } from './disguise.ts'

const BATCH_VALUES = 500

export interface Scan extends ReadText {
  values: Iterable<FoundValue>
}

/** A scan as it crosses between threads. Its values are batches of JSON, so that each is parsed only when it is due. */
interface Packed extends ReadText {
  batches: string[]
}

export function scan(content: unknown): Scan & { values: FoundValue[] } {
  const { text, secrets } = textOf(content)
  return { text, secrets, values: valuesIn(text) }
}

export function packedScan(json: string): Packed {
  const { values, ...read } = scan(JSON.parse(json))
  const batches: string[] = []
  for (let at = 0; at < values.length; at += BATCH_VALUES)
    batches.push(JSON.stringify(values.slice(at, at + BATCH_VALUES)))
  return { ...read, batches }
}

function* unpacked(batches: string[]): Generator<FoundValue> {
  for (const batch of batches) yield* JSON.parse(batch)
}

/** How much of `room` is left beside a JSON value. It looks no further once there is none. */
function roomBeside(value: unknown, room: number): number {
  if (!isObject(value)) return room - String(value).length
  let left = room
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    left = roomBeside(inner, left - String(key).length)
    if (left < 0) break
  }
  return left
}

export const isLongerThan = (characters: number, content: unknown): boolean =>
  roomBeside(content, characters) < 0

/** The thread ends with its one scan, and so gives back all the memory that it took. */
export async function scanApart(content: unknown): Promise<Scan> {
  const worker = new Worker(built('scanner.js'), { workerData: JSON.stringify(content), execArgv: [] })
  const { batches, ...read }: Packed = (await once(worker, 'message'))[0]
  return { ...read, values: unpacked(batches) }
}
