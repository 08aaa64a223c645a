import crypto from 'hypercore-crypto'
import sodium from 'sodium-native'
import { PurserError } from '../../shared/errors.ts'
import type { KeyPair } from '../../shared/messages/owner-proof.ts'
import type { Credentials } from '../../shared/messages/secret-api.ts'
import { wrongPassphrase } from '../../shared/store/vault-file.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { readVaultFile } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'

export const MIN_PASSPHRASE_LENGTH = 12

// Argon2id as vault format 1 fixes it: libsodium's "moderate".
const PASSES = 3
const MEMORY_BYTES = 256 * 1024 * 1024

/** What the passphrase gives: the key to the vault, and the key that signs the owner's actions. */
export interface OwnerKeys {
  credentials: Credentials
  signing: KeyPair
}

async function derive(passphrase: string, salt: Buffer): Promise<OwnerKeys> {
  const secret = Buffer.alloc(64)
  // The same passphrase may be composed differently by another keyboard.
  const typed = Buffer.from(passphrase.normalize('NFKD'))
  await new Promise<void>((resolve, reject) => {
    sodium.crypto_pwhash_async(
      secret,
      typed,
      salt,
      PASSES,
      MEMORY_BYTES,
      sodium.crypto_pwhash_ALG_ARGON2ID13,
      (error) => (error ? reject(error) : resolve()),
    )
  })
  const signing = crypto.keyPair(secret.subarray(32))
  const credentials = {
    salt: salt.toString('hex'),
    vaultKey: secret.toString('hex', 0, 32),
    owner: signing.publicKey.toString('hex'),
  }
  sodium.sodium_memzero(secret)
  return { credentials, signing }
}

export function checkNewPassphrase(passphrase: string): void {
  const { length } = [...passphrase]
  if (length >= MIN_PASSPHRASE_LENGTH) return
  throw new PurserError(
    'weak_passphrase',
    `A passphrase has at least ${MIN_PASSPHRASE_LENGTH} characters, and this one has ${length}.`,
    'Five or more random words make a good one. The agent can read the vault, and guess at it offline.',
  )
}

/** The keys for a passphrase that is being set. */
export async function newKeys(passphrase: string): Promise<OwnerKeys> {
  checkNewPassphrase(passphrase)
  return derive(passphrase, crypto.randomBytes(sodium.crypto_pwhash_SALTBYTES))
}

/** On a paired device the passphrase opens the device's own secrets, and its key signs. */
async function deviceKeys(home: Home, passphrase: string): Promise<OwnerKeys> {
  const { keyPairOf, openDeviceSecrets, readDeviceFile } = await import('../features/pairing/device.ts')
  const { credentials } = await derive(passphrase, Buffer.from(readDeviceFile(home).salt, 'hex'))
  return { credentials, signing: keyPairOf(openDeviceSecrets(home, credentials).signingSeed) }
}

/** The keys for the home's passphrase. A wrong one is refused here, before anything is restarted. */
export async function ownerKeys(home: Home, passphrase: string): Promise<OwnerKeys> {
  if (isPaired(home)) return deviceKeys(home, passphrase)
  return keysFor(readVaultFile(home), passphrase)
}

/** The keys for a vault or a backup, which names its salt and the owner key that the passphrase must give. */
export async function keysFor(
  { salt, owner }: Omit<Credentials, 'vaultKey'>,
  passphrase: string,
): Promise<OwnerKeys> {
  const keys = await derive(passphrase, Buffer.from(salt, 'hex'))
  if (keys.credentials.owner !== owner) throw wrongPassphrase()
  return keys
}
