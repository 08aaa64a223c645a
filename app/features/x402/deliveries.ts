// Brings answers to agents. A fetch outlives the call that began it, its answer is kept before anything
// else can fail, and a repeat of the call takes it up in place of buying another.
import { hash, randomBytes } from 'node:crypto'
import { EventEmitter, once } from 'node:events'
import { errorBody, messageOf, PurserError } from '../../../shared/errors.ts'
import { within } from '../../../shared/time.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Fetched } from '../../../shared/x402/fetched.ts'
import { FETCH_MS } from '../../../shared/x402/request.ts'
import type { Host, Tracer } from '../../daemon/feature.ts'
import { forAgent } from '../../tools/proposing.ts'
import type { Call } from '../../tools/tool.ts'
import { type Bought, type BoughtAnswers, openBoughtAnswers } from './bought.ts'
import { type PageWanted, pageOf } from './content.ts'
import type { Outcome } from './outcome.ts'

/** It stays under the time for which a call may wait. */
export const CALL_MS = 43_000
/** Calls that come together each want an answer. One that comes this much later has given up on the first. */
const TOGETHER_MS = 10_000
const MAX_IN_BACKGROUND = 16

/** What a running fetch is given. */
export interface Progress {
  signal: AbortSignal
  /** From the first call of this on, the fetch goes on without its caller, who gets `soFar()`. */
  show(soFar: () => Outcome): void
  isAwaited(): boolean
}

export interface Ending {
  outcome: Outcome
  /** Tells the isolate. It is called once the answer is on disk or with the agent. */
  report?(): Promise<void>
}

interface Running {
  /** The digest of the agent and its request. */
  call: string
  agent: string
  stopping: AbortController
  begun: Promise<unknown>
  begunAt?: number
  soFar?(): Outcome
  ended: Promise<Bought>
}

type Wanted = PageWanted & { waitSeconds?: number }

export interface Deliveries {
  fetch(
    request: string,
    wanted: Wanted,
    call: Call,
    run: (progress: Progress) => Promise<Ending>,
  ): Promise<Fetched>
  read(wanted: Wanted & { answerId: string }, call: Call): Promise<Fetched>
}

/** The answer, or undefined once the caller has waited as long as it wants to. */
async function awaitEnd(
  { begun, ended }: Running,
  waitMs: number,
  signal: AbortSignal,
): Promise<Bought | undefined> {
  const listening = new AbortController()
  const left = once(signal, 'abort', { signal: listening.signal }).catch(() => {})
  // A shorter wait counts from when there is something to show.
  const waited = waitMs < CALL_MS ? [begun.then(() => within(waitMs, ended))] : []
  try {
    return await within(CALL_MS, Promise.race([ended, left.then(() => undefined), ...waited]))
  } finally {
    listening.abort()
  }
}

export function openDeliveries(host: Host, tracer: Tracer): Deliveries {
  const opening = openBoughtAnswers(host)
  const running = new Map<string, Running>()
  /** How many calls are at each answer. */
  const readers = new Map<string, number>()
  /** The answers for which the call that began them is still waiting. */
  const firstCalls = new Set<string>()
  /** The reports on answers that are neither on disk nor with their agent. */
  const unreported = new Map<string, Ending['report']>()

  async function report(id: string): Promise<void> {
    const send = unreported.get(id)
    unreported.delete(id)
    await send?.()
  }

  /** Puts on disk an answer that its agent does not have in full. */
  async function secure(bought: BoughtAnswers, id: string): Promise<void> {
    if (await bought.save(id)) await report(id)
  }

  function start(
    bought: BoughtAnswers,
    call: string,
    agent: string,
    run: (progress: Progress) => Promise<Ending>,
  ): string {
    const left = [...running].filter(([id, other]) => other.agent === agent && !firstCalls.has(id))
    if (left.length >= MAX_IN_BACKGROUND) {
      const message = `${MAX_IN_BACKGROUND} fetches of this agent are going on in the background.`
      throw new PurserError('rate_limited', message, 'Wait until one of them has ended.')
    }
    const id = `a_${randomBytes(12).toString('hex')}`
    const stopping = new AbortController()
    const timer = setTimeout(() => stopping.abort(), FETCH_MS)
    const steps = new EventEmitter()
    function show(soFar: () => Outcome): void {
      Object.assign(fetch, { soFar, begunAt: performance.now() })
      steps.emit('begun')
    }
    async function finish({ outcome, report: send }: Ending): Promise<Bought> {
      const answer = { ...outcome, agent }
      if (outcome.kind !== 'unsigned') bought.keep(id, call, answer)
      if (send) unreported.set(id, send)
      // A caller who is waiting will likely take it whole, and it then never needs the disk.
      if (!readers.has(id)) await secure(bought, id)
      return answer
    }
    const ended = run({ signal: stopping.signal, show, isAwaited: () => readers.has(id) })
      .then(finish)
      .finally(() => {
        clearTimeout(timer)
        running.delete(id)
      })
    // With nobody waiting, a failure has no other place to go.
    ended.catch((error) => readers.has(id) || host.log(`A fetch failed: ${messageOf(error)}`))
    const fetch: Running = { call, agent, stopping, begun: once(steps, 'begun'), ended }
    running.set(id, fetch)
    return id
  }

  /** The fetch or the answer that an earlier call left. */
  function leftBy(bought: BoughtAnswers, call: string): string | undefined {
    for (const [id, { call: other, begunAt }] of running) {
      if (other !== call || begunAt === undefined) continue
      if (!firstCalls.has(id) || performance.now() - begunAt > TOGETHER_MS) return id
    }
    return bought.unread(call).find((id) => !firstCalls.has(id))
  }

  /** Whatever may hold a seller's words is recorded as read before the agent gets it. */
  async function present(
    id: string,
    outcome: Outcome,
    wanted: Wanted & { pending: boolean },
    call: Call,
  ): Promise<Fetched> {
    const { fetched, read, image } = pageOf(id, outcome, { ...wanted, forModel: call.attach !== undefined })
    try {
      if (read) await tracer.read('x402_fetch', read)
    } catch (error) {
      const { code, message, hint } = errorBody(error)
      const kept = `The answer is kept, and could not be recorded as read: ${message}`
      throw new PurserError(code, kept, `${hint} Then repeat this call, which pays nothing.`, error)
    }
    if (image) call.attach?.(image)
    return fetched
  }

  /** A payment that was kept with its answer has moved on since. */
  async function refreshed(fetched: Fetched, isRepeat = false): Promise<Fetched> {
    if (!fetched.payment) return fetched
    const { id, txHash } = fetched.payment
    const now = await host.wallet('proposal', { id }).then(forAgent, () => fetched.payment)
    return {
      ...fetched,
      payment: now && { ...now, txHash: now.txHash ?? txHash, ...(isRepeat && { duplicate: true }) },
    }
  }

  /** Gives nothing for an answer that is no longer kept. */
  async function deliver(
    bought: BoughtAnswers,
    id: string,
    wanted: Wanted,
    call: Call,
  ): Promise<Fetched | undefined> {
    const fetch = running.get(id)
    if (fetch && fetch.agent !== call.agent) return undefined
    readers.set(id, (readers.get(id) ?? 0) + 1)
    try {
      const waitMs = (wanted.waitSeconds ?? Number.POSITIVE_INFINITY) * 1000
      const answer = await (fetch ? awaitEnd(fetch, waitMs, call.signal) : bought.find(id))
      if (fetch && !answer) {
        if (fetch.soFar) return await present(id, fetch.soFar(), { ...wanted, pending: true }, call)
        fetch.stopping.abort()
        throw new PurserError('timed_out', 'The server did not answer in time.', 'Try again later.')
      }
      if (answer?.agent !== call.agent) return undefined
      const fetched = await present(id, answer, { ...wanted, pending: false }, call)
      if (call.signal.aborted) return fetched
      const isLast = fetched.nextOffset === undefined || answer.kind === 'free'
      bought.shown(id, fetched.answerId === undefined ? 'whole' : isLast ? 'last' : 'some')
      if (isLast) await report(id)
      return fetched
    } finally {
      const others = (readers.get(id) ?? 1) - 1
      if (others > 0) readers.set(id, others)
      else readers.delete(id)
      if (others === 0) await secure(bought, id)
    }
  }

  async function read(wanted: Wanted & { answerId: string }, call: Call): Promise<Fetched> {
    const fetched = await deliver(await opening, wanted.answerId, wanted, call)
    if (fetched) return refreshed(fetched)
    const message = `There is no answer ${quote(wanted.answerId)}.`
    throw new PurserError(
      'not_found',
      message,
      'An answer is kept for a day, unless one result held all of it.',
    )
  }

  return {
    read,
    async fetch(request, wanted, call, run) {
      const bought = await opening
      const key = hash('sha256', JSON.stringify([call.agent, request]))
      const left = leftBy(bought, key)
      const joined = left && (await deliver(bought, left, wanted, call))
      if (joined) return refreshed(joined, true)
      const id = start(bought, key, call.agent, run)
      firstCalls.add(id)
      const fetched = await deliver(bought, id, wanted, call).finally(() => firstCalls.delete(id))
      if (!fetched) throw new Error('A fetch without an outcome')
      return fetched
    },
  }
}
