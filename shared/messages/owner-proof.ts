import b4a from 'b4a'
import sodium from 'sodium-native'
import { PurserError } from '../errors.ts'
import { parseJson } from './link.ts'
import type { SignedAction } from './owner-action.ts'

const CHALLENGE_LIFE_MS = 60_000

export interface KeyPair {
  publicKey: Buffer
  secretKey: Buffer
}

const signable = (challenge: string, action: string): Buffer =>
  Buffer.from(`purser/owner-action@1\n${challenge}\n${action}`)

export function signAction(keys: KeyPair, challenge: string, value: object): SignedAction {
  const action = JSON.stringify(value)
  const signature = Buffer.alloc(sodium.crypto_sign_BYTES)
  sodium.crypto_sign_detached(signature, signable(challenge, action), keys.secretKey)
  return {
    action,
    challenge,
    key: b4a.toString(keys.publicKey, 'hex'),
    signature: b4a.toString(signature, 'hex'),
  }
}

/** Whether `key` made the signature. It says nothing of whose key that is, or of the challenge. */
export function isSigned({ action, challenge, key, signature }: SignedAction): boolean {
  return sodium.crypto_sign_verify_detached(
    Buffer.from(signature, 'hex'),
    signable(challenge, action),
    Buffer.from(key, 'hex'),
  )
}

export interface OwnerCheck {
  challenge(): string
  /** Returns the action if one of the owner's keys signed it over a fresh challenge, which it uses up. */
  verify(signed: SignedAction): unknown
}

/**
 * Challenges carry their own proof of origin and time. Nothing is stored until a signature is good,
 * so a flood of requests cannot push out the owner's. `elapsed` is a monotonic clock in milliseconds.
 */
export function createOwnerCheck(isOwnerKey: (key: string) => boolean, elapsed: () => number): OwnerCheck {
  const secret = Buffer.alloc(sodium.crypto_auth_KEYBYTES)
  sodium.randombytes_buf(secret)
  const used = new Map<string, number>()
  let count = 0

  function stamped(issuedAt: number, serial: number): string {
    const tag = Buffer.alloc(sodium.crypto_auth_BYTES)
    sodium.crypto_auth(tag, Buffer.from(`${issuedAt}:${serial}`), secret)
    return `${issuedAt}:${serial}:${b4a.toString(tag, 'hex')}`
  }

  return {
    challenge: () => stamped(Math.floor(elapsed()), ++count),
    verify(signed) {
      const { action, challenge, key } = signed
      if (!isOwnerKey(key) || !isSigned(signed)) {
        throw new PurserError('not_owner', 'This was not signed by the owner.', 'Check the passphrase.')
      }
      const oldest = elapsed() - CHALLENGE_LIFE_MS
      const [issuedAt = 0, serial = 0] = challenge.split(':', 2).map(Number)
      if (challenge !== stamped(issuedAt, serial) || issuedAt < oldest || used.has(challenge)) {
        throw new PurserError(
          'stale_challenge',
          'This signature is too old or was used before.',
          'Try again.',
        )
      }
      for (const [spent, at] of used) if (at < oldest) used.delete(spent)
      used.set(challenge, issuedAt)
      return parseJson(action)
    },
  }
}
