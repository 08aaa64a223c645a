// The bounds on an authorization's price and time.

import { PurserError } from '../../../shared/errors.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { dollarsOf } from '../../../shared/money/dollars.ts'
import { block, type Money, type Violation } from '../../../shared/money/proposal.ts'
import { DAY, MINUTE } from '../../../shared/time.ts'

const MAX_SKEW_SECONDS = (10 * MINUTE) / 1000

/** `maxAmount` is in dollars, since the seller picks the token. */
export function aboveMaximum(price: Money, maxAmount?: string): Violation[] {
  const dollars = dollarsOf(price)
  if (maxAmount === undefined || (dollars !== undefined && dollars <= parseAmount(maxAmount))) return []
  const asked = `${price.amount} ${price.symbol}${dollars === undefined ? ', which has no known price' : ''}`
  return [block('max_amount', `The seller asks ${asked}, and maxAmount is ${maxAmount.trim()} dollars.`)]
}

/**
 * The time from which an authorization's life is counted, in seconds: the later of the machine's and the
 * chain's, since the seller goes by the one and the token by the other. Either may be false, so they must
 * agree. A test chain may have been idle for hours, or moved forward on purpose.
 */
export function signingTime(machine: number, chain: number, isTestChain: boolean): number {
  if (isTestChain) return Math.max(chain, Math.min(machine, chain + DAY / 1000))
  if (Math.abs(machine - chain) <= MAX_SKEW_SECONDS) return Math.max(machine, chain)
  throw new PurserError(
    'clock_skew',
    `This machine's clock and the latest block are ${Math.round(Math.abs(machine - chain) / 60)} minutes apart, so nothing was authorized.`,
    "Set the clock, or check that the chain's node is in sync.",
  )
}
