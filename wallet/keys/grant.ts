import { PurserError } from '../../shared/errors.ts'
import { parseAmount, smaller } from '../../shared/money/amount.ts'
import type { Action } from '../../shared/money/proposal.ts'

/** The judge's permission to sign for one action. Only `withGrant` makes one that the signer accepts. */
export interface Grant {
  readonly kind: 'grant'
}

/** What was judged. `action.fee` is the most that may be paid in fees. */
export interface Terms {
  chainId: number
  action: Pick<Action, 'symbol' | 'amount' | 'spends' | 'to' | 'fee'>
}

/** What one signature can cost, as the signer works it out from the bytes that it signs. */
export interface Cost {
  chainId: number
  /** These two are in the coin that pays the fee. */
  fee?: bigint
  sent?: bigint
  /** Set where a token pays the fee. */
  feeSymbol?: string
  /** A token that the signature itself moves. */
  token?: { to: string; amount: bigint }
}

interface Remainder {
  terms?: Terms
  fee: bigint
  amount: bigint
}

const grants = new WeakMap<Grant, Remainder>()

const refusal = (why: string): PurserError =>
  new PurserError('no_grant', `The signer refuses: ${why}.`, 'Nothing was signed. Please report this.')

/**
 * Runs `sign` with a grant that ends when it does. Without terms, the grant is for a statement that moves
 * no funds. The linter lets only the judge import this.
 */
export async function withGrant<T>(terms: Terms | undefined, sign: (grant: Grant) => Promise<T>): Promise<T> {
  const grant: Grant = { kind: 'grant' }
  const fee = parseAmount(terms?.action.fee?.amount ?? '0')
  grants.set(grant, { terms, fee, amount: terms?.action.spends ? parseAmount(terms.action.amount) : 0n })
  try {
    return await sign(grant)
  } finally {
    grants.delete(grant)
  }
}

/** Takes a signature's cost out of its grant, or throws. A statement has no cost. */
export function redeem(grant: Grant, cost?: Cost): void {
  const left = grants.get(grant)
  if (!left) throw refusal('the judge has granted no such signature')
  if (!cost) return
  const { chainId, fee = 0n, sent = 0n, feeSymbol, token } = cost
  if (left.terms?.chainId !== chainId) throw refusal('the grant is not for this chain')
  const { symbol, to, fee: judgedFee } = left.terms.action
  if (feeSymbol && feeSymbol !== judgedFee?.symbol) throw refusal('the fee was judged in another asset')
  if (token && (token.to !== to || token.amount > left.amount))
    throw refusal('the recipient or the amount is not the one that was judged')

  // Coin that is sent beyond the action's amount is a fee, as a bridge's is for its message.
  const fromAmount = symbol === judgedFee?.symbol ? smaller(sent, left.amount) : 0n
  const fromFee = fee + sent - fromAmount
  if (fromFee > left.fee) throw refusal('the fee is above the one that was judged')
  left.fee -= fromFee
  left.amount -= fromAmount + (token?.amount ?? 0n)
}
