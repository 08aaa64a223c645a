// The loop. Each pass looks afresh and takes one step, so a crash at any point leaves nothing half done.

import { messageOf } from '../../../shared/errors.ts'
import type { Event } from '../../../shared/messages/daemon-api.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import type { Activated } from '../../../shared/strategy/activation.ts'
import type { AutopilotState, Plan, Source, Step } from '../../../shared/strategy/api.ts'
import { parseStrategy } from '../../../shared/strategy/parse.ts'
import { HOUR, MINUTE } from '../../../shared/time.ts'
import type { Host } from '../../daemon/feature.ts'
import type { Market } from '../market/index.ts'
import { note } from './funds.ts'
import { openLoop } from './loop.ts'
import { carryOutScheduled, surveySchedules } from './schedules.ts'
import { type Need, readRules, type Strategy, submissionOf, surveyFunds } from './survey.ts'
import type { Trade } from './trades.ts'

const RETRY_MS = 30_000
const NEED_MS = 10 * MINUTE
/** After these, whatever was held back may be possible. */
const FRESH_START = /^(strategy\.|policy\.sealed|config\.changed|wallet\.(unlocked|frozen|unfrozen))/

interface Course {
  chains: Chain[]
  strategies: Strategy[]
  faults: Step[]
  /** Why nothing may be done at all. */
  halted?: string
}

export interface Pilot {
  plan(draft?: Source): Promise<Plan>
  state(): Omit<AutopilotState, 'strategies'>
  close(): void
}

const usesFunds = ({ rules }: Strategy): boolean => rules.allocation !== undefined || rules.lend.length > 0
const usesMarket = ({ rules }: Strategy): boolean =>
  rules.buy.length + rules.sell.length > 0 || rules.accept !== undefined
const usesSchedules = ({ rules }: Strategy): boolean => rules.schedule.length > 0
const stepOf = ({ strategy, status, summary, titled, why, request }: Trade): Step => ({
  strategy,
  status,
  summary: titled ?? summary,
  why,
  request,
})
const canGo = ({ status }: Step): boolean => status === 'ready' || status === 'ask'

/** Figures move with every block, and a cause is news only once. */
const causeOf = ({ strategy, summary, why }: Step): string =>
  `${strategy} ${summary} ${why}`.replace(/[\d.,]+/g, '')

export function openPilot(
  host: Host,
  active: () => Promise<Activated[]>,
  market: () => Promise<Market>,
): Pilot {
  const { wallet, events } = host
  const held: Record<'funds' | 'trades' | 'schedules', Step[]> = { funds: [], trades: [], schedules: [] }
  const needs = new Map<string, Need & { until: number }>()
  /** Marketplace steps that were refused or failed, by their summary. */
  const setbacks = new Map<string, { why: string; until: number }>()
  const seenAt = new Map<string, number>()
  let awaited = new Set<unknown>()
  let parsed: { key: string; course: Course } | undefined
  let checkedAt: number | undefined
  let lastAction: AutopilotState['lastAction']

  async function course(): Promise<Course> {
    const [state, activated] = await Promise.all([wallet('state', {}), active()])
    const key = JSON.stringify([
      state.policyVersion,
      activated.map(({ name, activatedAt }) => [name, activatedAt]),
    ])
    if (parsed?.key !== key) {
      const chains = (await wallet('sealed', {})).sealed?.settings.chains ?? []
      parsed = { key, course: { chains, ...readRules(activated, chains) } }
    }
    const frozen = state.frozen ? 'The wallet is frozen.' : undefined
    return { ...parsed.course, halted: state.locked ? 'The wallet is locked.' : frozen }
  }

  const lookAtFunds = ({ chains, strategies }: Course) =>
    surveyFunds(
      host,
      chains,
      strategies,
      [...needs.values()].filter(({ until }) => until > Date.now()),
    )

  async function lookAtTrades({ chains, strategies, halted }: Course): Promise<Trade[]> {
    try {
      const [opened, { surveyTrades }] = await Promise.all([market(), import('./trading.ts')])
      for (const [summary, { until }] of setbacks) if (until <= Date.now()) setbacks.delete(summary)
      return (await surveyTrades(host, opened, chains, strategies, { seenAt, setbacks })).map((trade) => {
        const why = halted ?? setbacks.get(trade.summary)?.why
        return why && trade.deed ? { ...trade, status: 'held', why } : trade
      })
    } catch (error) {
      return strategies
        .filter(usesMarket)
        .map(({ name }) => note(name, 'held', 'Trade on the marketplace', messageOf(error)))
    }
  }

  function record(loop: keyof typeof held, steps: Step[]): void {
    const known = new Set(held[loop].map(causeOf))
    held[loop] = steps.filter(({ status }) => status === 'held')
    checkedAt = Date.now()
    for (const { strategy, summary, why } of held[loop].filter((step) => !known.has(causeOf(step))))
      events.emit({ type: 'autopilot.held', summary: `${summary}: held back. ${why}`, data: { strategy } })
  }

  /** `pass` returns how soon it wants to run again, if sooner than its strategies ask. */
  function loopFor(
    loop: keyof typeof held,
    uses: typeof usesFunds,
    pass: (now: Course) => Promise<number | undefined>,
  ) {
    return openLoop(async () => {
      try {
        const now = await course()
        const users = now.strategies.filter(uses)
        const { halted } = now
        if (halted)
          record(
            loop,
            users.map(({ name }) => note(name, 'held', 'Follow the strategy', halted)),
          )
        const waits = [
          halted ? undefined : await pass(now),
          ...users.map(({ rules }) => rules.check_seconds * 1000),
        ]
        return waits.filter((ms) => ms !== undefined).sort((a, b) => a - b)[0]
      } catch (error) {
        host.log(`Autopilot: ${messageOf(error)}`)
        return RETRY_MS
      }
    })
  }

  const funds = loopFor('funds', usesFunds, async (now) => {
    const { moves, history } = await lookAtFunds(now)
    awaited = new Set(history.map(({ proposal }) => proposal.id))
    record('funds', [...now.faults, ...moves])
    const next = moves.find(canGo)
    if (!next?.request) return undefined
    // Only one proposal can ever follow a given one, whichever process asks and whatever it has read.
    const idempotencyKey = `after ${history[0]?.proposal.id ?? 'nothing'}`
    const { id, duplicate } = await wallet('propose', { ...submissionOf(next, next.request), idempotencyKey })
    awaited.add(id)
    return duplicate ? undefined : 0
  })

  const trades = loopFor('trades', usesMarket, async (now) => {
    const steps = await lookAtTrades(now)
    record('trades', steps)
    const next = steps.find(canGo)
    if (!next?.deed)
      return steps
        .flatMap(({ dueAt }) => (dueAt ? Math.min(dueAt - Date.now(), HOUR) : []))
        .sort((a, b) => a - b)[0]
    const { strategy, summary } = next
    try {
      const { carryOut } = await import('./trading.ts')
      const [objection] = await carryOut(host, await market(), next, next.deed)
      if (objection)
        setbacks.set(summary, { why: `${objection.message} (${objection.rule})`, until: Date.now() + HOUR })
      else {
        lastAction = { at: Date.now(), strategy, summary }
        events.emit({ type: 'autopilot.acted', summary: `${summary}. ${next.why}`, data: { strategy } })
      }
    } catch (error) {
      setbacks.set(summary, { why: messageOf(error), until: Date.now() + RETRY_MS })
    }
    return 0
  })

  const schedules = loopFor('schedules', usesSchedules, async ({ strategies }) => {
    const steps = await surveySchedules(host, strategies)
    record('schedules', steps)
    for (const { lacks } of steps) if (lacks) addNeed(lacks)
    const next = steps.find(canGo)
    // However seldom its strategy asks to be looked at, a schedule must not become late by that.
    if (!next?.submission) return steps.length > 0 ? MINUTE : undefined
    const { id, status } = await carryOutScheduled(host, next.submission, next.supersedes)
    const { strategy, summary } = next
    lastAction = { at: Date.now(), strategy, summary, id, status }
    return status === 'rejected' ? RETRY_MS : 0
  })

  function addNeed({ chain, symbol, amount }: { chain: string; symbol: string; amount: string }): void {
    needs.set(`${chain} ${symbol}`, {
      chain,
      symbol,
      amount: parseAmount(amount),
      until: Date.now() + NEED_MS,
    })
    funds.wake()
  }

  /** A payment that failed for want of funds, and for nothing else, is a reason to bring lent ones back. */
  async function noteNeed(id: string): Promise<void> {
    if (!parsed?.course.strategies.some(({ rules }) => rules.lend.length > 0)) return
    const { action, violations } = await wallet('proposal', { id })
    const blocks = violations.filter(({ decision }) => decision === 'block')
    if (
      !action.spends ||
      action.type === 'yield' ||
      !blocks.every(({ rule }) => rule === 'insufficient_funds')
    )
      return
    addNeed(action)
  }

  function hear({ type, data }: Event): void {
    const fresh = FRESH_START.test(type)
    if (fresh) setbacks.clear()
    if (fresh || type === 'transfer.received') schedules.wake()
    if (fresh || type.startsWith('market.')) trades.wake()
    if (fresh || type === 'transfer.received' || awaited.has(data?.id)) funds.wake()
    else if (type === 'proposal.rejected')
      noteNeed(String(data?.id)).catch((error) => host.log(`Autopilot: ${messageOf(error)}`))
  }

  const unsubscribe = events.subscribe(hear)
  funds.wake()
  trades.wake()
  schedules.wake()

  return {
    async plan(draft) {
      const now = await course()
      if (draft) {
        const added = {
          ...draft,
          attachments: [],
          activatedAt: Date.now(),
          rules: parseStrategy(draft.name, draft.text, now.chains),
        }
        now.strategies = [...new Map([...now.strategies, added].map((each) => [each.name, each])).values()]
        now.faults = now.faults.filter(({ strategy }) => strategy !== draft.name)
      }
      const [{ allocations, moves }, steps, scheduled] = await Promise.all([
        lookAtFunds(now),
        lookAtTrades(now),
        surveySchedules(host, now.strategies),
      ])
      return { allocations, steps: [...now.faults, ...moves, ...steps, ...scheduled].map(stepOf) }
    },
    state: () => ({
      checkedAt,
      lastAction,
      held: Object.values(held)
        .flat()
        .map(({ strategy, summary, why }) => ({ strategy, summary, why })),
    }),
    close() {
      unsubscribe()
      funds.close()
      trades.close()
      schedules.close()
    },
  }
}
