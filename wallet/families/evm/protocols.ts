import { PurserError } from '../../../shared/errors.ts'
import { PROTOCOLS, type Protocols } from '../../../shared/families/evm/protocols.ts'
import { chainsOf } from '../../core/wallet.ts'
import type { Evm } from './evm.ts'

/** What `pick` finds among a chain's protocols. Where it finds nothing, the error names the chains where it would. */
export function offeredOn<T>(evm: Evm, what: string, pick: (protocols: Protocols) => T | undefined): T {
  const on = (chainId: number): T | undefined => {
    const protocols = PROTOCOLS[chainId]
    return protocols && pick(protocols)
  }
  const found = on(evm.chain.chainId)
  if (found !== undefined) return found
  const others = chainsOf(evm.wallet).filter(({ chainId }) => on(chainId) !== undefined)
  throw new PurserError(
    'unsupported_chain',
    `Purser knows no ${what} on ${evm.chain.name}.`,
    others.length > 0
      ? `Use one of: ${others.map(({ name }) => name).join(', ')}.`
      : "None of this wallet's chains has one.",
  )
}
