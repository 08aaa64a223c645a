import { PurserError } from '../../shared/errors.ts'
import { bundlerFor } from '../../shared/families/evm/gasless.ts'
import type { Chain } from '../../shared/money/assets.ts'
import type { Home } from '../home/home.ts'
import type { Owner } from './actions.ts'
import { sealChainSetting } from './chain-setting.ts'

/** True is for the bundler that the chain has already, or else the default one. */
export type Switch = boolean | string

export function switched({ gasless, ...chain }: Chain, to: Switch): Chain {
  if (to === false) return chain
  const refuse = (why: string): Error =>
    new PurserError('invalid_config', `Fees cannot be paid in a token: ${why}.`, 'See docs/gasless.md.')
  return { ...chain, gasless: bundlerFor(chain, to === true ? (gasless ?? true) : to.trim(), refuse) }
}

export const setGasless = (home: Home, owner: Owner, name: string, to: Switch): Promise<Chain> =>
  sealChainSetting(home, owner, name, 'gasless', (chain) => switched(chain, to).gasless)
