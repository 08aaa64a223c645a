// Anything could be answering on the socket, so an address for receiving is proved without it.
import type { ProvedAddresses } from '../../shared/messages/receiving-api.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { within } from '../../shared/time.ts'
import { ifRunning } from '../daemon/client.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { readPublished } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import type { OwnerKeys } from './keys.ts'
import { deriveAddresses } from './vault.ts'

const PATIENCE_MS = 3000

/** From the vault, which need not be unlocked. A paired device has its server's wallet sign them. */
export async function proveAddresses(home: Home, keys: OwnerKeys): Promise<ProvedAddresses> {
  if (isPaired(home)) {
    const { serverAddresses } = await import('../features/pairing/unlock.ts')
    return { addresses: await serverAddresses(home, keys.credentials), contradicted: false }
  }
  // An agent can edit this list of chains, but whichever it names, each address is the wallet's own.
  const chains = readPublished(home)?.settings.chains
  if (!chains) throw notInitialized()
  const [{ addresses }, claimed] = await Promise.all([
    deriveAddresses(home, keys, chains),
    // A daemon that is locked, stuck or gone claims nothing.
    within(
      PATIENCE_MS,
      ifRunning(home, ({ wallet }) => wallet('addresses', {})).catch(() => undefined),
    ),
  ])
  const contradicted = addresses.some(({ chain, address }) =>
    claimed?.addresses.some((other) => other.chain === chain && other.address !== address),
  )
  return { addresses, contradicted }
}
