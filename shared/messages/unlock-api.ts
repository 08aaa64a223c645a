import * as v from 'valibot'
import { hex, text } from '../schema.ts'
import { parseStored } from '../store/format.ts'
import type { Api } from './api.ts'
import { SignedAction } from './owner-action.ts'
import { Unlocking } from './secret-api.ts'
import { walletApi } from './wallet-api.ts'

export const PAIRING_FORMAT = 1

/** The key by which devices find this home on the DHT. */
export const HOST_KEY_FILE = 'link-key.json'
/** The key by which devices know this home's isolate, which has no other while it is locked. */
export const ISOLATE_KEY_FILE = 'isolate-key.json'

export const KeyFile = v.object({ format: v.literal(PAIRING_FORMAT), seed: hex(32) })

export function parsePairingFile<S extends v.GenericSchema>(
  name: string,
  schema: S,
  content: string,
): v.InferOutput<S> {
  const hint = 'Remove it, and pair again.'
  return parseStored(schema, content, { name, format: PAIRING_FORMAT, code: 'damaged_pairing', hint })
}

/** `boxKey` exists only in the memory of one locked isolate. */
export const UnlockOffer = v.object({
  type: v.literal('unlock-offer'),
  boxKey: hex(32),
  challenge: text(200),
})

/** `box` is the seed of the device's unlock key, sealed to the offer's `boxKey`. */
export const UnlockRequest = v.object({
  type: v.literal('unlock'),
  box: hex(80),
  ...v.omit(Unlocking, ['vaultKey']).entries,
})

/** Served by a locked isolate, as "wallet/METHOD" of the daemon. */
export const unlockApi = {
  /** An UnlockOffer, signed by the isolate's key over the device's nonce. */
  unlockOffer: { params: v.object({ nonce: hex(32) }), result: SignedAction },
  /** Takes an UnlockRequest that a device signed. Gives Unlocked, signed over that signature. */
  unlockByDevice: { params: SignedAction, result: SignedAction },
} satisfies Api

export const SignedAddresses = v.object({ type: v.literal('addresses'), answer: walletApi.addresses.result })

/** Served by an unlocked isolate, in the same way. */
export const addressProofApi = {
  /** SignedAddresses, signed by the isolate's key over the device's nonce. */
  signedAddresses: { params: v.object({ nonce: hex(32) }), result: SignedAction },
} satisfies Api
