import { noWallet } from '../../../shared/store/vault-file.ts'
import type { Plan } from '../../core/plan.ts'
import type { Bitcoin } from './bitcoin.ts'
import { type History, openHistory } from './history.ts'
import { createOutbox } from './outbox.ts'
import { planPayment } from './payment.ts'
import { createProofs } from './proofs.ts'
import { type LoadedRail, openRail } from './rail.ts'
import type { Spender } from './spender.ts'

/** The part of the account that reads and makes transactions. */
export interface Spending {
  planPayment(amount: bigint | 'all', to: string): Promise<Plan>
  rail: LoadedRail
  history: History
}

export async function openSpending(bitcoin: Bitcoin): Promise<Spending> {
  const proofs = createProofs(bitcoin)
  const history = await openHistory(bitcoin, proofs)
  const spender: Spender = {
    bitcoin,
    proofs,
    history,
    outbox: createOutbox(bitcoin),
    open: new Map(),
    signer: () => bitcoin.wallet.keys.signer?.bitcoin(bitcoin.network.name) ?? Promise.reject(noWallet()),
  }
  return { planPayment: (amount, to) => planPayment(spender, amount, to), rail: openRail(spender), history }
}
