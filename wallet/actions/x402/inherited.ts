// A Solana purchase from before the unlock may have been signed since, by a journal that this one is an older
// copy of. Each signature makes another transaction, so both would be paid. It therefore waits until any such
// signature has landed or expired, and the history has been compared after that.
import { PurserError } from '../../../shared/errors.ts'
import type { ProposalRecord } from '../../core/record.ts'
import type { Spender } from '../../families/solana/attempts.ts'
import { watchHorizons } from '../../families/solana/horizons.ts'
import { type Lifetime, readLifetime } from '../../families/solana/rpc.ts'

const BLOCK_SECONDS = 0.4
/** For the margin of the horizon, and for slow blocks. */
const EXTRA_SECONDS = 10

export interface Inherited {
  /** For each look, so that the wait runs from the unlock. */
  startWait(): void
  /** Fails while an earlier signature for this purchase could still land unseen. */
  requireUnpaid(record: ProposalRecord): Promise<void>
}

export function openInherited({ solana, history }: Spender): Inherited {
  const ids = new Set(
    [...solana.wallet.proposals.open.values()]
      .filter(({ proposal: { action } }) => action.type === 'x402' && action.chain === solana.chain.name)
      .map(({ proposal }) => proposal.id),
  )
  /** No blockhash from before the unlock outlives this one. */
  let first: Lifetime | undefined

  async function readFirst(): Promise<Lifetime> {
    const lifetime = first ?? (await readLifetime(solana.nodes.any))
    first ??= lifetime
    watchHorizons(solana, first)
    return first
  }

  return {
    startWait() {
      if (ids.size > 0 && !first) void Promise.allSettled([readFirst()])
    },
    async requireUnpaid(record) {
      const { id } = record.proposal
      if (!ids.has(id)) return
      const lifetime = await readFirst()
      // A reading lists the history while it asks for the tip, so only the next one is sure to be later.
      for (let reading = 0; reading < 2; reading++) {
        await history.refresh()
        // The reading has shown a rollback, which gave the purchase up.
        if (record.proposal.status !== 'submitted') return
        const tip = history.tip()
        if (watchHorizons(solana, lifetime).isPassed(tip, lifetime.lastValidHeight)) continue
        const blocks = Math.max(0, lifetime.lastValidHeight - tip.height)
        throw new PurserError(
          'not_compared',
          `${id} is from before the unlock, and ${solana.chain.name} cannot show yet that it is unpaid. Nothing was signed, and it stays approved.`,
          `Repeat the call in about ${Math.ceil(blocks * BLOCK_SECONDS) + EXTRA_SECONDS} seconds.`,
        )
      }
    },
  }
}
