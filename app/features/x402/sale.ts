// One sale: claim the payment, ask the upstream, keep its answer, collect, and only then answer.
import { hash } from 'node:crypto'
import type { IncomingHttpHeaders, ServerResponse } from 'node:http'
import * as v from 'valibot'
import { hasCode, PurserError } from '../../../shared/errors.ts'
import { DAY } from '../../../shared/time.ts'
import type { Sending } from '../../../shared/x402/isolate-api.ts'
import { ANSWER_OWED_MS, type Sale } from '../../../shared/x402/request.ts'
import type { Host } from '../../daemon/feature.ts'
import { sendJson } from '../../daemon/web.ts'
import { digestOfCall, exchange, type Outgoing } from './exchange.ts'
import { settle, verify } from './facilitator.ts'
import { type Kept, type KeptAnswers, openKeptAnswers } from './kept.ts'
import { type Payment, setReceipt } from './listing.ts'
import type { Receipt } from './wire.ts'

const UPSTREAM_MS = 25_000
const SALES_AT_ONCE = 64
const FROM_UPSTREAM = ['content-type', 'content-disposition', 'content-language', 'retry-after']

const Sold = v.object({
  /** The digest of the request that it answers. */
  request: v.string(),
  /** A block in which the authorization was unused. */
  since: v.number(),
  status: v.number(),
  headers: v.record(v.string(), v.string()),
})
export type Sold = v.InferOutput<typeof Sold>

export const openSoldAnswers = (folder: string, onError: (error: unknown) => void): KeptAnswers<Sold> =>
  openKeptAnswers(folder, Sold, onError)

export interface Order {
  service: string
  payment: Payment
  outgoing: Outgoing
  /** The connection's peer address, and the buyer's as a proxy reports it. */
  address: string
  facilitator?: string
}

interface Job extends Order {
  sale: Sale
  /** The same for every copy of one authorization. */
  key: string
  /** What a repeat must match. */
  request: string
}

export function pick(headers: IncomingHttpHeaders, names: string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => (headers[name] ? [[name, String(headers[name])]] : [])))
}

function jobOf(order: Order): Job {
  const { service, payment, outgoing, address } = order
  const { chain, transfer } = payment
  const { from, nonce } = transfer.authorization
  // Settling makes an authorization public, so an onlooker could present it. The ticket never reaches the
  // chain. A client of version 1 sends none, and is known only by its address.
  const buyer = payment.ticket === undefined ? address : { ticket: payment.ticket }
  const request = JSON.stringify([service, transfer, buyer, digestOfCall({ ...outgoing, headers: {} })])
  return {
    ...order,
    sale: { service, chain, transfer },
    key: hash('sha256', `${chain}/${from}/${nonce}`),
    request: hash('sha256', request),
  }
}

const refuse = (message: string): PurserError =>
  new PurserError('invalid_payment', message, 'Sign a new authorization on the terms given.')

const taken = (): PurserError => refuse('The authorization has bought its answer.')

function relay(response: ServerResponse, { status, headers, body }: Kept<Sold>): void {
  response.writeHead(status, {
    ...headers,
    'content-length': body.length,
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
    // The dashboard has the same origin.
    'content-security-policy': 'sandbox',
  })
  response.end(body)
}

/** A response that waits behind another on its connection does not hear that the connection closed. */
function closeOf(response: ServerResponse): Promise<void> {
  const { socket } = response.req
  return new Promise((resolve) => {
    socket.once('close', resolve)
    response.once('close', () => resolve(void socket.off('close', resolve)))
  })
}

/** Not 402, which would invite a second payment while the first may still land. */
function askForRepeat(response: ServerResponse): void {
  response.setHeader('retry-after', 5)
  sendJson(response, 503, {
    error: {
      code: 'settlement_pending',
      message: 'The payment is not settled yet, and its answer is kept.',
      hint: 'Repeat the same request with the same payment. Do not sign another.',
    },
  })
}

/** A repeat is free to make, so it holds its place among the sales only for a payment that was just taken. */
function sendingOf(receipt: Receipt | undefined, isRepeat: boolean, failedBefore: boolean): Sending {
  if (receipt?.success) return 'under_way'
  // A facilitator that names a transaction, or says nothing, may yet have settled. So may an earlier try.
  const refused = receipt !== undefined && receipt.transaction === undefined
  if (!isRepeat) return refused ? 'failed' : 'under_way'
  return refused && failedBefore ? 'failed' : 'unsure'
}

export function openSales(
  host: Host,
  answers: KeptAnswers<Sold>,
  complain: (error: unknown) => void,
): (order: Order, response: ServerResponse) => Promise<void> {
  /** The authorizations whose buyer is on the line. */
  const attended = new Set<string>()
  const running = new Map<string, { request: string; done: Promise<void> }>()

  /** Nothing is charged unless this has kept the answer. */
  async function produce(job: Job, response: ServerResponse): Promise<Kept<Sold>> {
    const { sale, key, request, payment, outgoing, facilitator } = job
    await answers.makeRoom()
    const { since } = await host.wallet('x402/claim', sale)
    try {
      if (facilitator) await verify(facilitator, payment)
      if (response.req.socket.destroyed) throw refuse('The buyer has left.')
      const paid = { ...outgoing, headers: { ...outgoing.headers, 'x-payer': payment.payer } }
      const { status, headers, body } = await exchange(paid, 'sealed', AbortSignal.timeout(UPSTREAM_MS))
      if (status < 400 && status >= 300) throw new Error('The upstream redirects.')
      const answer = { request, since, status, headers: pick(headers, FROM_UPSTREAM), body }
      const lapsesAt = Math.min(Number(sale.transfer.authorization.validBefore) * 1000, Date.now() + DAY)
      if (status >= 400) await host.wallet('x402/release', sale)
      else await answers.keep(key, answer, lapsesAt + ANSWER_OWED_MS)
      return answer
    } catch (error) {
      await host.wallet('x402/release', sale)
      throw error
    }
  }

  /** Gives nothing while the payment may yet land. */
  async function collect(job: Job, since: number, isRepeat: boolean): Promise<string | undefined> {
    const { sale, key, payment, facilitator } = job
    const failedBefore = answers.isSpare(key)
    answers.markSpare(key, false)
    const receipt = facilitator ? await settle(facilitator, payment).catch(complain) : undefined
    const sending = sendingOf(receipt ?? undefined, isRepeat, failedBefore)
    try {
      return (await host.wallet('x402/collect', { ...sale, since, sending })).txHash
    } catch (error) {
      if (!hasCode(error, 'invalid_payment', 'cannot_sell')) return void complain(error)
      answers.markSpare(key, true)
      throw error
    }
  }

  async function run(job: Job, response: ServerResponse): Promise<void> {
    const earlier = await answers.find(job.key)
    if (earlier && earlier.request !== job.request) throw taken()
    const answer = earlier ?? (await produce(job, response))
    if (answer.status >= 400) return relay(response, answer)
    // Work that was done is charged for, also to a buyer who has left. A repeat gets it the answer.
    const txHash = await collect(job, answer.since, earlier !== undefined)
    if (!txHash) return askForRepeat(response)
    const { socket } = response.req
    // A repeat without a ticket may be an onlooker's, so the answer stays for its buyer.
    const isBuyer = !earlier || job.payment.ticket !== undefined
    response.once('finish', () => {
      if (isBuyer && !socket.destroyed && !socket.errored) answers.drop(job.key).catch(complain)
    })
    setReceipt(response, job.payment, txHash)
    relay(response, answer)
  }

  return async (order, response) => {
    const { socket } = response.req
    const job = jobOf(order)
    const { key, request } = job
    // Whoever does not match the kept answer is turned away before it can stand in the buyer's way.
    const kept = await answers.find(key)
    if (kept && kept.request !== request) throw taken()
    if (socket.destroyed) return
    if (kept && attended.has(key) && job.payment.ticket === undefined) return askForRepeat(response)
    const before = running.get(key)
    if (attended.has(key) || (before && before.request !== request)) throw taken()
    if (!before && running.size >= SALES_AT_ONCE)
      throw new PurserError('rate_limited', `${SALES_AT_ONCE} sales are under way.`, 'Slow down.')
    attended.add(key)
    const left = closeOf(response).then(() => attended.delete(key))
    if (before) await Promise.race([before.done.catch(() => {}), left])
    if (socket.destroyed) return
    const done = run(job, response).finally(() => running.delete(key))
    running.set(key, { request, done })
    await done
  }
}
