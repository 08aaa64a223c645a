import type { Draft } from '../../shared/config/sealed.ts'
import { dispatcher } from '../../shared/messages/api.ts'
import type { Handler } from '../../shared/messages/link.ts'
import { secretApi, type Unlocked, type Unlocking } from '../../shared/messages/secret-api.ts'
import { alreadyInitialized, noWallet } from '../../shared/store/vault-file.ts'
import { encrypt } from '../store/box.ts'
import { readVault } from '../store/vault-file.ts'
import { type Keyring, openKeyring } from './keyring.ts'
import {
  newSecrets,
  openVault,
  openVaultByPhrase,
  recoveryPhrase,
  rekeyVault,
  withWallet,
  writeVault,
} from './vault.ts'

/** What the isolate does once it has the keys. */
export interface Openings {
  /** Seals a new home's first policy, and returns the wallet's first address. */
  create(keyring: Keyring, draft: Draft): Promise<string | undefined>
  /** Takes back the authority that a restored journal may hold too long. */
  restored(keyring: Keyring): Promise<void>
  unlock(keyring: Keyring, unlocking: Omit<Unlocking, 'vaultKey'>): Promise<Unlocked>
}

/** Serves the pipe from the owner's client: the only way in for a key, and the only way out for the phrase. */
export function serveOwnerPipe(home: string, openings: Openings): Handler {
  const dispatch = dispatcher(secretApi, {
    async create({ credentials, draft, wallet: wanted, phrase, sandbox, testnet }) {
      if (readVault(home)) throw alreadyInitialized()
      const empty = newSecrets(credentials, sandbox, testnet)
      const secrets = wanted ? withWallet(empty, phrase) : empty
      const address = await openings.create(openKeyring(secrets), draft)
      // The vault comes last, so that a home in which this failed can be set up again.
      writeVault(home, secrets, credentials.vaultKey)
      return { phrase: wanted && phrase === undefined ? recoveryPhrase(secrets) : undefined, address }
    },
    addWallet({ vaultKey, phrase }) {
      const secrets = withWallet(openVault(home, vaultKey), phrase)
      writeVault(home, secrets, vaultKey)
      return { phrase: phrase === undefined ? recoveryPhrase(secrets) : undefined }
    },
    export: ({ vaultKey }) => ({ phrase: recoveryPhrase(openVault(home, vaultKey)) }),
    async addresses({ vaultKey, chains }) {
      const { signer } = openKeyring(openVault(home, vaultKey))
      if (!signer) throw noWallet()
      const derived = chains.map(async ({ name, family, network = 'mainnet' }) => {
        if (family === 'lightning' || family === 'rgb') return { chain: name, address: '' }
        const keys = { evm: signer.evm, solana: signer.solana, bitcoin: () => signer.bitcoin(network) }[
          family
        ]
        return { chain: name, address: (await keys()).address }
      })
      return { addresses: await Promise.all(derived) }
    },
    encryptSecret: ({ vaultKey, purpose, secret }) => ({
      box: encrypt(secret, openKeyring(openVault(home, vaultKey)).keyFor(purpose)),
    }),
    rekey({ vaultKey, credentials }) {
      rekeyVault(home, openVault(home, vaultKey), credentials)
      return {}
    },
    recover({ phrase, credentials }) {
      rekeyVault(home, openVaultByPhrase(home, phrase), credentials)
      return {}
    },
    async restored({ vaultKey }) {
      await openings.restored(openKeyring(openVault(home, vaultKey)))
      return {}
    },
    unlock: ({ vaultKey, ...unlocking }) =>
      openings.unlock(openKeyring(openVault(home, vaultKey)), unlocking),
  })
  return (method, params) => dispatch(method, params)
}
