// What each schedule needs now. A period's idempotency key is its only memory, and the isolate keeps that for good.
import { messageOf } from '../../../shared/errors.ts'
import { AUTOPILOT } from '../../../shared/messages/agents.ts'
import type { Params } from '../../../shared/messages/api.ts'
import type { WalletApi } from '../../../shared/messages/wallet-api.ts'
import type { Proposal, Violation } from '../../../shared/money/proposal.ts'
import type { Step } from '../../../shared/strategy/api.ts'
import {
  describeDue,
  localTime,
  type Occurrence,
  occurrencesAround,
} from '../../../shared/strategy/calendar.ts'
import type { Schedule } from '../../../shared/strategy/rules.ts'
import { describeSchedule, scheduledRequest, scheduleName } from '../../../shared/strategy/schedule.ts'
import { HOUR } from '../../../shared/time.ts'
import type { Host } from '../../daemon/feature.ts'
import type { Strategy } from './survey.ts'

/** Later than this, a period counts as missed and the owner is asked. It covers the hour that summer time skips. */
const GRACE_MS = 2 * HOUR

type Submission = Params<WalletApi, 'propose'>

export interface Scheduled extends Step {
  submission?: Submission
  /** The unanswered question about the period before, which this one takes the place of. */
  supersedes?: string
  /** Set where nothing but a lack of funds holds it back. */
  lacks?: Pick<Schedule, 'chain' | 'symbol' | 'amount'>
}

const said = (violations: Violation[]): string =>
  violations.map(({ rule, message }) => `${message} (${rule})`).join(' ')

/** A question that a new activation withdrew was never answered, so it is asked again. */
const isWithdrawn = ({ status, violations }: Proposal): boolean =>
  status === 'rejected' && violations[0]?.rule === 'strategy_changed'

function outcomeOf({ id, status, violations, note }: Proposal, period: string): Pick<Step, 'status' | 'why'> {
  if (status === 'pending_approval')
    return { status: 'held', why: `${id}, for ${period}, waits for the owner's answer.` }
  if (status === 'submitted' || status === 'confirmed')
    return { status: 'idle', why: `${id}, for ${period}, is ${status}.` }
  const cause = status === 'failed' ? note : violations[0]?.message
  return {
    status: 'held',
    why: `${id}, for ${period}, was not carried out, and is not tried again. ${cause}`,
  }
}

async function planOne(
  { wallet }: Host,
  { name, activatedAt }: Strategy,
  schedule: Schedule,
): Promise<Omit<Scheduled, 'strategy' | 'summary'>> {
  const now = localTime(schedule.timezone, Date.now())
  const { previous, latest, next } = occurrencesAround(schedule, now)
  const keyOf = ({ period }: Occurrence): string => `${name} | ${scheduleName(schedule)} | ${period}`
  const proposalOf = async (occurrence: Occurrence) =>
    (await wallet('proposalByKey', { agent: AUTOPILOT, idempotencyKey: keyOf(occurrence) })).proposal
  const start =
    schedule.start === undefined ? localTime(schedule.timezone, activatedAt) : Date.parse(schedule.start)
  const first = occurrencesAround(schedule, start - 1).next
  const upcoming = `The next is due at ${describeDue(first.due > now ? first : next, schedule)}.`

  const [made, before] = await Promise.all([proposalOf(latest), proposalOf(previous)])
  if (made && !isWithdrawn(made)) {
    const { status, why } = outcomeOf(made, latest.period)
    return { status, why: `${why} ${upcoming}` }
  }
  // Activating a running schedule again does not forgive the period that it has just missed.
  const isRunning = schedule.start === undefined && (made ?? before) !== undefined
  if (latest.due < start && !isRunning) return { status: 'idle', why: upcoming }

  const due = `It was due at ${describeDue(latest, schedule)}.`
  const isLate = now - latest.due > GRACE_MS || made !== undefined || (latest.due < start && isRunning)
  const skipped = !before && previous.due >= start ? ' Earlier periods that were missed are not made up.' : ''
  const request = scheduledRequest(schedule)
  const submission: Submission = {
    agent: AUTOPILOT,
    strategy: name,
    reason: `Strategy ${name}: scheduled for ${latest.period}.`,
    reference: `${schedule.name ?? schedule.pay ?? schedule.buy}, ${latest.period}`,
    confidence: 1,
    request,
    idempotencyKey: keyOf(latest),
    missed: isLate ? `${due}${skipped}` : undefined,
  }
  const { decision, violations } = await wallet('simulate', submission)
  const supersedes = before?.status === 'pending_approval' ? before.id : undefined
  if (decision !== 'block') {
    const status = isLate || decision === 'ask' ? 'ask' : 'ready'
    return { status, why: due, request, submission, supersedes }
  }
  const blocks = violations.filter((each) => each.decision === 'block')
  const lacks = blocks.every(({ rule }) => rule === 'insufficient_funds') ? schedule : undefined
  return { status: 'held', why: `${due} ${said(blocks)}`, request, lacks }
}

export function surveySchedules(host: Host, strategies: Strategy[]): Promise<Scheduled[]> {
  const steps = strategies.flatMap((strategy) =>
    strategy.rules.schedule.map(async (schedule): Promise<Scheduled> => {
      const planned = await planOne(host, strategy, schedule).catch(
        (error) => ({ status: 'held', why: messageOf(error) }) as const,
      )
      return { strategy: strategy.name, summary: describeSchedule(schedule), ...planned }
    }),
  )
  return Promise.all(steps)
}

export async function carryOutScheduled(
  { wallet }: Host,
  submission: Submission,
  supersedes?: string,
): Promise<Proposal> {
  if (supersedes) await wallet('withdraw', { agent: AUTOPILOT, id: supersedes })
  return wallet('propose', submission)
}
