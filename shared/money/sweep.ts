import * as v from 'valibot'
import type { Balances } from '../messages/wallet-api.ts'
import type { Chain } from './assets.ts'
import { Request } from './request.ts'

export interface Destinations {
  evm?: string
  bitcoin?: string
}

/** One of the owner's spends. All steps of a stage are settled before the next stage starts. */
export const SweepStep = v.object({
  stage: v.number(),
  chain: v.string(),
  summary: v.string(),
  request: Request,
})
export type SweepStep = v.InferOutput<typeof SweepStep>

/** Withdrawals from lending first, then tokens, and gas coins last, since the rest need them. */
export function planSweep(
  chains: readonly Chain[],
  { balances, positions = [] }: v.InferOutput<typeof Balances>,
  to: Destinations,
): SweepStep[] {
  const steps = chains.flatMap(({ name: chain, family, coin }): SweepStep[] => {
    const recipient = to[family]
    if (recipient === undefined) return []
    const held = (each: { chain: string; balance: string }): boolean =>
      each.chain === chain && each.balance !== '0'
    const lent = positions.filter(held)
    const withdrawals = lent.map(
      ({ symbol, protocol, balance }): SweepStep => ({
        stage: 1,
        chain,
        summary: `Withdraw all ${balance} ${symbol} from ${protocol} on ${chain}`,
        request: { type: 'yield', action: 'withdraw', protocol, amount: 'all', symbol, chain },
      }),
    )
    const sends = balances.flatMap(({ symbol, balance, chain: on }): SweepStep[] => {
      const withdrawn = lent.some((position) => position.symbol === symbol)
      if (on !== chain || (balance === '0' && !withdrawn)) return []
      return [
        {
          stage: symbol === coin.symbol ? 3 : 2,
          chain,
          summary: `Send all ${balance} ${symbol}${withdrawn ? ', and what was withdrawn,' : ''} on ${chain} to ${recipient}`,
          request: { type: 'payment', amount: 'all', symbol, chain, to: recipient },
        },
      ]
    })
    return [...withdrawals, ...sends]
  })
  return steps.sort((a, b) => a.stage - b.stage)
}
