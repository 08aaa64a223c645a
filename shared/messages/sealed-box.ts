import sodium from 'sodium-native'
import type { KeyPair } from './owner-proof.ts'

// libsodium's sealed boxes: X25519 and XSalsa20-Poly1305. Boxes and public keys travel as hex.

export function boxKeyPair(seed: Buffer): KeyPair {
  const publicKey = Buffer.alloc(sodium.crypto_box_PUBLICKEYBYTES)
  const secretKey = Buffer.alloc(sodium.crypto_box_SECRETKEYBYTES)
  sodium.crypto_box_seed_keypair(publicKey, secretKey, seed)
  return { publicKey, secretKey }
}

export function sealTo(publicKey: string, message: Buffer): string {
  const box = Buffer.alloc(message.length + sodium.crypto_box_SEALBYTES)
  sodium.crypto_box_seal(box, message, Buffer.from(publicKey, 'hex'))
  return box.toString('hex')
}

/** Undefined for a box that was altered or sealed to another key. */
export function unseal({ publicKey, secretKey }: KeyPair, text: string): Buffer | undefined {
  const box = Buffer.from(text, 'hex')
  if (box.length < sodium.crypto_box_SEALBYTES) return undefined
  const message = Buffer.alloc(box.length - sodium.crypto_box_SEALBYTES)
  return sodium.crypto_box_seal_open(message, box, publicKey, secretKey) ? message : undefined
}
