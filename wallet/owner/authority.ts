// Who may ask for the wallet's money, and how that is taken back when the journal may be an older copy.
import { ask, block } from '../../shared/money/proposal.ts'
import type { Authority } from '../core/wallet.ts'
import { withdraw } from './approvals.ts'
import type { OwnedWallet } from './owned-wallet.ts'

/**
 * An older copy of the journal lacks what the owner has answered and revoked since. So its waiting requests
 * lapse, and its devices, agents and strategies need the owner's word again.
 */
export function distrustJournal(wallet: OwnedWallet): void {
  const why = block(
    'lapsed',
    'It lapsed when an older copy of the journal came into use, and may have been paid since.',
  )
  for (const record of withdraw(wallet, why, () => true)) wallet.denials.markLapsed(record)
  for (const registry of [wallet.devices, wallet.agents, wallet.strategies]) registry.suspendAll()
}

export function createAuthority(walletOf: () => OwnedWallet): Authority {
  return {
    objectionsTo({ agent, strategy }, action) {
      const { agents, strategies } = walletOf()
      const { revokedAt, suspended } = agents.find(agent) ?? {}
      if (revokedAt !== undefined) return [block('revoked', 'The owner revoked the agent.')]
      if (suspended) return [block('suspended', 'The agent is suspended until the owner reinstates it.')]
      if (strategy === undefined || strategies.isActive(strategy)) return []
      // A peer has agreed to a deal, so the owner may still want to pay it.
      return [
        (action?.trade ? ask : block)('strategy_ended', `The strategy ${strategy} is no longer active.`),
      ]
    },
    note: (proposal) => walletOf().strategies.note(proposal),
    reportRollback(reason) {
      const wallet = walletOf()
      wallet.freeze.set(reason)
      distrustJournal(wallet)
    },
  }
}
