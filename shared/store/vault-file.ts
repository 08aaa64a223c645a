import * as v from 'valibot'
import { PurserError } from '../errors.ts'
import { hex } from '../schema.ts'
import { parseStored } from './format.ts'

export const VAULT_FILE = 'vault.json'
export const VAULT_FORMAT = 1

/**
 * The open fields are hints for use while locked; the boxes hold the truth. The format fixes the
 * cost of Argon2id, so an edited file cannot make the owner's client derive a weaker key.
 */
export const VaultFile = v.object({
  format: v.literal(VAULT_FORMAT),
  salt: hex(16),
  /** The public key that the passphrase gives. */
  owner: hex(32),
  /** The public key that signs the journal. */
  journal: hex(32),
  sandbox: v.boolean(),
  testnet: v.optional(v.boolean(), false),
  /** The secrets, encrypted under the passphrase. */
  box: v.string(),
  /** The same, encrypted under the recovery phrase. Absent while there is no wallet. */
  recovery: v.optional(v.string()),
})
export type VaultFile = v.InferOutput<typeof VaultFile>

export function parseVaultFile(text: string): VaultFile {
  const hint = 'Put back a copy, or run `purser init --import` in a new home with the recovery phrase.'
  return parseStored(VaultFile, text, { name: VAULT_FILE, format: VAULT_FORMAT, code: 'damaged_vault', hint })
}

export const notInitialized = (): PurserError =>
  new PurserError('not_initialized', 'This home is not set up yet.', 'Run `purser init`.')

export const alreadyInitialized = (): PurserError =>
  new PurserError(
    'wallet_exists',
    'This home is set up already, and is never overwritten.',
    'Use another --home, or `purser wallet create` if it has no wallet.',
  )

export const walletExists = (): PurserError =>
  new PurserError('wallet_exists', 'This home has a wallet already.', 'Use another --home for a second one.')

export const noWallet = (): PurserError =>
  new PurserError('no_wallet', 'This home has no wallet.', 'The owner makes one with `purser wallet create`.')

export const wrongPassphrase = (): PurserError =>
  new PurserError(
    'wrong_passphrase',
    'The passphrase is wrong.',
    'Try again, or set a new one from the recovery phrase with `purser wallet recover`.',
  )

export const locked = (): PurserError =>
  new PurserError('locked', 'The wallet is locked.', 'The owner opens it with `purser unlock`.')
