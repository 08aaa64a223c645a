import { formatAmount, larger, parseAmount } from '../../shared/money/amount.ts'
import { dollarsOf, formatDollars } from '../../shared/money/dollars.ts'
import { type Action, ask, block, type Money, type Violation } from '../../shared/money/proposal.ts'
import { defaultFeeCeiling } from '../../shared/policy/caps.ts'
import { isAgentsDoing } from '../../shared/policy/conduct.ts'

export const FEE_ROSE = 'fee_rose'
export const OUT_OF_PROPORTION = 'fee_out_of_proportion'

const FEW_CENTS = parseAmount('0.05')
/** Without a price, this share of a coin's default ceiling stands for a few cents. */
const CEILING_IN_FEW_CENTS = 1000n
const SLIGHT_RISE_USD = parseAmount('0.1')

export function checkCeiling(fee: Money | undefined, ceiling: string | undefined): Violation[] {
  if (!fee || ceiling === undefined || parseAmount(fee.amount) <= parseAmount(ceiling)) return []
  const limit = ceiling === '0' ? `and none in ${fee.symbol} was agreed` : `above its ceiling of ${ceiling}`
  const message = `The fee is up to ${fee.amount} ${fee.symbol}, ${limit}.`
  return [block('max_fee', message)]
}

/** The ceiling that an approval sets. Rates move with every block, so it allows a quarter more, or a share of ten cents. */
export function ceilingFor(shown: Money | undefined, sharers: bigint): string | undefined {
  if (!shown) return undefined
  const [amount, usd] = [parseAmount(shown.amount), parseAmount(shown.usd ?? '0')]
  return formatAmount(
    amount + larger(amount / 4n, usd > 0n ? (amount * SLIGHT_RISE_USD) / (usd * sharers) : 0n),
  )
}

/** Asks about a fee that is above both a few cents and what the action moves. */
export function checkProportion(action: Action, likelyFee = action.fee): Violation[] {
  if (!likelyFee || !isAgentsDoing(action)) return []
  const { symbol, amount } = likelyFee
  const moved = action.worth ?? action
  const priced = dollarsOf(likelyFee)
  const isNoticeable =
    priced === undefined
      ? parseAmount(amount) * CEILING_IN_FEW_CENTS > parseAmount(defaultFeeCeiling(symbol))
      : priced > FEW_CENTS
  const isAboveMoved =
    moved.symbol === symbol
      ? parseAmount(amount) > parseAmount(moved.amount)
      : (priced ?? FEW_CENTS) > (dollarsOf(moved) ?? Number.POSITIVE_INFINITY)
  if (!isNoticeable || !isAboveMoved) return []
  const fee = `${amount} ${symbol}${likelyFee.usd ? ` (${formatDollars(likelyFee.usd)})` : ''}`
  return [
    ask(
      OUT_OF_PROPORTION,
      `Its fee of about ${fee} is more than the ${moved.amount} ${moved.symbol} at stake.`,
    ),
  ]
}
