// Holds the secret of a Nostr Wallet Connect connection (NIP-47), and signs a payment only under a grant.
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
import { ciphersFor, type Encryption, encryptionOf } from './nostr-ciphers.ts'

export const INFO = 13194
const REQUEST = 23194
export const RESPONSE = 23195

/** A request asks the wallet to ignore it after this long. Not every wallet does. */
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
  /** How requests are encrypted. NIP-47 says to assume NIP-04 of a wallet that has not said. */
  encryption: Encryption
  ask(method: Question, params: object): NostrEvent
  pay(grant: Grant, cost: Cost, params: { invoice: string; amount?: number }): NostrEvent
  isFromWallet(event: NostrEvent): boolean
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
  const ciphers = ciphersFor(secp256k1.getSharedSecret(secret, bytes(`02${wallet}`)).subarray(1))

  function sign(method: string, params: object): NostrEvent {
    const { encryption } = signer
    const created_at = Math.floor(now() / 1000)
    const tags = [
      ['p', wallet],
      ['expiration', `${created_at + REQUEST_SECONDS}`],
    ]
    if (encryption !== 'nip04') tags.push(['encryption', encryption])
    const content = ciphers[encryption].encrypt(JSON.stringify({ method, params }))
    const event = { pubkey: publicKey, created_at, kind: REQUEST, tags, content }
    const id = idOf(event)
    return { ...event, id: toHex(id), sig: toHex(schnorr.sign(id, secret, crypto.randomBytes(32))) }
  }

  const signer: LightningSigner = {
    wallet,
    publicKey,
    encryption: 'nip04',
    ask: sign,
    pay(grant, cost, params) {
      redeem(grant, cost)
      return sign('pay_invoice', params)
    },
    isFromWallet: (event) => schnorr.verify(bytes(event.sig), idOf(event), bytes(wallet)),
    read(event) {
      if (event.kind !== RESPONSE || !signer.isFromWallet(event)) return undefined
      try {
        return JSON.parse(ciphers[encryptionOf(event.content)].decrypt(event.content))
      } catch {
        return undefined
      }
    },
  }
  return signer
}
