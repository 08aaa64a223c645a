// Buying from an L402 seller: have the isolate pay the invoice, and send the request again with the proof.
import { hasCode, messageOf } from '../../../shared/errors.ts'
import { LIGHTNING } from '../../../shared/families/lightning/chain.ts'
import { type L402Request, readChallenge } from '../../../shared/families/lightning/l402.ts'
import type { Evidence } from '../../../shared/messages/origin.ts'
import type { Proposal } from '../../../shared/money/proposal.ts'
import type { Host, Tracer } from '../../daemon/feature.ts'
import { awaitOutcome, forAgent } from '../../tools/proposing.ts'
import type { Ending, Progress } from './deliveries.ts'
import { download } from './download.ts'
import { type Answer, digestOfCall, type Outgoing } from './exchange.ts'
import { namedBySeller, recordedUrl } from './offers.ts'
import { freeOutcome, type Outcome, unanswered, unsignedOutcome } from './outcome.ts'
import { follow } from './request.ts'

const PAYING_MS = 30_000
const REPEAT = 'Repeating this call shows the seller the same proof, and pays nothing more.'
const LOCKED_SINCE =
  'It is paid, and the wallet was locked before the answer was fetched. Once it is unlocked, repeat this call, which pays nothing more.'

/** `sent` is the request that got the 402, and `request` is what the isolate is asked to pay. */
export interface L402Terms {
  sent: Outgoing
  request: L402Request
  evidence?: Evidence
}

export async function readL402(
  tracer: Tracer,
  { headers }: Answer,
  { first, sent, maxAmount }: { first: Outgoing; sent: Outgoing; maxAmount?: string },
): Promise<L402Terms | undefined> {
  const challenge = readChallenge(headers['www-authenticate'])
  if (!challenge) return undefined
  const call = { url: recordedUrl(sent.url), call: digestOfCall(first), maxAmount }
  return {
    sent,
    request: { type: 'l402', chain: LIGHTNING, ...challenge, ...call },
    evidence: namedBySeller(await tracer.trace({ to: challenge.invoice })),
  }
}

function unpaid(proposal: Proposal): Outcome {
  if (proposal.status === 'failed') return unanswered(proposal, proposal.note)
  if (proposal.status !== 'submitted') return unsignedOutcome(proposal)
  return unanswered(
    proposal,
    'The payment is still under way. Repeat this same call, which makes no second one.',
  )
}

/** `spent` is a purchase whose token the seller no longer takes. */
export async function payL402(
  host: Host,
  order: L402Terms & { agent: string; allowedHosts: string[] },
  progress: Progress,
  spent?: string,
): Promise<Ending> {
  const { agent, sent, request, evidence, allowedHosts } = order
  const buy = () => host.wallet('x402/l402', { agent, request, evidence, spent })
  let bought = await buy()
  const { id, status, duplicate } = bought.proposal
  if (status === 'submitted') {
    const underWay = unpaid(bought.proposal)
    progress.show(() => underWay)
    const ended = await awaitOutcome(host, id, PAYING_MS, progress.signal)
    if (ended.status !== 'confirmed') return { outcome: unpaid(ended) }
    try {
      bought = await buy()
    } catch (error) {
      // That error would tell the agent that nothing was recorded.
      if (!hasCode(error, 'locked')) throw error
      return { outcome: unanswered(ended, LOCKED_SINCE) }
    }
  }
  const { authorization, isUsed } = bought
  const proposal = { ...bought.proposal, duplicate }
  const mayBuyAnew = isUsed && !spent && progress.isAwaited()
  if (!authorization) return mayBuyAnew ? payL402(host, order, progress, id) : { outcome: unpaid(proposal) }

  const proved = { ...sent, headers: { ...sent.headers, authorization } }
  const answer = await follow(proved, allowedHosts, progress.signal).then(
    (followed) => followed.answer,
    (error) => messageOf(error),
  )
  if (typeof answer === 'string') return { outcome: unanswered(proposal, `${answer} ${REPEAT}`) }
  if (mayBuyAnew && [401, 402].includes(answer.status)) {
    answer.discard()
    return payL402(host, order, progress, id)
  }
  const paid = answer.status < 400
  const note = paid ? undefined : `The seller answered the paid request with ${answer.status}. ${REPEAT}`
  const { outcome, failure } = await download(answer, progress, (soFar) => ({
    ...freeOutcome(soFar, note),
    kind: 'signed',
    paid,
    payment: forAgent(proposal),
  }))
  if (!paid || failure) return { outcome }
  async function report(): Promise<void> {
    await host.wallet('x402/l402-delivered', { id }).catch((error) => host.log(`${id}: ${messageOf(error)}`))
  }
  return { outcome, report }
}
