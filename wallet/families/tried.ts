// The owner's node knows a payment only by its invoice, and a request that was given up may still arrive. So
// every try at an invoice must be for the same, or a late one could pass for a smaller one.
import * as v from 'valibot'
import type { Action } from '../../shared/money/proposal.ts'
import { block, type Violation } from '../../shared/money/proposal.ts'
import type { Wallet } from '../core/wallet.ts'

const keyOf = ({ chain }: Action, invoice: string): string => `tried/${chain}/${invoice}`

const termsOf = ({ amount, symbol, details, to }: Action): string =>
  `${amount} ${details?.assetId ?? symbol} to ${to}`

/** For the rail's `hold`. `invoice` is what the node knows it by. */
export function noteTried({ store }: Wallet, action: Action, invoice: string): void {
  store.put(keyOf(action, invoice), termsOf(action))
}

export async function checkTried({ store }: Wallet, action: Action, invoice: string): Promise<Violation[]> {
  const terms = await store.get(keyOf(action, invoice), v.string())
  if (terms === undefined || terms === termsOf(action)) return []
  const message = `This invoice was tried as ${terms}, and that request could still arrive. Ask for a new invoice.`
  return [block('tried_otherwise', message)]
}
