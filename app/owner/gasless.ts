import { PurserError } from '../../shared/errors.ts'
import { bundlerFor } from '../../shared/families/evm/gasless.ts'
import { type Chain, findChain } from '../../shared/money/assets.ts'
import { notInitialized } from '../../shared/store/vault-file.ts'
import { isPaired } from '../features/pairing/paired.ts'
import { readConfig } from '../home/drafts.ts'
import type { Home } from '../home/home.ts'
import { type Owner, seal } from './actions.ts'
import { setChainKey } from './settings.ts'

/** True is for the bundler that the chain has already, or else the default one. */
export type Switch = boolean | string

export function switched({ gasless, ...chain }: Chain, to: Switch): Chain {
  if (to === false) return chain
  const refuse = (why: string): Error =>
    new PurserError('invalid_config', `Fees cannot be paid in a token: ${why}.`, 'See docs/gasless.md.')
  return { ...chain, gasless: bundlerFor(chain, to === true ? (gasless ?? true) : to.trim(), refuse) }
}

/**
 * Seals the version in force again with this one setting changed, and writes it to config.json too.
 * Nothing else of the drafts is sealed, since an agent may have written them.
 */
export async function setGasless(home: Home, owner: Owner, name: string, to: Switch): Promise<Chain> {
  const { sealed } = await owner.daemon.wallet('sealed', {})
  if (!sealed) throw notInitialized()
  const { text, policy, settings } = sealed
  const before = findChain(settings.chains, name)
  const after = switched(before, to)
  // A config.json that cannot be edited is refused before anything is sealed.
  if (!isPaired(home)) readConfig(home.config)
  if (after.gasless !== before.gasless) {
    const chains = settings.chains.map((chain) => (chain === before ? after : chain))
    await seal(owner, { text, policy, settings: { ...settings, chains } }, sealed)
  }
  if (!isPaired(home)) await setChainKey(home, after.name, 'gasless', after.gasless)
  return after
}
