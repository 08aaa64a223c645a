import { type Chain, findChain } from '../../shared/money/assets.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { readConfig } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import { type Owner, seal } from './actions.ts'
import { setChain, setChainKey } from './settings.ts'

/**
 * Seals the version in force again with one setting of a chain changed, and writes it to config.json too.
 * Nothing else of the drafts is sealed, since an agent may have written them.
 */
export async function sealChainSetting(
  home: Home,
  owner: Owner,
  name: string,
  key: 'gasless' | 'reserve',
  valueFor: (chain: Chain) => string | undefined,
): Promise<Chain> {
  const { sealed } = await owner.daemon.wallet('sealed', {})
  if (!sealed) throw notInitialized()
  const { text, policy, settings } = sealed
  const before = findChain(settings.chains, name)
  const after = { ...before, [key]: valueFor(before) }
  // A config.json that cannot be edited is refused before anything is sealed.
  if (!isPaired(home)) readConfig(home.config)
  if (after[key] !== before[key]) {
    const chains = settings.chains.map((chain) => (chain === before ? after : chain))
    await seal(owner, { text, policy, settings: { ...settings, chains } }, sealed)
  }
  if (!isPaired(home)) await setChainKey(home, after.name, key, after[key])
  return after
}

/** The same for a whole chain that is reached through the owner's own node. `chainFor` gives none to remove it. */
export async function sealOwnChain(
  home: Home,
  owner: Owner,
  name: string,
  chainFor: (chains: Chain[]) => Chain | undefined,
  configOf: (chain: Chain) => object,
): Promise<Chain | undefined> {
  const { sealed } = await owner.daemon.wallet('sealed', {})
  if (!sealed) throw notInitialized()
  readConfig(home.config)
  const { text, policy, settings } = sealed
  const chain = chainFor(settings.chains)
  const at = settings.chains.findIndex((each) => each.name === name)
  const chains = settings.chains.filter((each) => each.name !== name)
  if (chain) chains.splice(at === -1 ? chains.length : at, 0, chain)
  await seal(owner, { text, policy, settings: { ...settings, chains } }, sealed)
  await setChain(home, name, chain && configOf(chain))
  return chain
}
