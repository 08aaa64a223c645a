// The reasons to hold back a move that the planner wants. Pure, like the planner.

import { formatDollars } from '../../../shared/money/dollars.ts'
import type { Simulation } from '../../../shared/money/proposal.ts'
import type { Request } from '../../../shared/money/request.ts'
import { digestOf } from '../../../shared/store/digest.ts'
import type { Past } from '../../../shared/strategy/activation.ts'
import { DAY, HOUR } from '../../../shared/time.ts'
import type { Move } from './funds.ts'

const REVERSAL_MS = 6 * HOUR

export interface Memory {
  /** Newest first. */
  history: Past[]
  policyVersion: number
  /** How long an ask waits for the owner. */
  askHours: number
  now: number
}

/** Where a request takes funds from and to, whatever its amount. */
function endsOf(request?: Request): string[] {
  if (request?.type === 'swap')
    return [request.symbol, request.toSymbol].map((end) => `${request.chain} ${end}`)
  if (request?.type !== 'yield') return []
  const ends = [`${request.chain} ${request.symbol}`, `${request.chain} ${request.symbol} lent`]
  return request.action === 'deposit' ? ends : ends.reverse()
}

const between = (ends: string[], { since = 0 }: Move, { history }: Memory): Past[] =>
  history.filter(({ request, proposal }) => proposal.createdAt >= since && `${endsOf(request)}` === `${ends}`)

const until = (at: number): string => `until ${new Date(at).toISOString().slice(0, 16).replace('T', ' ')} UTC`

/** A new policy or a new activation is the owner's word that it may try again. */
function afterRefusal(move: Move, memory: Memory): string | undefined {
  const alike = between(endsOf(move.request), move, memory).filter(
    ({ proposal }) => proposal.policyVersion === memory.policyVersion,
  )
  const same = alike.find(
    ({ request, proposal }) => proposal.status === 'rejected' && digestOf(request) === digestOf(move.request),
  )
  if (same) {
    const cause = same.proposal.violations[0]?.message ?? ''
    return `This very proposal was refused as ${same.proposal.id}. ${cause} Activate the strategy again to repeat it.`
  }
  const last = alike[0]?.proposal
  if (last?.status !== 'rejected' && last?.status !== 'failed') return undefined
  // Only an ask has a decision of the owner's, which may come as late as the ask lapses.
  const asked = last.violations.some(({ rule }) => rule === 'denied' || rule === 'expired')
  const end = last.createdAt + (asked ? memory.askHours * HOUR + DAY : HOUR)
  if (memory.now >= end) return undefined
  const cause = last.violations[0]?.message ?? last.note ?? ''
  return `${last.id} was ${last.status === 'failed' ? 'not carried out' : 'refused'}. ${cause} None like it is proposed ${until(end)}.`
}

/** A swap may be undone early only at a gain, which takes a real move of the price. */
function asReversal(move: Move, { action }: Simulation, memory: Memory): string | undefined {
  const last = between(endsOf(move.request).reverse(), move, memory).find(
    ({ proposal }) => proposal.status === 'confirmed',
  )?.proposal
  if (!last || move.needed || memory.now >= last.createdAt + REVERSAL_MS) return undefined
  const paid = Number(last.action.amount) / Number(last.received?.amount ?? last.action.receive?.amount)
  const offered = Number(action?.receive?.amount) / Number(action?.amount)
  if (move.request?.type === 'swap' && offered > paid) return undefined
  return `It would undo ${last.id}, so it waits ${until(last.createdAt + REVERSAL_MS)}.`
}

/** The worst case: the largest fee, and for a swap the least that can come back. */
function asTooCostly({ request, worth = 0, cut }: Move, { action }: Simulation): string | undefined {
  const lost = request?.type === 'swap' ? Number(action?.usd) - Number(action?.receive?.usd) : 0
  const cost = lost + Number(action?.fee?.usd)
  if (Number.isNaN(cost)) return 'There is no fresh price, so its cost is not known.'
  if (cost <= worth) return undefined
  const [costs, most] = [cost, worth].map((usd) => formatDollars(String(usd)))
  const earns = request?.type === 'yield' && request.action === 'deposit'
  const bound = earns ? `would earn ${most} in three months` : `${most} is the most that it may`
  return `${cut ? `${cut} ` : ''}It could cost ${costs}, and ${bound}.`
}

/** The move as it stands once the policy's answer, its cost and the autopilot's past are weighed. */
export function restrain(move: Move, simulation: Simulation, memory: Memory): Move {
  const said = (decision: string): string =>
    simulation.violations
      .filter((violation) => violation.decision === decision)
      .map(({ rule, message }) => `${message} (${rule})`)
      .join(' ')
  const why =
    afterRefusal(move, memory) ??
    (said('block') || undefined) ??
    asTooCostly(move, simulation) ??
    asReversal(move, simulation, memory)
  if (why) return { ...move, status: 'held', why }
  return simulation.decision === 'ask' ? { ...move, status: 'ask' } : move
}
