// What an agent has paid, or may yet pay, for one HTTP request without having had its answer. A seller can name
// another chain, token or protocol each time, so every new purchase looks here first.
import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import type { Proposal } from '../../../shared/money/proposal.ts'
import { ANSWER_OWED_MS } from '../../../shared/x402/request.ts'
import { isOpen, type ProposalRecord } from '../../core/record.ts'
import { proposalFor } from '../../core/repeats.ts'
import type { Wallet } from '../../core/wallet.ts'
import { owedFor } from './owed.ts'
import { purchaseWorkOf, RAIL } from './work.ts'

export const L402_PREFIX = 'lightning/l402/'

/** Where a call's L402 purchases are counted. With the count, it is the `once` of the latest. */
export const l402Key = (agent: string, call: string): string => `${L402_PREFIX}${agent}/${call}`

export const deliveredKey = (id: string): string => `lightning/delivered/${id}`

/** Whether a paid L402 token has had its answer, or is too old to be owed one. */
export async function isTokenUsed({ store, clock }: Wallet, proposal: Proposal): Promise<boolean> {
  const isDelivered = await store.get(deliveredKey(proposal.id), v.boolean())
  return isDelivered ?? clock.proven() - (proposal.approval?.at ?? proposal.createdAt) > ANSWER_OWED_MS
}

/** One that waits for the owner counts, since the approval pays it. */
async function undeliveredL402(wallet: Wallet, agent: string, call: string): Promise<ProposalRecord[]> {
  const key = l402Key(agent, call)
  const latest = await proposalFor(wallet, `${key}/${(await wallet.store.get(key, v.number())) ?? 0}`)
  if (!latest) return []
  const isLeft = latest.status === 'confirmed' ? !(await isTokenUsed(wallet, latest)) : isOpen(latest)
  return isLeft ? [await wallet.proposals.find(latest.id)] : []
}

/** The paid ones come first. Call it in a turn, so that none is missed as it goes from open to owed. */
export async function undeliveredOf(wallet: Wallet, agent: string, call: string): Promise<ProposalRecord[]> {
  const [owed, l402] = await Promise.all([owedFor(wallet, call), undeliveredL402(wallet, agent, call)])
  const signed = [...wallet.proposals.open.values()].filter((record) => {
    const { request, work } = record
    if (request.type !== 'x402' || request.call !== call || work?.rail !== RAIL) return false
    const { signature, delivered } = purchaseWorkOf(record)
    return signature !== undefined && !delivered
  })
  return [...owed, ...signed, ...l402].filter(({ proposal }) => proposal.agent === agent)
}

export function paymentOpen({ id, status }: Proposal): PurserError {
  const [state, hint] =
    status === 'confirmed'
      ? ['is paid and not delivered', 'Repeat the call later. Its answer is owed for about an hour.']
      : ['is still open', 'Repeat the call once proposal_status shows that payment confirmed or failed.']
  const message = `An earlier payment for this call, ${id}, ${state}, and does not fit the seller's present terms or maxAmount. Nothing was signed.`
  return new PurserError('payment_open', message, hint)
}
