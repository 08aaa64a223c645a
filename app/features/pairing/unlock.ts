import type * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { caller } from '../../../shared/messages/api.ts'
import { parseJson } from '../../../shared/messages/link.ts'
import type { SignedAction } from '../../../shared/messages/owner-action.ts'
import { isSigned, signAction } from '../../../shared/messages/owner-proof.ts'
import { sealTo } from '../../../shared/messages/sealed-box.ts'
import { type Credentials, Unlocked, type Unlocking } from '../../../shared/messages/secret-api.ts'
import {
  addressProofApi,
  SignedAddresses,
  UnlockOffer,
  unlockApi,
} from '../../../shared/messages/unlock-api.ts'
import { parse } from '../../../shared/schema.ts'
import { locked } from '../../../shared/store/vault-file.ts'
import { type DaemonCalls, ensureDaemon } from '../../daemon/client.ts'
import type { Home } from '../../home/home.ts'
import { type DeviceSecrets, keyPairOf, openDeviceSecrets, publicKeyOf, randomHex } from './device.ts'

type Terms = Partial<Omit<Unlocking, 'vaultKey'>>

function fromIsolate<S extends v.GenericSchema>(
  isolateKey: string,
  schema: S,
  signed: SignedAction,
  challenge: string,
): v.InferOutput<S> {
  if (signed.key === isolateKey && signed.challenge === challenge && isSigned(signed)) {
    return parse(schema, parseJson(signed.action), 'invalid_answer')
  }
  throw new PurserError(
    'wrong_server',
    'The answer was not signed by the wallet that this device was paired with.',
    'Look at the server before you pair again.',
  )
}

const isolateOf = ({ link }: DaemonCalls) =>
  caller({ ...unlockApi, ...addressProofApi }, (method, params) => link.request(`wallet/${method}`, params))

/** Unlocks a server's wallet. The secret is sealed to a key that the pinned isolate has just vouched for. */
export async function unlockServer(
  daemon: DaemonCalls,
  { signingSeed, unlockSeed, isolateKey }: DeviceSecrets,
  unlocking: Terms,
): Promise<Unlocked> {
  const call = isolateOf(daemon)

  const { devices } = await daemon.wallet('devices', {})
  if (!devices.some(({ key, unlocks }) => unlocks && key === publicKeyOf(signingSeed))) {
    throw new PurserError(
      'not_over_link',
      'This device was paired without the right to unlock.',
      'Run `purser unlock` on the server. If no agent can read its home, pair again with `purser pair --unlock`.',
    )
  }
  // As on the server, an unlock always begins with a new isolate.
  await daemon.wallet('lock', {})
  const nonce = randomHex()
  const { boxKey, challenge } = fromIsolate(
    isolateKey,
    UnlockOffer,
    await call('unlockOffer', { nonce }),
    nonce,
  )
  const box = sealTo(boxKey, Buffer.from(unlockSeed, 'hex'))
  const request = signAction(keyPairOf(signingSeed), challenge, { type: 'unlock', box, ...unlocking })
  return fromIsolate(isolateKey, Unlocked, await call('unlockByDevice', request), request.signature)
}

export async function unlockFromDevice(
  home: Home,
  credentials: Credentials,
  unlocking: Terms,
): Promise<Unlocked> {
  const secrets = openDeviceSecrets(home, credentials)
  const daemon = await ensureDaemon(home)
  return unlockServer(daemon, secrets, unlocking).finally(daemon.link.close)
}

/** The addresses of the server's wallet, as the isolate that this device has pinned gives them. */
export async function serverAddresses(home: Home, credentials: Credentials) {
  const { isolateKey } = openDeviceSecrets(home, credentials)
  const daemon = await ensureDaemon(home)
  try {
    if ((await daemon.wallet('state', {})).locked) throw locked()
    const nonce = randomHex()
    const signed = await isolateOf(daemon)('signedAddresses', { nonce })
    return fromIsolate(isolateKey, SignedAddresses, signed, nonce).answer.addresses
  } finally {
    daemon.link.close()
  }
}
