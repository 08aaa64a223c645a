import crypto from 'hypercore-crypto'
import sodium from 'sodium-native'

// XChaCha20-Poly1305 with a random nonce, as hex.

const NONCE_BYTES = sodium.crypto_aead_xchacha20poly1305_ietf_NPUBBYTES
const TAG_BYTES = sodium.crypto_aead_xchacha20poly1305_ietf_ABYTES

export function encrypt(value: unknown, key: Buffer): string {
  const message = Buffer.from(JSON.stringify(value))
  const nonce = crypto.randomBytes(NONCE_BYTES)
  const box = Buffer.alloc(message.length + TAG_BYTES)
  sodium.crypto_aead_xchacha20poly1305_ietf_encrypt(box, message, null, null, nonce, key)
  return Buffer.concat([nonce, box]).toString('hex')
}

/** Undefined for a wrong key or an altered box. */
export function decrypt(text: string, key: Buffer): unknown {
  const box = Buffer.from(text, 'hex')
  const message = Buffer.alloc(Math.max(0, box.length - NONCE_BYTES - TAG_BYTES))
  try {
    const [nonce, sealed] = [box.subarray(0, NONCE_BYTES), box.subarray(NONCE_BYTES)]
    sodium.crypto_aead_xchacha20poly1305_ietf_decrypt(message, null, sealed, null, nonce, key)
  } catch {
    return undefined
  }
  return JSON.parse(message.toString())
}
