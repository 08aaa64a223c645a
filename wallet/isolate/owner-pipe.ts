import { dispatcher } from '../../shared/messages/api.ts'
import type { Handler } from '../../shared/messages/link.ts'
import { secretApi } from '../../shared/messages/secret-api.ts'
import { alreadyInitialized } from '../../shared/store/vault-file.ts'
import {
  newSecrets,
  openVault,
  openVaultByPhrase,
  readVault,
  recoveryPhrase,
  rekeyVault,
  withWallet,
  writeVault,
} from '../keys/vault.ts'
import type { Surroundings } from './surroundings.ts'

/**
 * Serves the pipe from the owner's client: the only way in for a key, and the only way out for the phrase.
 * What needs the keys is loaded only here, so a locked isolate stays small.
 */
export function serveSecrets(surroundings: Surroundings, onUnlocked: (handle: Handler) => void): Handler {
  const { home } = surroundings
  const dispatch = dispatcher(secretApi, {
    async create({ credentials, draft, wallet: wanted, phrase, sandbox, testnet }) {
      if (readVault(home)) throw alreadyInitialized()
      const empty = newSecrets(credentials, sandbox, testnet)
      const secrets = wanted ? withWallet(empty, phrase) : empty
      const [{ openWallet }, { seal }] = await Promise.all([
        import('./open-wallet.ts'),
        import('../owner/actions.ts'),
      ])
      const wallet = await openWallet(surroundings, secrets)
      await seal(wallet, draft, null, false)
      await wallet.store.commit()
      // The vault comes last, so that a home in which this failed can be set up again.
      writeVault(home, secrets, credentials.vaultKey)
      return {
        phrase: wanted && phrase === undefined ? recoveryPhrase(secrets) : undefined,
        address: wallet.ownAddresses[0],
      }
    },
    addWallet({ vaultKey, phrase }) {
      const secrets = withWallet(openVault(home, vaultKey), phrase)
      writeVault(home, secrets, vaultKey)
      return { phrase: phrase === undefined ? recoveryPhrase(secrets) : undefined }
    },
    export: ({ vaultKey }) => ({ phrase: recoveryPhrase(openVault(home, vaultKey)) }),
    rekey({ vaultKey, credentials }) {
      rekeyVault(home, openVault(home, vaultKey), credentials)
      return {}
    },
    recover({ phrase, credentials }) {
      rekeyVault(home, openVaultByPhrase(home, phrase), credentials)
      return {}
    },
    async unlock(unlocking) {
      const secrets = openVault(home, unlocking.vaultKey)
      const [{ openWallet }, { serveUnlocked }] = await Promise.all([
        import('./open-wallet.ts'),
        import('./unlocked.ts'),
      ])
      const { handle, unlocked } = await serveUnlocked(
        await openWallet(surroundings, secrets),
        unlocking,
        surroundings,
      )
      onUnlocked(handle)
      return unlocked
    },
  })
  return (method, params) => dispatch(method, params)
}
