// A Safe on Arbitrum that holds all of the owner's USDC there, so that each payment of it must draw first.
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { deploySafe } from '../sandbox/safe.js'
import { recipient } from '../support/purser.js'

const FUNDS = '1000000'
/** For each kill of a round. Two rounds of traffic may use it up. */
const DAILY_UNITS = 3_500_000n

export async function startReserve(world) {
  const dice = world.dice('reserve')
  const chain = world.chains.find(({ name }) => name === 'arbitrum')
  const safe = await deploySafe(chain)
  await chain.fund(safe.address, { USDC: FUNDS })
  const seen = new Set()
  let held = parseAmount(FUNDS)

  return {
    config: { chains: { arbitrum: { reserve: safe.address } } },
    symbols: ['USDC'],
    limits: ['type: max_unvouched_per_day, symbol: USDC, amount: 100000'],
    kinds: {
      'payment from the reserve': {
        weight: 4,
        tool: 'propose_payment',
        args: () => ({ symbol: 'USDC', chain: chain.name, to: recipient(dice.between(0, 2)) }),
      },
      'x402 purchase from the reserve': { ...world.purchaseIn('USDC'), weight: 1 },
    },
    open: () => safe.allow(world.address, chain.tokens.USDC, DAILY_UNITS * BigInt(world.perRound)),
    /** A payment that fails may leave its draw in the wallet, but nothing is drawn for one that was not allowed. */
    async *problems({ proposals }) {
      const allowed = [...proposals.values()].filter(
        ({ id, action, wasAllowed }) =>
          wasAllowed &&
          action.spends &&
          action.symbol === 'USDC' &&
          action.chain === chain.name &&
          !seen.has(id),
      )
      for (const { id } of allowed) seen.add(id)
      const needed = allowed.reduce((total, { action }) => total + parseAmount(action.amount), 0n)
      const before = held
      held = parseAmount(await chain.balanceOf(safe.address, 'USDC'))
      if (before - held <= needed) return
      const [drawn, due] = [before - held, needed].map(formatAmount)
      yield ['drawn for nothing', `${drawn} USDC left the Safe for payments of ${due}`]
    },
  }
}
