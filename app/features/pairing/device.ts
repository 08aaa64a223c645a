import { mkdirSync, readFileSync } from 'node:fs'
import crypto from 'hypercore-crypto'
import * as v from 'valibot'
import writeFileAtomic from 'write-file-atomic'
import { Bootstrap } from '../../../shared/config/swarm.ts'
import { PurserError } from '../../../shared/errors.ts'
import type { KeyPair } from '../../../shared/messages/owner-proof.ts'
import { boxKeyPair, sealTo, unseal } from '../../../shared/messages/sealed-box.ts'
import type { Credentials } from '../../../shared/messages/secret-api.ts'
import { PAIRING_FORMAT, parsePairingFile } from '../../../shared/messages/unlock-api.ts'
import { hex, parse } from '../../../shared/schema.ts'
import type { Home } from '../../home/home.ts'
import { DEVICE_FILE, deviceFileOf } from './paired.ts'

/** All that is not in `box` serves without the passphrase, and can do no more than an agent can. */
const DeviceFile = v.object({
  format: v.literal(PAIRING_FORMAT),
  hostKey: hex(32),
  bootstrap: Bootstrap,
  linkSeed: hex(32),
  salt: hex(16),
  box: v.string(),
})
type DeviceFile = v.InferOutput<typeof DeviceFile>

/** The isolate's key is in the box, so that nobody without the passphrase can pin another. */
const DeviceSecrets = v.object({ signingSeed: hex(32), unlockSeed: hex(32), isolateKey: hex(32) })
export type DeviceSecrets = v.InferOutput<typeof DeviceSecrets>

export const randomHex = (): string => crypto.randomBytes(32).toString('hex')
export const keyPairOf = (seed: string): KeyPair => crypto.keyPair(Buffer.from(seed, 'hex'))
export const publicKeyOf = (seed: string): string => keyPairOf(seed).publicKey.toString('hex')

// The public half is stored nowhere, so only the passphrase can make a box as well as open one.
const boxKeysOf = ({ vaultKey }: Credentials): KeyPair => boxKeyPair(Buffer.from(vaultKey, 'hex'))

export function readDeviceFile(home: Home): DeviceFile {
  return parsePairingFile(DEVICE_FILE, DeviceFile, readFileSync(deviceFileOf(home), 'utf8'))
}

export function openDeviceSecrets(home: Home, credentials: Credentials): DeviceSecrets {
  const secrets = unseal(boxKeysOf(credentials), readDeviceFile(home).box)
  if (secrets) return parse(DeviceSecrets, JSON.parse(secrets.toString()))
  throw new PurserError(
    'wrong_passphrase',
    'The passphrase is wrong.',
    'Use the one that was set on this device when it joined. If that is lost, pair again.',
  )
}

export async function writeDeviceFile(
  home: Home,
  credentials: Credentials,
  open: Pick<DeviceFile, 'hostKey' | 'bootstrap' | 'linkSeed'>,
  secrets: DeviceSecrets,
): Promise<void> {
  const box = sealTo(boxKeysOf(credentials).publicKey.toString('hex'), Buffer.from(JSON.stringify(secrets)))
  const file: DeviceFile = { format: PAIRING_FORMAT, ...open, salt: credentials.salt, box }
  mkdirSync(home.dir, { recursive: true, mode: 0o700 })
  await writeFileAtomic(deviceFileOf(home), `${JSON.stringify(file, null, 2)}\n`, { mode: 0o600 })
}
