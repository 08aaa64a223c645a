// Holds the secret of a Nostr Wallet Connect connection (NIP-47), and signs a payment only under a grant.
import { cbc } from '@noble/ciphers/aes.js'
import { schnorr, secp256k1 } from '@noble/curves/secp256k1.js'
import { sha256 } from '@noble/hashes/sha2.js'
import crypto from 'hypercore-crypto'
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { CONNECTION_KEY, Connection } from '../../shared/families/lightning/connection.ts'
import { hex } from '../../shared/schema.ts'
import { decrypt } from '../store/box.ts'
import { type Cost, type Grant, redeem } from './grant.ts'
import type { Keyring } from './keyring.ts'

const REQUEST = 23194
export const RESPONSE = 23195

/** A wallet ignores a request after this long, so one that was lost cannot be paid much later. */
export const REQUEST_SECONDS = 60

export const NostrEvent = v.object({
  id: hex(32),
  pubkey: hex(32),
  created_at: v.number(),
  kind: v.number(),
  tags: v.array(v.array(v.string())),
  content: v.string(),
  sig: hex(64),
})
export type NostrEvent = v.InferOutput<typeof NostrEvent>

/** The methods that move no funds. */
export type Question = 'get_info' | 'get_balance' | 'lookup_invoice' | 'list_transactions' | 'make_invoice'

export interface LightningSigner {
  wallet: string
  publicKey: string
  ask(method: Question, params: object): NostrEvent
  pay(grant: Grant, cost: Cost, params: { invoice: string; amount?: number }): NostrEvent
  /** What the wallet says in a response. Undefined for anything that it did not sign. */
  read(event: NostrEvent): unknown
}

const bytes = (text: string): Buffer => Buffer.from(text, 'hex')
const toHex = (value: Uint8Array): string => Buffer.from(value).toString('hex')

const idOf = ({ pubkey, created_at, kind, tags, content }: Omit<NostrEvent, 'id' | 'sig'>): Uint8Array =>
  sha256(Buffer.from(JSON.stringify([0, pubkey, created_at, kind, tags, content])))

export function openLightningSigner(keys: Keyring, box: string, now: () => number): LightningSigner {
  const opened = v.safeParse(Connection, decrypt(box, keys.keyFor(CONNECTION_KEY)))
  if (!opened.success) {
    const message = 'The Lightning connection was altered, or belongs to another home.'
    throw new PurserError('invalid_connection', message, 'Run `purser lightning connect` again.')
  }
  const { wallet } = opened.output
  const secret = bytes(opened.output.secret)
  const publicKey = toHex(schnorr.getPublicKey(secret))
  // NIP-04: AES-CBC under the x coordinate of the shared point. The event's signature authenticates it.
  const shared = secp256k1.getSharedSecret(secret, bytes(`02${wallet}`)).subarray(1)

  function sign(method: string, params: object): NostrEvent {
    const iv = crypto.randomBytes(16)
    const encrypted = Buffer.from(cbc(shared, iv).encrypt(Buffer.from(JSON.stringify({ method, params }))))
    const created_at = Math.floor(now() / 1000)
    const tags = [
      ['p', wallet],
      ['expiration', `${created_at + REQUEST_SECONDS}`],
    ]
    const content = `${encrypted.toString('base64')}?iv=${iv.toString('base64')}`
    const event = { pubkey: publicKey, created_at, kind: REQUEST, tags, content }
    const id = idOf(event)
    return { ...event, id: toHex(id), sig: toHex(schnorr.sign(id, secret, crypto.randomBytes(32))) }
  }

  return {
    wallet,
    publicKey,
    ask: sign,
    pay(grant, cost, params) {
      redeem(grant, cost)
      return sign('pay_invoice', params)
    },
    read(event) {
      try {
        if (event.kind !== RESPONSE || !schnorr.verify(bytes(event.sig), idOf(event), bytes(wallet)))
          return undefined
        const [encrypted = '', iv = ''] = event.content.split('?iv=')
        const plain = cbc(shared, Buffer.from(iv, 'base64')).decrypt(Buffer.from(encrypted, 'base64'))
        return JSON.parse(Buffer.from(plain).toString())
      } catch {
        return undefined
      }
    },
  }
}
