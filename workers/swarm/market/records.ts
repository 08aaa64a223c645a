// The wallet's own listings and its rooms, as they last stood. A peer cannot take back what is here.

import type Corestore from 'corestore'
import Hyperbee from 'hyperbee'
import * as v from 'valibot'
import { machineNow } from '../../../shared/machine-clock.ts'
import { Post } from '../../../shared/market/listing.ts'
import { DEALS_KEPT_MS, deadlineOf, progressOf, Room } from '../../../shared/market/room.ts'
import { hex, parse } from '../../../shared/schema.ts'
import { refuseNewer } from '../../../shared/store/format.ts'
import { DAY } from '../../../shared/time.ts'

const FORMAT = 1
/** How long past its deadline a record is kept. */
const KEPT_MS = { deal: DEALS_KEPT_MS, other: DAY }

export const RoomRecord = v.object({
  room: Room,
  /** The Autobase's key, and the key that encrypts it. */
  base: hex(32),
  secret: hex(32),
  /** How many of this side's moves the peer is known to have. */
  acknowledged: v.number(),
})
export type RoomRecord = v.InferOutput<typeof RoomRecord>

export interface Table<T> extends ReadonlyMap<string, T> {
  save(id: string, value: T): Promise<void>
}

async function openTable<S extends v.GenericSchema>(
  bee: Hyperbee,
  name: string,
  schema: S,
  keptUntil: (value: v.InferOutput<S>) => number,
): Promise<Table<v.InferOutput<S>>> {
  const values = new Map<string, v.InferOutput<S>>()
  for await (const { key, value } of bee.createReadStream({ gt: `${name}/`, lt: `${name}0` })) {
    const record = parse(schema, value, 'damaged_store', 'Move the "market" folder out of the home.')
    if (keptUntil(record) > machineNow()) values.set(key.slice(name.length + 1), record)
    else await bee.del(key)
  }
  return Object.assign(values, {
    save(id: string, value: v.InferOutput<S>) {
      values.set(id, value)
      return bee.put(`${name}/${id}`, value)
    },
  })
}

export async function openRecords(
  store: Corestore,
): Promise<{ posts: Table<Post>; rooms: Table<RoomRecord> }> {
  const core = store.get({ name: 'records', active: false })
  const bee = new Hyperbee(core, { keyEncoding: 'utf-8', valueEncoding: 'json', extension: false })
  const format = await bee.get('format')
  refuseNewer("The marketplace's store", format?.value, FORMAT)
  if (!format) await bee.put('format', FORMAT)
  return {
    posts: await openTable(bee, 'post', Post, ({ listing }) => deadlineOf(listing) + KEPT_MS.other),
    rooms: await openTable(
      bee,
      'room',
      RoomRecord,
      ({ room }) => deadlineOf(room.listing) + KEPT_MS[progressOf(room, 0).deal ? 'deal' : 'other'],
    ),
  }
}
