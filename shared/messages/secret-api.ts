import * as v from 'valibot'
import { Draft } from '../config/sealed.ts'
import { CONNECTION_KEY, Connection } from '../families/lightning/connection.ts'
import { ACCESS_KEY, Access } from '../families/rgb/chain.ts'
import { Chain } from '../money/assets.ts'
import { PhoneSecret } from '../phone/api.ts'
import { hex, integer, Nothing, text } from '../schema.ts'
import type { Api } from './api.ts'
import { Device } from './devices.ts'
import { WalletState, walletApi } from './wallet-api.ts'

/** What the owner's client derives from a passphrase. The passphrase itself never leaves the client. */
export const Credentials = v.object({ salt: hex(16), vaultKey: hex(32), owner: hex(32) })
export type Credentials = v.InferOutput<typeof Credentials>

const phrase = text(1000)
const NewWallet = v.object({ phrase: v.optional(v.string()) })

export const Unlocking = v.object({
  vaultKey: hex(32),
  seconds: v.optional(integer(1)),
  /** For one action of the owner's on a locked wallet: agents stay locked out. */
  ownerOnly: v.optional(v.boolean(), false),
})
export type Unlocking = v.InferOutput<typeof Unlocking>

/** What the owner must see at unlock, to notice a rollback that the chains cannot show. */
export const Unlocked = v.object({
  ...WalletState.entries,
  sealedAt: v.optional(v.number()),
  devices: v.array(Device),
  address: v.optional(v.string()),
})
export type Unlocked = v.InferOutput<typeof Unlocked>

/** Served only on the pipe that the isolate inherits from the owner's client, and never by the daemon. */
export const secretApi = {
  create: {
    params: v.object({
      credentials: Credentials,
      draft: Draft,
      wallet: v.boolean(),
      phrase: v.optional(phrase),
      sandbox: v.boolean(),
      testnet: v.optional(v.boolean(), false),
    }),
    result: v.object({ ...NewWallet.entries, address: v.optional(v.string()) }),
  },
  addWallet: { params: v.object({ vaultKey: hex(32), phrase: v.optional(phrase) }), result: NewWallet },
  export: { params: v.object({ vaultKey: hex(32) }), result: v.object({ phrase: v.string() }) },
  /** Derives the wallet's address on each of these chains. */
  addresses: {
    params: v.object({ vaultKey: hex(32), chains: v.array(v.pick(Chain, ['name', 'family', 'network'])) }),
    result: walletApi.addresses.result,
  },
  /** Encrypts the secret of a phone or of the owner's node for the unlocked wallet, which gets it by way of the daemon. */
  encryptSecret: {
    params: v.object({
      vaultKey: hex(32),
      purpose: v.picklist(['phone-secret', CONNECTION_KEY, ACCESS_KEY]),
      secret: v.union([PhoneSecret, Connection, Access]),
    }),
    result: v.object({ box: v.string() }),
  },
  rekey: { params: v.object({ vaultKey: hex(32), credentials: Credentials }), result: Nothing },
  recover: { params: v.object({ phrase, credentials: Credentials }), result: Nothing },
  /** Run on a backup as it is restored. */
  restored: { params: v.object({ vaultKey: hex(32) }), result: Nothing },
  unlock: { params: Unlocking, result: Unlocked },
} satisfies Api
export type SecretApi = typeof secretApi
