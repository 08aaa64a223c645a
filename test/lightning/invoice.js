// Invoices of a node that does not exist.
import { randomBytes } from 'node:crypto'
import { secp256k1 } from '@noble/curves/secp256k1.js'
import { bech32 } from '@scure/base'

const KEY = Buffer.alloc(32, 7)
export const PAYEE = Buffer.from(secp256k1.getPublicKey(KEY)).toString('hex')

const wordsOf = (number, length) =>
  [...number.toString(32).padStart(length, '0')].map((digit) => parseInt(digit, 32))
export const field = (type, words) => [type, ...wordsOf(words.length, 2), ...words]

/** A route hint, from each hop's base fee and millionths. */
export function routeOf(...hops) {
  const bytes = Buffer.alloc(51 * hops.length, 2)
  for (const [at, [base, millionths]] of hops.entries()) {
    bytes.writeUInt32BE(base, 51 * at + 41)
    bytes.writeUInt32BE(millionths, 51 * at + 45)
  }
  return field(3, bech32.toWords(bytes))
}

/** `more` are the words of further fields. */
export function invoiceOf({
  features = [16, 8, 0],
  prefix,
  time = Math.floor(Date.now() / 1000),
  hash = randomBytes(32),
  more = [],
  key = KEY,
}) {
  const words = [
    ...wordsOf(time, 7),
    ...field(1, bech32.toWords(hash)),
    ...field(16, bech32.toWords(Buffer.alloc(32, 1))),
    ...field(13, []),
    // The features var_onion_optin and payment_secret.
    ...field(5, features),
    ...more,
  ]
  const bits = words.map((word) => word.toString(2).padStart(5, '0')).join('')
  const data = bits.match(/.{1,8}/g).map((byte) => parseInt(byte.padEnd(8, '0'), 2))
  const [recovery, ...signature] = secp256k1.sign(Buffer.from([...Buffer.from(prefix), ...data]), key, {
    format: 'recovered',
  })
  return bech32.encode(prefix, [...words, ...bech32.toWords(Uint8Array.of(...signature, recovery))], false)
}
