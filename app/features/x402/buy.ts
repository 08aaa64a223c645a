import QuickLRU from 'quick-lru'
import * as v from 'valibot'
import { errorBody, hasCode, messageOf, PurserError } from '../../../shared/errors.ts'
import type { Result } from '../../../shared/messages/api.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import type { Proposal } from '../../../shared/money/proposal.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { Fetched } from '../../../shared/x402/fetched.ts'
import type { X402IsolateApi } from '../../../shared/x402/isolate-api.ts'
import { isFinalAnswer, WRONG_DOMAIN } from '../../../shared/x402/request.ts'
import type { Host, Tracer } from '../../daemon/feature.ts'
import { forAgent } from '../../tools/proposing.ts'
import type { Call } from '../../tools/tool.ts'
import { contentOf } from './content.ts'
import { type Answer, digestOfCall } from './exchange.ts'
import { follow, outgoingOf } from './request.ts'
import { type Offer, objectionOf, readOffers } from './terms.ts'
import { inHeader, RECEIPT_HEADERS, Receipt } from './wire.ts'

/** For both requests. It stays under the time for which a call may wait. */
const FETCH_MS = 43_000
/** With less than this left, the answer would likely be paid for and lost. */
const PAYING_MS = 10_000
const RECORDED_URL = 500
const KNOWN_SELLERS = 256

const UNDELIVERED =
  'The payment counts as spent until the chain shows it used or expired. Until then, repeating this call sends the same payment and no second one.'

const STILL_OWED =
  'An earlier call paid for this answer, and this one paid nothing. Repeating it asks for that answer again.'

const undelivered = ({ status }: Proposal): string => (status === 'confirmed' ? STILL_OWED : UNDELIVERED)

const ReceiptHeader = inHeader(Receipt)

interface Buyer {
  host: Host
  tracer: Tracer
  /** The isolate's word, until the owner seals, locks or unlocks. */
  reach?: Promise<Result<X402IsolateApi, 'x402/reach'>>
  /** What each origin was last paid in. */
  habits: QuickLRU<string, { chain: string; symbol: string }>
}

type Arguments = Parameters<typeof outgoingOf>[0] & { maxAmount?: string }

/**
 * The terms stay out of the result, which says all that matters of them. Were the agent to read them,
 * the seller's own address would count as copied from untrusted content.
 */
function unpaid(proposal: Proposal, note: string): Fetched {
  return { httpStatus: 402, body: '', encoding: 'text', paid: false, payment: forAgent(proposal), note }
}

function whyUnsigned({ id, status, violations }: Proposal): string {
  if (status === 'pending_approval') {
    return `The owner is asked about ${id}. Once proposal_status no longer says pending_approval, repeat this same call.`
  }
  return `Nothing was paid. ${violations.map(({ message }) => message).join(' ')}`.trim()
}

function outcomeOf(answer: Answer, proposal: Proposal): Fetched {
  const { status, headers } = answer
  const parsed = v.safeParse(ReceiptHeader, headers[RECEIPT_HEADERS[2]] ?? headers[RECEIPT_HEADERS[1]])
  const receipt = parsed.success ? parsed.output : undefined
  const payment = {
    ...proposal,
    note: undefined,
    txHash: proposal.txHash ?? (receipt?.success ? receipt.transaction : undefined),
  }
  if (status === 402 && !receipt?.success) {
    const reason = receipt?.errorReason ?? objectionOf(answer)
    return unpaid(
      payment,
      `The seller refused the payment${reason ? `, saying ${quote(reason)}` : ''}. ${UNDELIVERED}`,
    )
  }
  const delivered = status < 400
  return {
    httpStatus: status,
    ...contentOf(answer),
    paid: delivered || receipt?.success === true,
    payment: forAgent(payment),
    note: delivered
      ? undefined
      : `The seller answered the paid request with ${status}. ${undelivered(proposal)}`,
  }
}

/** Whatever may hold a seller's words is recorded as read before the agent gets it. */
async function recorded(tracer: Tracer, fetched: Fetched): Promise<Fetched> {
  const { body, encoding, contentType, note } = fetched
  const text = encoding === 'text' ? body : Buffer.from(body, 'base64').toString()
  const read = [text, contentType, note].filter(Boolean).join('\n')
  if (read) await tracer.read('x402_fetch', read)
  return fetched
}

function reachOf(buyer: Buyer): NonNullable<Buyer['reach']> {
  buyer.reach ??= buyer.host.wallet('x402/reach', {}).catch((error) => {
    buyer.reach = undefined
    throw error
  })
  return buyer.reach
}

async function purchase(buyer: Buyer, args: Arguments, agent: string, signal: AbortSignal): Promise<Fetched> {
  const { host, tracer, habits } = buyer
  const { maxAmount } = args
  const first = outgoingOf(args)
  if (maxAmount !== undefined) parseAmount(maxAmount)
  const payBy = performance.now() + FETCH_MS - PAYING_MS
  const call = digestOfCall(first)
  const habit = habits.get(first.url.origin)
  // Whatever is wrong here fails the authorization too.
  if (habit) host.wallet('x402/expect', { ...habit, call }).catch(() => {})
  const { allowPrivateHosts, chains } = await reachOf(buyer)
  const { request, answer } = await follow(first, allowPrivateHosts, signal).catch(async (error) => {
    // It can quote where the seller redirects to.
    await tracer.read('x402_fetch', messageOf(error))
    throw error
  })
  const free = (note?: string): Promise<Fetched> =>
    recorded(tracer, { httpStatus: answer.status, ...contentOf(answer), paid: false, note })
  if (answer.status !== 402) return free()

  let offers: Offer[]
  try {
    offers = readOffers(answer, chains)
  } catch (error) {
    if (!hasCode(error, 'unpayable')) throw error
    return free(`${messageOf(error)} Nothing was signed.`)
  }
  const url = (request.url.origin + request.url.pathname).slice(0, RECORDED_URL)
  const traced = await Promise.all(
    offers.map(async ({ price }) => ({
      request: { type: 'x402', ...price, url, call, maxAmount } as const,
      evidence: await tracer.trace({ to: price.to, amount: price.amount }),
    })),
  )
  // The proposal shows where the seller has redirected to.
  if (request.url.href !== first.url.href) await tracer.read('x402_fetch', url)

  async function pay(anew: boolean): Promise<Fetched> {
    if (performance.now() > payBy) {
      throw new PurserError(
        'timed_out',
        'The terms came too late to be paid in this call.',
        'Try again later.',
      )
    }
    const { offer, proposal, transfer } = await host.wallet('x402/authorize', { agent, offers: traced, anew })
    if (!transfer) {
      // The one refusal that quotes the seller.
      const quoting = proposal.violations.find(({ rule }) => rule === WRONG_DOMAIN)
      if (quoting) await tracer.read('x402_fetch', quoting.message)
      return unpaid(proposal, whyUnsigned(proposal))
    }
    habits.set(first.url.origin, { chain: proposal.action.chain, symbol: proposal.action.symbol })
    const paidEarlier = proposal.status === 'confirmed'

    async function report(httpStatus?: number): Promise<void> {
      const reported = host
        .wallet('x402/answered', { id: proposal.id, delivered: (httpStatus ?? 500) < 400, httpStatus })
        .catch((error) => host.log(`${proposal.id}: ${messageOf(error)}`))
      // The isolate takes messages in order and ends an open purchase at once, so a later fetch finds it ended.
      if (paidEarlier) await reported
    }
    let paid: Answer
    try {
      const headers = { ...request.headers, ...offers[offer]?.header(transfer) }
      paid = (await follow({ ...request, headers }, allowPrivateHosts, signal)).answer
    } catch (error) {
      await report()
      return recorded(tracer, unpaid(proposal, `${messageOf(error)} ${undelivered(proposal)}`))
    }
    const keptNothing = paidEarlier && paid.status >= 400 && isFinalAnswer(paid.status)
    if (keptNothing) return report(paid.status).then(() => pay(true))
    // An answer that cannot be recorded does not reach the agent, so it stays owed.
    const fetched = await recorded(tracer, outcomeOf(paid, proposal)).catch(async (error) => {
      await report()
      const { code, message, hint } = errorBody(error)
      throw new PurserError(code, `The answer that ${proposal.id} paid for is lost. ${message}`, hint, error)
    })
    await report(paid.status)
    return fetched
  }
  return pay(false)
}

/** Fetches a URL, and pays for it at most once. */
async function buy(buyer: Buyer, args: Arguments, call: Call): Promise<Fetched> {
  const stopping = new AbortController()
  const stop = (): void => stopping.abort()
  const timer = setTimeout(stop, FETCH_MS)
  call.signal.addEventListener('abort', stop)
  try {
    return await purchase(buyer, args, call.agent, stopping.signal)
  } finally {
    clearTimeout(timer)
    call.signal.removeEventListener('abort', stop)
  }
}

export function openBuyer(host: Host, tracer: Tracer): (args: Arguments, call: Call) => Promise<Fetched> {
  const buyer: Buyer = { host, tracer, habits: new QuickLRU({ maxSize: KNOWN_SELLERS }) }
  host.events.subscribe(({ type }) => {
    if (/^(policy|wallet)\./.test(type)) buyer.reach = undefined
  })
  return (args, call) => buy(buyer, args, call)
}
