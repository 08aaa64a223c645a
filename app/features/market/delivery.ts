// Both sides keep a delivery as market/deliveries/DEAL_ID. Its filename never becomes part of a path.
import { isUtf8 } from 'node:buffer'
import { createHash, hash } from 'node:crypto'
import { constants, createReadStream } from 'node:fs'
import { copyFile, lstat, mkdir, readFile, realpath, rm, stat, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { hasCode, PurserError } from '../../../shared/errors.ts'
import { MAX_DELIVERY_BYTES, type Parcel } from '../../../shared/market/room.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Home } from '../../home/home.ts'
import { findDeal, type MarketState, move, type Standpoint } from './state.ts'

const MAX_SHOWN_BYTES = 1024 * 1024

export const deliveryPath = ({ dir }: Home, dealId: string): string =>
  join(dir, 'market', 'deliveries', dealId)

export interface Delivering {
  result?: string | Uint8Array
  /** The name of a file in the outbox. */
  file?: string
  filename?: string
  contentType?: string
}

/** The home is open to the agent, so a link may have been left in place of a folder or a file. */
async function folderOf({ dir }: Home, name: 'outbox' | 'deliveries' | 'promised'): Promise<string> {
  const folder = join(await realpath(dir), 'market', name)
  await mkdir(folder, { recursive: true, mode: 0o700 })
  if ((await realpath(folder)) === folder) return folder
  throw new PurserError('unsafe_folder', `${folder} is a link, or is inside one.`, 'Make it a plain folder.')
}

/** A path at which nothing is, to be written exclusively. */
async function vacantPath(
  home: Home,
  name: string,
  folder: 'deliveries' | 'promised' = 'deliveries',
): Promise<string> {
  const path = join(await folderOf(home, folder), name)
  await rm(path, { force: true })
  return path
}

async function measure(path: string): Promise<Pick<Parcel, 'size' | 'sha256'>> {
  const sum = createHash('sha256')
  for await (const chunk of createReadStream(path)) sum.update(chunk)
  return { size: (await stat(path)).size, sha256: sum.digest('hex') }
}

function checkSize(size: number): void {
  if (size <= MAX_DELIVERY_BYTES) return
  throw new PurserError('too_large', 'A delivery holds at most 100 MB.', 'Compress it, or send a link.')
}

/** A buyer could talk an agent into delivering any file that it can name, so it can name only these. */
async function fromOutbox(home: Home, file: string): Promise<string> {
  const outbox = await folderOf(home, 'outbox')
  const path = await realpath(join(outbox, file)).catch((error) =>
    hasCode(error, 'ENOENT', 'ENOTDIR') ? '' : Promise.reject(error),
  )
  const found = dirname(path) === outbox ? await stat(path) : undefined
  if (!found?.isFile()) {
    const hint = `Copy the file into ${outbox} and give its name.`
    throw new PurserError('not_in_outbox', `The outbox has no file ${quote(file)}.`, hint)
  }
  return path
}

export async function deliver(
  state: MarketState,
  id: string,
  { result, file, ...labels }: Delivering,
): Promise<void> {
  const from = file === undefined ? file : await fromOutbox(state.host.home, file)
  checkSize(from === undefined ? Buffer.byteLength(result ?? '') : (await stat(from)).size)
  if ((result === undefined) === (from === undefined)) {
    throw new PurserError('invalid_arguments', 'Give one of "result" and "file".', 'Text goes in "result".')
  }
  const { room, deal, side, status, parcel: earlier } = await findDeal(state, id)
  if (side !== 'seller')
    throw new PurserError('not_seller', 'Only the seller delivers.', 'Wait for the delivery.')
  if (earlier)
    throw new PurserError('already_delivered', 'This deal has had its delivery.', 'See swarm_room_state.')
  if (status === 'cancelled' || (status === 'expired' && !room.mine.some(({ type }) => type === 'paid'))) {
    throw new PurserError(
      'room_closed',
      `This deal is ${status}, so nothing would be paid.`,
      'Post a new listing.',
    )
  }
  const path = await vacantPath(state.host.home, deal.id)
  if (from === undefined) await writeFile(path, result ?? '', { flag: 'wx', mode: 0o600 })
  else await copyFile(from, path, constants.COPYFILE_EXCL)
  const {
    filename = from === undefined ? 'result.txt' : basename(from).slice(0, 200),
    contentType = from === undefined ? 'text/plain' : 'application/octet-stream',
  } = labels
  const parcel = { filename, contentType, ...(await measure(path)) }
  await state.worker('market/deliver', { id, peer: room.peer, parcel, path })
}

/** Fetches the seller's delivery, and tells the room whether it is what its hash promised. */
export async function collect(state: MarketState, { room, deal, parcel }: Standpoint): Promise<void> {
  if (!deal || !parcel) return
  const path = await vacantPath(state.host.home, deal.id)
  await state.worker('market/download', { id: room.listing.id, peer: room.peer, path })
  const { size, sha256 } = await measure(path)
  const intact = size === parcel.size && sha256 === parcel.sha256
  if (!intact) await rm(path)
  await move(state, room, { type: 'collect', intact })
}

/** Undefined where the file is gone, or no longer matches its hash. */
async function contentOf(path: string, { size, sha256 }: Parcel): Promise<Buffer | undefined> {
  const found = await lstat(path).catch((error) =>
    hasCode(error, 'ENOENT') ? undefined : Promise.reject(error),
  )
  const content = found?.isFile() && found.size === size ? await readFile(path) : undefined
  return content && hash('sha256', content) === sha256 ? content : undefined
}

/** The content where it is text of a size to show and still matches its hash, and otherwise nothing. */
export async function textOf(path: string, parcel: Parcel): Promise<string> {
  const content = parcel.size > MAX_SHOWN_BYTES ? undefined : await contentOf(path, parcel)
  return content && isUtf8(content) ? content.toString() : ''
}

/** Keeps a copy, so that a buyer who pays first gets it whatever becomes of the original or its strategy. */
export async function setAside(
  home: Home,
  content: Buffer,
  labels: Pick<Parcel, 'filename' | 'contentType'>,
): Promise<Parcel> {
  const goods = { ...labels, size: content.length, sha256: hash('sha256', content) }
  if (!(await readPromised(home, goods)))
    await writeFile(await vacantPath(home, goods.sha256, 'promised'), content, { flag: 'wx', mode: 0o600 })
  return goods
}

const readPromised = async (home: Home, goods: Parcel): Promise<Buffer | undefined> =>
  contentOf(join(await folderOf(home, 'promised'), goods.sha256), goods)

/** For a deal that is paid. */
export async function deliverPromised(state: MarketState, { room, parcel }: Standpoint): Promise<void> {
  const goods = room.actor?.goods
  if (!goods || parcel) return
  const { filename, contentType, sha256 } = goods
  const result = await readPromised(state.host.home, goods)
  if (result) return deliver(state, room.listing.id, { result, filename, contentType })
  const message = `${room.listing.id} is paid, and market/promised/${sha256} is missing or altered.`
  throw new PurserError('not_as_shown', message, 'Put the file back, or use swarm_deliver_result.')
}
