// What peers send each other: a version, then one value in compact-encoding.
import b4a from 'b4a'
import c from 'compact-encoding'
import crypto from 'hypercore-crypto'
import * as v from 'valibot'
import { Draft, type Listing } from '../../../shared/market/listing.ts'
import { ListingId, PeerKey, Time } from '../../../shared/market/terms.ts'
import type { KeyPair } from '../../../shared/messages/owner-proof.ts'

const VERSION = 1
const SIGNATURE_BYTES = 64
export const ID_BYTES = 16
export const MAX_NOTICE_BYTES = 10_000

export const toHex = (bytes: Buffer): string => b4a.toString(bytes, 'hex')
export const fromHex = (text: string): Buffer => Buffer.from(text, 'hex')
export const Bytes = v.custom<Buffer>((value) => b4a.isBuffer(value))

export const encode = (value: unknown): Buffer =>
  Buffer.concat([c.encode(c.uint, VERSION), c.encode(c.any, value)])

/** A later version's message is passed over, and its sender is not blamed. */
export const isNewer = (bytes: Buffer): boolean => (bytes[0] ?? 0) > VERSION

export function decode<S extends v.GenericSchema>(schema: S, bytes: Buffer): v.InferOutput<S> | undefined {
  try {
    return bytes[0] === VERSION ? v.parse(schema, c.decode(c.any, bytes.subarray(1))) : undefined
  } catch {
    return undefined
  }
}

/** A removal is kept until the listing would have expired, so that the listing cannot be replayed. */
const Removal = v.object({ removes: ListingId, author: PeerKey, expiresAt: Time })
type Removal = v.InferOutput<typeof Removal>
const Content = v.union([Draft, Removal])

/** A listing or a removal, as it is stored and passed on: its encoding, then its author's signature. */
export interface Notice {
  id: string
  author: string
  expiresAt: number
  bytes: Buffer
  listing?: Listing
  removes?: string
}

const hashOf = (bytes: Buffer): Buffer =>
  crypto.hash([Buffer.from('purser/notice\n'), bytes.subarray(0, -SIGNATURE_BYTES)])

export const idOf = (bytes: Buffer): string => toHex(hashOf(bytes).subarray(0, ID_BYTES))

/** Does not check the signature. */
export function readNotice(bytes: Buffer, id = idOf(bytes)): Notice | undefined {
  const content = decode(Content, bytes.subarray(0, -SIGNATURE_BYTES))
  if (!content) return undefined
  if ('removes' in content) return { id, bytes, ...content }
  return {
    id,
    bytes,
    author: content.card.party.key,
    expiresAt: content.expiresAt,
    listing: { id, ...content },
  }
}

export const isSigned = ({ bytes, author }: Notice): boolean =>
  crypto.verify(hashOf(bytes), bytes.subarray(-SIGNATURE_BYTES), fromHex(author))

export function signNotice(content: Draft | Removal, { secretKey }: KeyPair): Buffer {
  const bytes = Buffer.concat([encode(v.parse(Content, content)), Buffer.alloc(SIGNATURE_BYTES)])
  bytes.set(crypto.sign(hashOf(bytes), secretKey), bytes.length - SIGNATURE_BYTES)
  return bytes
}
