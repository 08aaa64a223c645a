// The two ways in which Nostr Wallet Connect encrypts a message. An event's signature authenticates both.
import { cbc } from '@noble/ciphers/aes.js'
import { chacha20 } from '@noble/ciphers/chacha.js'
import { equalBytes } from '@noble/ciphers/utils.js'
import { expand, extract } from '@noble/hashes/hkdf.js'
import { hmac } from '@noble/hashes/hmac.js'
import { sha256 } from '@noble/hashes/sha2.js'
import crypto from 'hypercore-crypto'

/** As NIP-47 names them. */
export type Encryption = 'nip44_v2' | 'nip04'

export interface Cipher {
  encrypt(text: string, nonce?: Uint8Array): string
  /** Throws for what it cannot decrypt. */
  decrypt(content: string): string
}

const VERSION = 2
const base64 = (bytes: Uint8Array): string => Buffer.from(bytes).toString('base64')

function nip04(shared: Uint8Array): Cipher {
  return {
    encrypt: (text, iv = crypto.randomBytes(16)) =>
      `${base64(cbc(shared, iv).encrypt(Buffer.from(text)))}?iv=${base64(iv)}`,
    decrypt(content) {
      const [encrypted = '', iv = ''] = content.split('?iv=')
      const plain = cbc(shared, Buffer.from(iv, 'base64')).decrypt(Buffer.from(encrypted, 'base64'))
      return Buffer.from(plain).toString()
    },
  }
}

function paddedLength(length: number): number {
  const chunk = Math.max(32, 2 ** Math.ceil(Math.log2(length)) / 8)
  return chunk * Math.ceil(length / chunk)
}

function nip44(shared: Uint8Array): Cipher {
  const conversationKey = extract(sha256, shared, Buffer.from('nip44-v2'))

  function keyedBy(nonce: Uint8Array) {
    const keys = expand(sha256, conversationKey, nonce, 76)
    return {
      xor: (bytes: Uint8Array) => Buffer.from(chacha20(keys.slice(0, 32), keys.slice(32, 44), bytes)),
      macOf: (bytes: Buffer) => hmac(sha256, keys.slice(44), Buffer.concat([Buffer.from(nonce), bytes])),
    }
  }

  return {
    // No request comes near the 64 KiB from which the length takes six bytes.
    encrypt(text, nonce = crypto.randomBytes(32)) {
      const plain = Buffer.from(text)
      const padded = Buffer.alloc(2 + paddedLength(plain.length))
      padded.writeUInt16BE(plain.length, 0)
      padded.set(plain, 2)
      const { xor, macOf } = keyedBy(nonce)
      const encrypted = xor(padded)
      return base64(Uint8Array.of(VERSION, ...nonce, ...encrypted, ...macOf(encrypted)))
    },
    decrypt(content) {
      const payload = Buffer.from(content, 'base64')
      if (payload[0] !== VERSION || payload.length < 99) throw new Error('Not NIP-44, version 2')
      const { xor, macOf } = keyedBy(payload.subarray(1, 33))
      const encrypted = Buffer.from(payload.subarray(33, -32))
      if (!equalBytes(macOf(encrypted), payload.subarray(-32))) throw new Error('A wrong MAC')
      const padded = xor(encrypted)
      const short = padded.readUInt16BE(0)
      const [start, length] = short > 0 ? [2, short] : [6, padded.readUInt32BE(2)]
      if (padded.length !== start + paddedLength(length)) throw new Error('A wrong padding')
      return padded.toString('utf8', start, start + length)
    },
  }
}

/** `shared` is the x coordinate of the two keys' shared point. */
export const ciphersFor = (shared: Uint8Array): Record<Encryption, Cipher> => ({
  nip44_v2: nip44(shared),
  nip04: nip04(shared),
})

export const encryptionOf = (content: string): Encryption => (content.includes('?iv=') ? 'nip04' : 'nip44_v2')
