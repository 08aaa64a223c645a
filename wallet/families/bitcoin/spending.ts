import type { Plan, Rail } from '../../core/plan.ts'
import type { Keys } from '../../keys/bitcoin.ts'
import type { Bitcoin } from './bitcoin.ts'
import { openHistory } from './history.ts'
import { createOutbox } from './outbox.ts'
import { planPayment } from './payment.ts'
import { createProofs } from './proofs.ts'
import { createFollower } from './rail.ts'
import { openSettlements } from './settlements.ts'
import type { Spender } from './spender.ts'

/** The part of the account that reads and makes transactions. */
export interface Spending {
  planPayment(amount: bigint | 'all', to: string): Promise<Plan>
  rail: Rail
  /** Compares the journal with the chain, and freezes the wallet on a gap. */
  compare(): Promise<void>
  adopt(): Promise<void>
  /** Compares, and then takes each open payment a step further. */
  look(): Promise<void>
  isBusy(): boolean
}

export async function openSpending(bitcoin: Bitcoin): Promise<Spending> {
  const proofs = createProofs(bitcoin)
  const history = await openHistory(bitcoin, proofs)
  let keys: Promise<Keys> | undefined
  const spender: Spender = {
    bitcoin,
    proofs,
    history,
    outbox: createOutbox(bitcoin),
    open: new Map(),
    keys() {
      keys ??= import('../../keys/bitcoin.ts').then(({ deriveKeys }) =>
        deriveKeys(bitcoin.wallet, bitcoin.network),
      )
      return keys
    },
  }
  const settlements = await openSettlements(spender)
  const { look, ...rail } = createFollower(spender, settlements)
  return {
    planPayment: (amount, to) => planPayment(spender, amount, to),
    rail,
    compare: history.refresh,
    adopt: history.adopt,
    look,
    isBusy: () => spender.open.size > 0 || settlements.inDoubt(),
  }
}
