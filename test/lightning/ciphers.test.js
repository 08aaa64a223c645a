import { secp256k1 } from '@noble/curves/secp256k1.js'
import test from 'brittle'
import { ciphersFor } from '../../wallet/keys/nostr-ciphers.ts'

const numbered = (number) => Buffer.from(`${number}`.padStart(64, '0'), 'hex')
const { nip44_v2: cipher } = ciphersFor(
  secp256k1.getSharedSecret(numbered(1), secp256k1.getPublicKey(numbered(2))).subarray(1),
)
const PAYLOAD =
  'AgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABee0G5VSK0/9YypIObAtDKfYEAjD35uVkHyB0F4DwrcNaCXlCWZKaArsGrY6M9wnuTMxWfp1RTN9Xga8no+kF5Vsb'

test("NIP-44's own example", (t) => {
  t.is(cipher.encrypt('a', numbered(1)), PAYLOAD)
  t.is(cipher.decrypt(PAYLOAD), 'a')
})

test('NIP-44 pads as its specification says, and refuses what was altered', (t) => {
  const padded = { 32: 32, 33: 64, 256: 256, 257: 320, 513: 640, 1025: 1280 }
  for (const [length, expected] of Object.entries(padded)) {
    const payload = cipher.encrypt('a'.repeat(length))
    t.alike([atob(payload).length - 67, cipher.decrypt(payload).length], [expected, Number(length)])
  }
  t.exception(() => cipher.decrypt(PAYLOAD.replace('ee0G', 'ee0H')), /MAC/)
  t.exception(() => cipher.decrypt(`#${PAYLOAD.slice(1)}`), /version 2/)
})
