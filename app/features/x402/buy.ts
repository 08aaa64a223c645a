// One fetch: ask for the terms, have the isolate authorize a payment, and send it.

import QuickLRU from 'quick-lru'
import { hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import { LIGHTNING } from '../../../shared/families/lightning/chain.ts'
import type { Proposal, Violation } from '../../../shared/money/proposal.ts'
import type { Fetched } from '../../../shared/x402/fetched.ts'
import { isFinalAnswer, WRONG_DOMAIN } from '../../../shared/x402/request.ts'
import type { Host, Tracer } from '../../daemon/feature.ts'
import type { Call } from '../../tools/tool.ts'
import type { PageWanted } from './content.ts'
import { CALL_MS, type Deliveries, type Ending, openDeliveries, type Progress } from './deliveries.ts'
import { download } from './download.ts'
import { digestOfCall, type Incoming, type Outgoing, readWhole } from './exchange.ts'
import { type L402Terms, payL402, readL402 } from './l402.ts'
import { recordedUrl, type Traced, traceOffers } from './offers.ts'
import {
  freeOutcome,
  type Outcome,
  paidOutcome,
  unanswered,
  undelivered,
  unsignedOutcome,
} from './outcome.ts'
import type { Reach } from './reach.ts'
import { follow, outgoingOf, type Wanted } from './request.ts'
import { openSentPayments, type SentPayments } from './sent.ts'
import { type Offer, readOffers } from './terms.ts'

const KNOWN_SELLERS = 256

type Habit = Pick<Offer['price'], 'chain' | 'symbol' | 'to'>

interface Buyer {
  host: Host
  tracer: Tracer
  reach(): Promise<Reach>
  sent: SentPayments
  /** How each origin was last paid. */
  habits: QuickLRU<string, Habit>
}

interface Order {
  first: Outgoing
  agent: string
  maxAmount?: string
}

/** The request that got a 402, and its offers. */
interface Terms {
  request: Outgoing
  offers: Offer[]
  traced: Traced
}

/** Sends the request without a payment. Gives the terms, or an answer that has none that can be paid. */
async function ask(
  { tracer, reach }: Buyer,
  { first, maxAmount }: Order,
  signal: AbortSignal,
): Promise<Terms | { free: Incoming } | { unpayable: Outcome } | { l402: L402Terms }> {
  const { allowPrivateHosts, chains } = await reach()
  const { request, answer } = await follow(first, allowPrivateHosts, signal).catch(async (error) => {
    // It can quote where the seller redirects to.
    await tracer.read('x402_fetch', messageOf(error))
    throw error
  })
  if (answer.status !== 402) return { free: answer }
  const whole = await readWhole(answer)
  let offers: Offer[]
  try {
    offers = readOffers(whole, chains)
  } catch (error) {
    if (!hasCode(error, 'unpayable')) throw error
    const l402 = await readL402(tracer, whole, { first, sent: request, maxAmount })
    if (l402 && chains.some(({ name }) => name === LIGHTNING)) {
      if (request.url.href !== first.url.href) await tracer.read('x402_fetch', l402.request.url)
      return { l402 }
    }
    const why = l402
      ? 'The seller takes Lightning (L402), which the owner has not turned on.'
      : messageOf(error)
    return { unpayable: freeOutcome(whole, `${why} Nothing was signed.`) }
  }
  const traced = await traceOffers(tracer, offers, { first, url: request.url, maxAmount })
  // The proposal shows where the seller has redirected to.
  if (request.url.href !== first.url.href) await tracer.read('x402_fetch', recordedUrl(request.url))
  return { request, offers, traced }
}

/** The one refusal that quotes the seller. */
async function recordQuoted({ tracer }: Buyer, violations: Violation[]): Promise<void> {
  const quoting = violations.find(({ rule }) => rule === WRONG_DOMAIN)
  if (quoting) await tracer.read('x402_fetch', quoting.message)
}

async function report({ host, sent }: Buyer, { id, status }: Proposal, httpStatus?: number): Promise<void> {
  const delivered = (httpStatus ?? 500) < 400
  const reported = host
    .wallet('x402/answered', { id, delivered, httpStatus })
    .then(() => (delivered ? sent.forget(id) : undefined))
    .catch((error) => host.log(`${id}: ${messageOf(error)}`))
  // The isolate takes messages in order and ends an open purchase at once, so a later fetch finds it ended.
  if (status === 'confirmed') await reported
}

async function pay(
  buyer: Buyer,
  order: Order,
  terms: Terms,
  progress: Progress,
  anew = false,
): Promise<Ending> {
  const { first, agent } = order
  const { request, offers, traced } = terms
  const { allowPrivateHosts } = await buyer.reach()
  if (progress.signal.aborted)
    throw new PurserError('timed_out', 'The terms came too late to be paid in this call.', 'Try again later.')
  const { offer, proposal, transfer } = await buyer.host.wallet('x402/authorize', {
    agent,
    offers: traced,
    anew,
  })
  if (!transfer) {
    await recordQuoted(buyer, proposal.violations)
    return { outcome: unsignedOutcome(proposal) }
  }
  const { chain, symbol } = proposal.action
  if ('authorization' in transfer)
    buyer.habits.set(first.url.origin, { chain, symbol, to: transfer.authorization.to })
  progress.show(() => unanswered(proposal))
  const ending = (outcome: Outcome, httpStatus?: number): Ending => ({
    outcome,
    report: () => report(buyer, proposal, httpStatus),
  })

  let answer: Incoming
  try {
    const payment = await buyer.sent.headerFor(proposal.id, offers[offer]?.header(transfer) ?? {})
    const headers = { ...request.headers, ...payment }
    answer = (await follow({ ...request, headers }, allowPrivateHosts, progress.signal)).answer
  } catch (error) {
    return ending(unanswered(proposal, `${messageOf(error)} ${undelivered(proposal)}`))
  }
  const { status } = answer
  const keptNothing = proposal.status === 'confirmed' && status >= 400 && isFinalAnswer(status)
  if (keptNothing && progress.isAwaited()) {
    answer.discard()
    await report(buyer, proposal, status)
    return pay(buyer, order, terms, progress, true)
  }
  const { outcome, failure } = await download(answer, progress, (soFar) => paidOutcome(soFar, proposal))
  // A second try would stop at the same limit. After a broken connection it may get the whole answer.
  if (!failure || hasCode(failure, 'too_large', 'timed_out')) return ending(outcome, status)
  return ending({ ...outcome, note: `${outcome.note} ${undelivered(proposal)}` })
}

async function purchase(buyer: Buyer, order: Order, progress: Progress): Promise<Ending> {
  const habit = buyer.habits.get(order.first.url.origin)
  // Whatever is wrong here fails the authorization too.
  if (habit) buyer.host.wallet('x402/expect', { ...habit, call: digestOfCall(order.first) }).catch(() => {})
  const asked = await ask(buyer, order, progress.signal)
  if ('free' in asked) return download(asked.free, progress, freeOutcome)
  if ('l402' in asked) {
    const { allowPrivateHosts: allowedHosts } = await buyer.reach()
    return payL402(buyer.host, { ...asked.l402, agent: order.agent, allowedHosts }, progress)
  }
  return 'unpayable' in asked ? { outcome: asked.unpayable } : pay(buyer, order, asked, progress)
}

/** Asks for the terms and has them judged. Nothing is signed or reserved. */
async function quote(buyer: Buyer, order: Order, signal: AbortSignal): Promise<Fetched> {
  const asked = await ask(buyer, order, AbortSignal.any([signal, AbortSignal.timeout(CALL_MS)]))
  const empty = { httpStatus: 402, headers: {}, body: '', encoding: 'text', paid: false } as const
  if ('free' in asked) {
    asked.free.discard()
    return { ...empty, httpStatus: asked.free.status, note: 'The server asks for no payment.' }
  }
  if ('unpayable' in asked) {
    const { note = '' } = asked.unpayable
    await buyer.tracer.read('x402_fetch', note)
    return { ...empty, note }
  }
  const { agent } = order
  const quoted = await ('l402' in asked
    ? buyer.host.wallet('simulate', { agent, request: asked.l402.request, evidence: asked.l402.evidence })
    : buyer.host.wallet('x402/quote', { agent, offers: asked.traced }))
  await recordQuoted(buyer, quoted.violations)
  return { ...empty, quote: quoted, note: 'This was a dry run, and nothing was paid.' }
}

export interface Buying {
  /** Fetches a URL, and pays for it at most once. */
  fetch(args: Wanted & PageWanted & { dryRun?: boolean; waitSeconds?: number }, call: Call): Promise<Fetched>
  read: Deliveries['read']
}

export function openBuyer(host: Host, tracer: Tracer, reach: Buyer['reach']): Buying {
  const habits = new QuickLRU<string, Habit>({ maxSize: KNOWN_SELLERS })
  const buyer: Buyer = { host, tracer, reach, habits, sent: openSentPayments(host) }
  const deliveries = openDeliveries(host, tracer)
  return {
    read: deliveries.read,
    async fetch(args, call) {
      const order = { first: outgoingOf(args), agent: call.agent, maxAmount: args.maxAmount }
      if (args.dryRun) return quote(buyer, order, call.signal)
      return deliveries.fetch(digestOfCall(order.first), args, call, (progress) =>
        purchase(buyer, order, progress),
      )
    },
  }
}
