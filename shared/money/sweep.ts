import * as v from 'valibot'
import type { Balances } from '../messages/wallet-api.ts'
import { text } from '../schema.ts'
import type { Chain } from './assets.ts'
import { Money, Status, Violation } from './proposal.ts'
import { Request } from './request.ts'

const address = v.optional(text(200))

export const Destinations = v.object({ evm: address, bitcoin: address, solana: address })
export type Destinations = v.InferOutput<typeof Destinations>

/** Lightning and RGB have none: their funds are in a wallet of their own, which the recovery phrase does not open. */
export const destinationOn = (to: Destinations, family: Chain['family']): string | undefined =>
  family === 'lightning' || family === 'rgb' ? undefined : to[family]

/** The stage in which a chain's gas coin goes. Withdrawals are stage 1 and tokens stage 2. */
export const GAS_STAGE = 3

/** One of the owner's spends. All steps of a stage are settled before the next stage starts. */
export const SweepStep = v.object({
  stage: v.number(),
  chain: v.string(),
  summary: v.string(),
  request: Request,
  /** The recipient's address, also where a name was given. */
  to: v.optional(v.string()),
  /** The most that it costs at today's rates. */
  fee: v.optional(Money),
  /** Why it cannot be sent as things stand. */
  problem: v.optional(v.string()),
})
export type SweepStep = v.InferOutput<typeof SweepStep>

export const SweepPlan = v.object({
  to: Destinations,
  steps: v.array(SweepStep),
  /** What is on its way, and is waited for first. */
  open: v.array(v.string()),
  /** The chains that hold tokens and too little gas to move them. */
  withoutGas: v.array(v.string()),
  /** Why each chain that is down could not be read. */
  unread: v.array(v.string()),
  /** What the owner must acknowledge, such as a recipient that looks like a known one. */
  warnings: v.array(Violation),
})
export type SweepPlan = v.InferOutput<typeof SweepPlan>

export const SweepResult = v.object({
  summary: v.string(),
  /** `unknown`: the wallet's answer was lost, and the step may have been sent. */
  status: v.union([Status, v.picklist(['skipped', 'unknown'])]),
  txHash: v.optional(v.string()),
  problem: v.optional(v.string()),
})
export type SweepResult = v.InferOutput<typeof SweepResult>

/** Something that the wallet still holds. Dust, and what had no address to go to, is `expected`. */
export const Leftover = v.object({ summary: v.string(), expected: v.boolean() })
export type Leftover = v.InferOutput<typeof Leftover>

/** `left` is read from the chains after the last step. */
export const SweepOutcome = v.object({ results: v.array(SweepResult), left: v.array(Leftover) })
export type SweepOutcome = v.InferOutput<typeof SweepOutcome>

export const isSwept = ({ left }: SweepOutcome): boolean => left.every(({ expected }) => expected)

export const verdictOn = (outcome: SweepOutcome): string =>
  isSwept(outcome) ? 'Swept.' : 'Something is left. Put that right, and sweep again.'

/** What the owner should know of a plan, beside its steps and warnings. */
export const remarksOn = ({ steps, open, withoutGas, unread }: SweepPlan): string[] => [
  ...open.map(
    (summary) =>
      `${steps.length > 0 ? 'It first waits for this' : 'Sweep again after this'}, which is on its way: ${summary}`,
  ),
  ...withoutGas.map((chain) => `There is too little gas on ${chain}. Send some first, or its tokens stay.`),
  ...unread.map((problem) => `Left out: ${problem}`),
]

/** Withdrawals from lending first, then tokens, and gas coins last, since the rest need them. */
export function planSweep(
  chains: readonly Chain[],
  { balances, positions = [] }: v.InferOutput<typeof Balances>,
  to: Destinations,
): SweepStep[] {
  const steps = chains.flatMap(({ name: chain, family, coin }): SweepStep[] => {
    const recipient = destinationOn(to, family)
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
          stage: symbol === coin.symbol ? GAS_STAGE : 2,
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
