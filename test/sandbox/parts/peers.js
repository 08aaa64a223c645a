import { findHome } from '../../../app/home/home.ts'
import { spend } from '../../../app/owner/actions.ts'
import { ownerKeys } from '../../../app/owner/keys.ts'
import { asOwner } from '../../../app/owner/session.ts'
import { REGISTRIES } from '../../../shared/market/reputation.ts'
import { startDht } from '../../support/dht.js'
import { eventually } from '../../support/purser.js'
import { callTool } from '../../support/sandbox.js'
import { addRegistries } from '../registries.js'

/** ERC-8004's registries, and for several wallets a local DHT on which each trades as a registered agent. */
export default async function peers({ chains, wallets }) {
  await Promise.all(chains.filter(({ chainId }) => REGISTRIES.chainIds.includes(chainId)).map(addRegistries))
  if (wallets === 1) return

  const teardowns = []
  const { bootstrap } = await startDht({ teardown: (step) => teardowns.push(step) })
  let keys
  return {
    configure({ config }) {
      config.swarm = { enabled: true, bootstrap }
    },
    async walletReady(wallet, index) {
      const home = findHome(wallet.home)
      keys ??= await ownerKeys(home, wallet.passphrase)
      await asOwner(home, keys, (owner) =>
        spend(owner, { type: 'register', name: `Sandbox wallet ${index + 1}` }),
      )
      await eventually(async () => (await callTool(wallet, 'identity_state')).registered)
      if (index > 0) await eventually(async () => (await callTool(wallet, 'swarm_state')).peers.length > 0)
    },
    stop: () => Promise.all(teardowns.map((step) => step())),
  }
}
