import { once } from 'node:events'
import { existsSync, mkdirSync, writeFileSync } from 'node:fs'
import { parseConfig, walletSettingsOf } from '../../shared/config/config.ts'
import type { Draft } from '../../shared/config/sealed.ts'
import { PurserError } from '../../shared/errors.ts'
import { type Caller, caller, type Params, type Result } from '../../shared/messages/api.ts'
import { openLink } from '../../shared/messages/link.ts'
import { type SecretApi, secretApi } from '../../shared/messages/secret-api.ts'
import type { Chain } from '../../shared/money/assets.ts'
import { TEMPLATES } from '../../shared/policy/templates.ts'
import { alreadyInitialized } from '../../shared/store/vault-file.ts'
import { ifRunning, reloadDaemon } from '../daemon/client.ts'
import { pipeOf, spawnIsolate, TWO_WAY } from '../daemon/isolate.ts'
import { refuseOnDevice } from '../features/pairing/paired.ts'
import { readConfig, readDraft } from '../home/drafts.ts'
import { type Home, readText } from '../home/home.ts'
import { agentToken, rotateToken } from '../home/token.ts'
import type { OwnerKeys } from './keys.ts'
import { setNeedsBackup } from './phrase-backup.ts'

/** A testnet home has a port of its own, so that it runs beside the real one. */
export const newConfig = (testnet: boolean): object => ({
  schemaVersion: 1,
  ...(testnet && { network: 'testnet' }),
  mode: 'enforce',
  http: { host: '127.0.0.1', port: testnet ? 3430 : 3420 },
  chains: {},
})

/** Work on the vault runs in an isolate of this process's own, so the phrase never passes the daemon. */
async function inPrivateIsolate<T>(home: Home, work: (call: Caller<SecretApi>) => Promise<T>): Promise<T> {
  refuseOnDevice(home, 'work on a vault')
  const isolate = spawnIsolate(home, { owner: TWO_WAY })
  const ended = once(isolate, 'exit')
  const link = openLink(pipeOf(isolate, 4))
  try {
    return await work(caller(secretApi, link.request))
  } finally {
    link.close()
    await ended
  }
}

/** An unlocked isolate still holds the vault as it was, with the old owner key. */
async function lockRunning(home: Home): Promise<void> {
  await ifRunning(home, ({ wallet }) => wallet('lock', {}))
}

export interface Setup {
  template?: keyof typeof TEMPLATES
  /** The text that the owner chose, which stands in for both the template and policy.yaml. */
  policy?: string
  /** False for a home that only runs the gate. */
  wallet?: boolean
  /** A recovery phrase to import. */
  phrase?: string
  sandbox?: boolean
  testnet?: boolean
}

function writeFirstConfig(home: Home, testnet: boolean): void {
  mkdirSync(home.dir, { recursive: true, mode: 0o700 })
  if (!existsSync(home.config)) writeFileSync(home.config, `${JSON.stringify(newConfig(testnet), null, 2)}\n`)
}

/** Readies a home in which the app is to make a testnet wallet. The app goes by config.json. */
export function draftTestnet(home: Home): void {
  writeFirstConfig(home, true)
  if (readConfig(home.config).network === 'testnet') return
  throw new PurserError(
    'invalid_config',
    `${home.config} is not for a testnet.`,
    'Add "network": "testnet" to it, or use another --home.',
  )
}

/** What a new home would seal: this policy, with the config.json that is there or the one that it would get. */
export function firstDraft(home: Home, text: string, testnet: boolean): Promise<Draft> {
  const config = existsSync(home.config) ? readConfig(home.config) : parseConfig(newConfig(testnet))
  if (config.network === 'testnet' && !testnet) {
    const message = `${home.config} is for a testnet, and this would make a wallet for real money.`
    throw new PurserError(
      'invalid_config',
      message,
      'Run `purser init --network testnet`, or use another --home.',
    )
  }
  return readDraft(home, text, walletSettingsOf(config))
}

/**
 * Sets up a home and seals its first policy. A config.json or policy.yaml that is there already is kept,
 * and is what gets sealed. Returns the phrase of a new wallet.
 */
export async function initHome(
  home: Home,
  keys: OwnerKeys,
  setup: Setup = {},
): Promise<Result<SecretApi, 'create'>> {
  const { template = 'everyday', wallet = true, phrase, sandbox = false, testnet = false } = setup
  if (existsSync(home.vault)) throw alreadyInitialized()
  const draft = await firstDraft(home, setup.policy ?? readText(home.policy) ?? TEMPLATES[template], testnet)
  mkdirSync(home.dir, { recursive: true, mode: 0o700 })
  setNeedsBackup(home, wallet && phrase === undefined && !sandbox)
  const { credentials } = keys
  const made = await inPrivateIsolate(home, (call) =>
    call('create', { credentials, draft, wallet, phrase, sandbox, testnet }),
  )
  writeFirstConfig(home, testnet)
  if (!existsSync(home.policy)) writeFileSync(home.policy, draft.text)
  agentToken(home)
  await reloadDaemon(home)
  return made
}

/** Adds a wallet to a home that has none, and returns the phrase of a new one. */
export async function createWallet(
  home: Home,
  { credentials }: OwnerKeys,
  phrase?: string,
): Promise<{ phrase?: string }> {
  const made = await inPrivateIsolate(home, (call) =>
    call('addWallet', { vaultKey: credentials.vaultKey, phrase }),
  )
  setNeedsBackup(home, phrase === undefined)
  await lockRunning(home)
  return made
}

export async function exportPhrase(home: Home, { credentials }: OwnerKeys): Promise<string> {
  return (await inPrivateIsolate(home, (call) => call('export', { vaultKey: credentials.vaultKey }))).phrase
}

export const deriveAddresses = (home: Home, { credentials }: OwnerKeys, chains: Chain[]) =>
  inPrivateIsolate(home, (call) => call('addresses', { vaultKey: credentials.vaultKey, chains }))

export async function encryptSecret(
  home: Home,
  { credentials }: OwnerKeys,
  purpose: Params<SecretApi, 'encryptSecret'>['purpose'],
  secret: Params<SecretApi, 'encryptSecret'>['secret'],
): Promise<string> {
  const { vaultKey } = credentials
  return (await inPrivateIsolate(home, (call) => call('encryptSecret', { vaultKey, purpose, secret }))).box
}

/** Leaves the wallet locked. */
export async function changePassphrase(
  home: Home,
  keys: OwnerKeys,
  { credentials }: OwnerKeys,
): Promise<void> {
  await inPrivateIsolate(home, (call) => call('rekey', { vaultKey: keys.credentials.vaultKey, credentials }))
  await lockRunning(home)
}

/** Sets a new passphrase on the word of the recovery phrase, and leaves the wallet locked. */
export async function recoverWallet(home: Home, phrase: string, { credentials }: OwnerKeys): Promise<void> {
  await inPrivateIsolate(home, (call) => call('recover', { phrase, credentials }))
  setNeedsBackup(home, false)
  await lockRunning(home)
}

/** Run on an unpacked backup, before it is put in place: what it trusts needs the owner's word again. */
export async function markRestored(home: Home, { credentials }: OwnerKeys): Promise<void> {
  await inPrivateIsolate(home, (call) => call('restored', { vaultKey: credentials.vaultKey }))
  // The owner may have rotated the built-in agent's token since.
  rotateToken(home)
}
