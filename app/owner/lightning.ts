import type { BitcoinNetwork } from '../../shared/families/bitcoin/network.ts'
import { LIGHTNING, lightningChain } from '../../shared/families/lightning/chain.ts'
import { CONNECTION_KEY, parseConnection } from '../../shared/families/lightning/connection.ts'
import type { Chain } from '../../shared/money/assets.ts'
import { readConfig } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import type { Owner } from './actions.ts'
import { sealOwnChain } from './chain-setting.ts'
import type { OwnerKeys } from './keys.ts'
import { asOwner } from './session.ts'
import { encryptSecret } from './vault.ts'

const sealLightning = (home: Home, owner: Owner, chainFor: (chains: Chain[]) => Chain) =>
  sealOwnChain(home, owner, chainFor, ({ network, rpc, connection }) => ({
    network,
    rpc,
    connection,
  }))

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
      network: chain.network,
      relays,
      balance: balances.find(isOurs)?.balance,
      problem: errors.find(isOurs),
    }
  })
}
