// The key by which a paired device knows this isolate, whatever relays their messages.
import path from 'bare-path'
import crypto from 'hypercore-crypto'
import { PurserError } from '../../shared/errors.ts'
import { dispatcher } from '../../shared/messages/api.ts'
import type { Handler } from '../../shared/messages/link.ts'
import { type KeyPair, signAction } from '../../shared/messages/owner-proof.ts'
import {
  addressProofApi,
  ISOLATE_KEY_FILE,
  KeyFile,
  parsePairingFile,
} from '../../shared/messages/unlock-api.ts'
import { readIfPresent } from '../store/disk.ts'

export function pinnedKeys(home: string): KeyPair {
  const content = readIfPresent(path.join(home, ISOLATE_KEY_FILE))
  if (content === undefined) {
    throw new PurserError('not_paired', `The server has no ${ISOLATE_KEY_FILE}.`, 'Pair again.')
  }
  return crypto.keyPair(Buffer.from(parsePairingFile(ISOLATE_KEY_FILE, KeyFile, content).seed, 'hex'))
}

/** Has an unlocked wallet also sign its addresses for a device. */
export function withAddressProof(home: string, handle: Handler): Handler {
  const prove = dispatcher(addressProofApi, {
    signedAddresses: async ({ nonce }) =>
      signAction(pinnedKeys(home), nonce, { type: 'addresses', answer: await handle('addresses', {}) }),
  })
  return (method, params) =>
    Object.hasOwn(addressProofApi, method) ? prove(method, params) : handle(method, params)
}
