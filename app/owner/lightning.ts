import type { BitcoinNetwork } from '../../shared/families/bitcoin/network.ts'
import { LIGHTNING, lightningChain } from '../../shared/families/lightning/chain.ts'
import { CONNECTION_KEY, parseConnection } from '../../shared/families/lightning/connection.ts'
import type { Chain } from '../../shared/money/assets.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { readConfig } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import { type Owner, seal } from './actions.ts'
import type { OwnerKeys } from './keys.ts'
import { asOwner } from './session.ts'
import { setChain } from './settings.ts'
import { encryptSecret } from './vault.ts'

/** Seals the version in force again with this chain, or without one. Nothing else of the drafts is sealed. */
async function sealLightning(home: Home, owner: Owner, chainFor: (others: Chain[]) => Chain | undefined) {
  const { sealed } = await owner.daemon.wallet('sealed', {})
  if (!sealed) throw notInitialized()
  // A config.json that cannot be edited is refused before anything is sealed.
  readConfig(home.config)
  const { text, policy, settings } = sealed
  const others = settings.chains.filter(({ name }) => name !== LIGHTNING)
  const chain = chainFor(settings.chains)
  const at = settings.chains.findIndex(({ name }) => name === LIGHTNING)
  const chains = [...others]
  if (chain) chains.splice(at === -1 ? others.length : at, 0, chain)
  await seal(owner, { text, policy, settings: { ...settings, chains } }, sealed)
  await setChain(
    home,
    LIGHTNING,
    chain && { network: chain.network, rpc: chain.rpc, connection: chain.connection },
  )
  return chain
}

/**
 * Only an isolate of this process's own sees the secret, and hands it back encrypted. Without `network`,
 * Lightning is on the one that the wallet uses already.
 */
export async function connectLightning(home: Home, keys: OwnerKeys, text: string, network?: BitcoinNetwork) {
  const { relays, ...connection } = parseConnection(text)
  const box = await encryptSecret(home, keys, CONNECTION_KEY, connection)
  return asOwner(home, keys, async (owner) => {
    const chain = await sealLightning(home, owner, (chains) => {
      const usual = chains.filter((each) => each.network).at(-1)?.network ?? readConfig(home.config).network
      return lightningChain(network ?? usual, relays, box)
    })
    const { balances, errors } = await owner.daemon.wallet('balances', { symbol: 'BTC' })
    const isOurs = (each: { chain: string }): boolean => each.chain === LIGHTNING
    return {
      network: chain?.network,
      relays,
      balance: balances.find(isOurs)?.balance,
      problem: errors.find(isOurs),
    }
  })
}

export async function disconnectLightning(home: Home, keys: OwnerKeys): Promise<void> {
  await asOwner(home, keys, (owner) => sealLightning(home, owner, () => undefined))
}
