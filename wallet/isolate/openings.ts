import type { Handler } from '../../shared/messages/link.ts'
import { serveOwnerPipe } from '../keys/owner-pipe.ts'
import { withAddressProof } from './pinned-key.ts'
import type { Surroundings } from './surroundings.ts'

/** Serves the owner's pipe. What needs the keys is loaded only here, so a locked isolate stays small. */
export function serveOwner(surroundings: Surroundings, onUnlocked: (handle: Handler) => void): Handler {
  const load = () => import('./open-wallet.ts')
  return serveOwnerPipe(surroundings.home, {
    async create(keyring, draft) {
      const [{ openWallet }, { seal }] = await Promise.all([load(), import('../owner/seal.ts')])
      const wallet = await openWallet(surroundings, keyring)
      await seal(wallet, { draft, base: null }, false)
      await wallet.store.commit()
      return (await import('./unlocked.ts')).mainAddressOf(wallet)
    },
    async restored(keyring) {
      const [{ openWallet }, { distrustJournal }] = await Promise.all([
        load(),
        import('../owner/authority.ts'),
      ])
      const wallet = await openWallet(surroundings, keyring)
      wallet.journal.append({
        type: 'wallet.restored',
        summary: 'The owner restored this home from a backup.',
      })
      distrustJournal(wallet)
      await wallet.store.commit()
    },
    async unlock(keyring, unlocking) {
      const [{ openWallet }, { serveUnlocked }] = await Promise.all([load(), import('./unlocked.ts')])
      const wallet = await openWallet(surroundings, keyring)
      const { handle, unlocked } = await serveUnlocked(wallet, unlocking, surroundings)
      onUnlocked(withAddressProof(surroundings.home, handle))
      return unlocked
    },
  })
}
