import path from 'bare-path'
import crypto from 'hypercore-crypto'
import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import type { KeyPair } from '../../shared/messages/owner-proof.ts'
import type { Credentials } from '../../shared/messages/secret-api.ts'
import { hex, parse } from '../../shared/schema.ts'
import {
  notInitialized,
  noWallet,
  VAULT_FILE,
  VAULT_FORMAT,
  type VaultFile,
  walletExists,
  wrongPassphrase,
} from '../../shared/store/vault-file.ts'
import { decrypt, encrypt } from '../store/box.ts'
import { writeAtomically } from '../store/disk.ts'
import { readVault } from '../store/vault-file.ts'
import { entropyOf, phraseOf } from './phrase.ts'

const ENTROPY_BYTES = 16

const Secrets = v.object({
  /** The source of every key that is not a chain's. It is the home's own, so two homes never share a journal. */
  root: hex(32),
  /** The recovery phrase, as BIP-39 entropy. */
  entropy: v.optional(v.string()),
  /** An imported wallet may have a history that the journal has not seen. */
  imported: v.boolean(),
  sandbox: v.boolean(),
  /** Such a wallet is never sealed onto a chain with real money. */
  testnet: v.optional(v.boolean(), false),
  salt: hex(16),
  owner: hex(32),
})
export type Secrets = v.InferOutput<typeof Secrets>

const bytes = (text: string): Buffer => Buffer.from(text, 'hex')
const derive = (purpose: string, secret: Buffer): Buffer =>
  crypto.hash([Buffer.from(`purser/${purpose}\n`), secret])

export const keyFor = (secrets: Secrets, purpose: string): Buffer => derive(purpose, bytes(secrets.root))

export const keyPairFor = (secrets: Secrets, purpose: string): KeyPair =>
  crypto.keyPair(keyFor(secrets, purpose))

const unbox = (box: string, key: Buffer): Secrets | undefined => parse(v.optional(Secrets), decrypt(box, key))

function requireVault(home: string): VaultFile {
  const vault = readVault(home)
  if (!vault) throw notInitialized()
  return vault
}

function hintsOf(secrets: Secrets): Omit<VaultFile, 'box' | 'recovery'> {
  const { salt, owner, sandbox, testnet } = secrets
  const journal = keyPairFor(secrets, 'journal').publicKey.toString('hex')
  return { format: VAULT_FORMAT, salt, owner, journal, sandbox, testnet }
}

export function writeVault(home: string, secrets: Secrets, vaultKey: string): void {
  const vault: VaultFile = {
    ...hintsOf(secrets),
    box: encrypt(secrets, bytes(vaultKey)),
    recovery: secrets.entropy && encrypt(secrets, derive('recovery', bytes(secrets.entropy))),
  }
  writeAtomically(path.join(home, VAULT_FILE), `${JSON.stringify(vault, null, 2)}\n`)
}

export function openVault(home: string, vaultKey: string): Secrets {
  const { box, recovery: _, ...hints } = requireVault(home)
  const secrets = unbox(box, bytes(vaultKey))
  if (!secrets) throw wrongPassphrase()
  if (JSON.stringify(hints) !== JSON.stringify(hintsOf(secrets))) {
    throw new PurserError('damaged_vault', `${VAULT_FILE} was altered.`, 'Run `purser wallet recover`.')
  }
  return secrets
}

export function newSecrets({ salt, owner }: Credentials, sandbox: boolean, testnet = false): Secrets {
  return { root: crypto.randomBytes(32).toString('hex'), imported: false, sandbox, testnet, salt, owner }
}

/** Adds a new wallet, or the one that a phrase opens. */
export function withWallet(secrets: Secrets, phrase?: string): Secrets {
  if (secrets.entropy) throw walletExists()
  if (secrets.sandbox && phrase !== undefined) {
    throw new PurserError('sandbox', "A sandbox's wallet is always new.", 'Import into a home of its own.')
  }
  const entropy = phrase === undefined ? crypto.randomBytes(ENTROPY_BYTES) : entropyOf(phrase)
  return { ...secrets, entropy: entropy.toString('hex'), imported: phrase !== undefined }
}

export function recoveryPhrase({ entropy }: Secrets): string {
  if (!entropy) throw noWallet()
  return phraseOf(bytes(entropy))
}

export function openVaultByPhrase(home: string, phrase: string): Secrets {
  const { recovery } = requireVault(home)
  if (!recovery) throw noWallet()
  const secrets = unbox(recovery, derive('recovery', entropyOf(phrase)))
  if (secrets) return secrets
  const hint = 'To open that other wallet, run `purser init --import` with another --home.'
  throw new PurserError('wrong_phrase', "This is a valid phrase, but not this wallet's.", hint)
}

export function rekeyVault(home: string, secrets: Secrets, { salt, owner, vaultKey }: Credentials): void {
  writeVault(home, { ...secrets, salt, owner }, vaultKey)
}
