import type { WalletSettings } from '../../shared/config/config.ts'
import type { Balance } from '../../shared/messages/wallet-api.ts'
import { parseAmount } from '../../shared/money/amount.ts'

const DEFAULT_FLOORS = new Map([
  ['ETH', '0.001'],
  ['POL', '0.5'],
  ['XPL', '0.05'],
])

/** The gas coins that are low. Without a floor of the owner's, a chain counts only while it holds a token and needs gas. */
export function lowGas({ chains, alerts }: WalletSettings, balances: Balance[]): Balance[] {
  const floors = new Map(Object.entries(alerts?.lowGas ?? {}))
  return chains.flatMap(({ name, coin, gasless }) => {
    const here = balances.filter(({ chain }) => chain === name)
    const inUse =
      !gasless && here.some(({ symbol, balance }) => symbol !== coin.symbol && parseAmount(balance) > 0n)
    const floor = floors.get(name) ?? (inUse ? DEFAULT_FLOORS.get(coin.symbol) : undefined) ?? '0'
    return here.filter(
      ({ symbol, balance }) => symbol === coin.symbol && parseAmount(balance) < parseAmount(floor),
    )
  })
}
