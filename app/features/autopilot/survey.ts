// Reads what the planner needs, and runs it. The loop, `strategy plan` and the screen all come through here.

import { messageOf } from '../../../shared/errors.ts'
import { AUTOPILOT } from '../../../shared/messages/agents.ts'
import type { Submission } from '../../../shared/messages/wallet-api.ts'
import { type Chain, findChain } from '../../../shared/money/assets.ts'
import type { Proposal } from '../../../shared/money/proposal.ts'
import type { Request } from '../../../shared/money/request.ts'
import type { Activated, Past } from '../../../shared/strategy/activation.ts'
import type { Standing } from '../../../shared/strategy/api.ts'
import { parseStrategy } from '../../../shared/strategy/parse.ts'
import type { Rules } from '../../../shared/strategy/rules.ts'
import type { Host } from '../../daemon/feature.ts'
import { type Move, note, type Orders, type Owned, planFunds } from './funds.ts'
import { type Memory, restrain } from './hold-back.ts'

export interface Strategy extends Activated {
  rules: Rules
}

/** What a payment lacked the funds for. */
export interface Need {
  chain: string
  symbol: string
  amount: bigint
}

export interface FundsPlan {
  allocations: Standing[]
  moves: Move[]
  history: Past[]
}

/** A text that was sound when activated may name a chain or token that the owner has since removed. */
export function readRules(
  activated: Activated[],
  chains: Chain[],
): { strategies: Strategy[]; faults: Move[] } {
  const faults: Move[] = []
  const strategies = activated.flatMap((each) => {
    try {
      return { ...each, rules: parseStrategy(each.name, each.text, chains) }
    } catch (error) {
      faults.push(note(each.name, 'held', 'Follow the strategy', messageOf(error)))
      return []
    }
  })
  return { strategies, faults }
}

export const submissionOf = ({ strategy, why }: Move, request: Request): Submission => ({
  agent: AUTOPILOT,
  strategy,
  reason: `Strategy ${strategy}: ${why}`,
  confidence: 1,
  request,
})

/** Each chain's allocation, and each lending market, has one master: the strategy that was activated first. */
function ordersOf(strategies: Strategy[], needs: Need[]): { orders: Map<string, Orders>; yielded: Move[] } {
  const orders = new Map<string, Orders>()
  const yielded: Move[] = []
  function on(chain: string): Orders {
    const here = needs.filter((need) => need.chain === chain)
    const found = orders.get(chain) ?? {
      lend: [],
      needs: new Map(here.map(({ symbol, amount }) => [symbol, amount])),
    }
    orders.set(chain, found)
    return found
  }
  for (const { name, activatedAt, rules } of strategies) {
    const owned = <Rule>(rule: Rule): Owned<Rule> => ({ ...rule, strategy: name, activatedAt })
    const giveWay = (summary: string, master: string) =>
      yielded.push(
        note(name, 'held', summary, `The strategy ${master} governs this. Deactivate one of the two.`),
      )
    if (rules.allocation) {
      const here = on(rules.allocation.chain)
      if (here.allocation) giveWay(`Rebalance on ${rules.allocation.chain}`, here.allocation.strategy)
      else here.allocation = owned(rules.allocation)
    }
    for (const rule of rules.lend) {
      const master = on(rule.chain).lend.find(({ symbol }) => symbol === rule.symbol)
      if (master) giveWay(`Lend ${rule.symbol} on ${rule.chain}`, master.strategy)
      else on(rule.chain).lend.push(owned(rule))
    }
  }
  return { orders, yielded }
}

/** While one of these is open, the balances are about to change. */
function awaited(
  chain: string,
  open: Proposal[],
  { history }: Memory,
): Pick<Move, 'status' | 'why'> | undefined {
  const own = history.map(({ proposal }) => proposal)
  const found = [
    ...own.filter(({ status }) => status === 'pending_approval' || status === 'submitted'),
    ...open,
  ].find(({ action }) => action.chain === chain && (action.type === 'swap' || action.type === 'yield'))
  if (!found) return undefined
  if (found.status === 'submitted') return { status: 'idle', why: `${found.id} must be confirmed first.` }
  return { status: 'held', why: `${found.id} waits for the owner's answer.` }
}

export async function surveyFunds(
  { wallet }: Host,
  chains: Chain[],
  strategies: Strategy[],
  needs: Need[],
): Promise<FundsPlan> {
  const { orders, yielded } = ordersOf(strategies, needs)
  // What is open is read before the balances: one that ends in between is then waited for, and not missed.
  const [{ history }, { proposals: open }, { limits, version }] = await Promise.all([
    wallet('strategyHistory', {}),
    wallet('openProposals', {}),
    wallet('policyStatus', { agent: AUTOPILOT }),
  ])
  const askHours = Math.min(
    ...limits.flatMap(({ type, hours }) => (type === 'ask_expiry' ? Number(hours) : [])),
  )
  const memory = { history, policyVersion: version, askHours, now: Date.now() }

  async function weigh(move: Move, waiting?: Partial<Move>): Promise<Move> {
    if (!move.request) return move
    if (waiting) return { ...move, ...waiting }
    return restrain(move, await wallet('simulate', submissionOf(move, move.request)), memory)
  }

  const plans = await Promise.all(
    [...orders].map(async ([chain, here]): Promise<ReturnType<typeof planFunds>> => {
      try {
        // With its chain named, a read is whole or it fails.
        const read = await wallet('balances', { chain })
        const { standing, moves } = planFunds({ chain: findChain(chains, chain), read, limits }, here)
        const waiting = awaited(chain, open, memory)
        return { standing, moves: await Promise.all(moves.map((move) => weigh(move, waiting))) }
      } catch (error) {
        const names = new Set([here.allocation ?? [], here.lend].flat().map(({ strategy }) => strategy))
        return {
          moves: [...names].map((name) => note(name, 'held', `Read the funds on ${chain}`, messageOf(error))),
        }
      }
    }),
  )
  return {
    allocations: plans.flatMap(({ standing }) => standing ?? []),
    moves: [...plans.flatMap(({ moves }) => moves), ...yielded],
    history,
  }
}
