import { DELEGATE, feeTokensOf } from '../families/evm/gasless.ts'
import type { Chain } from '../money/assets.ts'

/** What the owner is told before turning it on. */
export const GASLESS_TERMS = [
  `The first such payment delegates the address to Simple7702Account (${DELEGATE}), which obeys only the wallet's key.`,
  'The provider sees each such payment, and can take no more than the fee that was judged for it.',
  'A sender that allows exactly 21,000 gas, as some exchanges do, cannot send the gas coin to a delegated address.',
]

/** `delegated` is what the chain shows, if that is known. */
export function describeGasless(chain: Chain, delegated?: boolean): string {
  const { coin, gasless } = chain
  const tokens = feeTokensOf(chain).map(({ symbol }) => symbol)
  const fees = gasless
    ? `When ${coin.symbol} is lacking, fees are paid in ${tokens.join(' or ')} through ${new URL(gasless).host}.`
    : `Fees are paid only in ${coin.symbol}.`
  return delegated ? `${fees} The address is delegated.` : fees
}
