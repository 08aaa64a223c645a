// How a signed authorization leaves the isolate: for one fetch at a time, and only once it is on disk.

import { PurserError } from '../../../shared/errors.ts'
import type { Params, Result } from '../../../shared/messages/api.ts'
import { parseAmount } from '../../../shared/money/amount.ts'
import { findAsset } from '../../../shared/money/assets.ts'
import { dollarsOf } from '../../../shared/money/dollars.ts'
import type { Proposal, Simulation, Violation } from '../../../shared/money/proposal.ts'
import type { X402IsolateApi } from '../../../shared/x402/isolate-api.ts'
import { isFinalAnswer, type PurchaseRequest } from '../../../shared/x402/request.ts'
import { checkFreeze } from '../../core/checks.ts'
import { lastingBlocks } from '../../core/judge.ts'
import { askerOf, propose } from '../../core/money-path.ts'
import { doubtSinceDecision } from '../../core/queue.ts'
import type { ProposalRecord } from '../../core/record.ts'
import { giveUp, resign } from '../../core/resigning.ts'
import { simulate } from '../../core/simulate.ts'
import { accountOn, type Wallet } from '../../core/wallet.ts'
import { type Evm, evmOn } from '../../families/evm/evm.ts'
import { readHead } from '../../families/evm/fees.ts'
import { readLosses } from '../../families/evm/losses.ts'
import { cover } from '../reserve/draw.ts'
import { aboveMaximum } from './bounds.ts'
import { markOwed, owedFor } from './owed.ts'
import { requireCompared, signWork } from './purchase.ts'
import { authorizationsOn } from './rail.ts'
import { attachedSchemes, type Scheme } from './scheme.ts'
import { noteLateDelivery } from './tallies.ts'
import { paymentOpen, undeliveredOf } from './undelivered.ts'
import { authorizationOf, purchaseOf, purchaseWorkOf, RAIL } from './work.ts'

type Asked = Params<X402IsolateApi, 'x402/authorize'>
type Authorized = Result<X402IsolateApi, 'x402/authorize'>

type Answered = Params<X402IsolateApi, 'x402/answered'>

const SAME_TOKEN = ['call', 'chain', 'symbol'] as const
const SAME_TERMS = [...SAME_TOKEN, 'amount', 'to'] as const

/** Which offer an earlier record of this agent's serves, or -1. What is paid is owed, whatever the terms are now. */
function offerOf({ request, proposal }: ProposalRecord, { agent, offers }: Asked): number {
  if (request.type !== 'x402' || proposal.agent !== agent) return -1
  const isPaid = proposal.status === 'confirmed'
  const find = (fields: readonly (keyof PurchaseRequest)[]): number =>
    offers.findIndex(
      (offer) =>
        fields.every((field) => offer.request[field] === request[field]) &&
        (isPaid || aboveMaximum(proposal.action, offer.request.maxAmount).length === 0),
    )
  const exact = find(SAME_TERMS)
  return exact < 0 && isPaid ? find(SAME_TOKEN) : exact
}

function eip3009On(evm: Evm): Scheme {
  const { carry, isCarried } = authorizationsOn(evm)
  return {
    carry,
    isCarried,
    paymentOf(record) {
      const { signature, authorization } = authorizationOf(record)
      return signature ? { signature, authorization } : undefined
    },
    async prepare(record) {
      const purchase = purchaseOf(record)
      const [head, losses] = await Promise.all([
        readHead(evm),
        readLosses(evm, findAsset(evm.chain, purchase.symbol), purchase.to),
        requireCompared(evm),
      ])
      if (losses.length > 0) await evm.wallet.inTurn(async () => giveUp(evm.wallet, record, losses))
      return (grant) => signWork(evm, grant, authorizationOf(record), purchase, head.timestamp)
    },
  }
}

const schemeOf = (wallet: Wallet, { proposal: { action } }: ProposalRecord): Scheme =>
  attachedSchemes.get(accountOn(wallet, action.chain)) ?? eip3009On(evmOn(wallet, action.chain))

function isFree(wallet: Wallet, record: ProposalRecord): boolean {
  if (record.work?.rail !== RAIL) return false
  const { authorization, delivered, signature } = purchaseWorkOf(record)
  const rail = schemeOf(wallet, record)
  // A signed one may have been used before it expired, which only the rail can rule out.
  const lapsed = !signature && Number(authorization.validBefore) * 1000 <= wallet.clock.proven()
  return !delivered && !lapsed && !rail.isCarried(authorization.nonce)
}

const transferOf = (wallet: Wallet, record: ProposalRecord | undefined): Authorized['transfer'] =>
  record?.work && schemeOf(wallet, record).paymentOf(record)

/** Whether an undelivered purchase is this fetch's to take up or to wait for, and not another's under way. */
function isLeft(wallet: Wallet, record: ProposalRecord, asked: Asked): boolean {
  if (record.request.type !== 'x402') return true
  if (record.proposal.status !== 'confirmed') return isFree(wallet, record)
  return !asked.anew && (offerOf(record, asked) < 0 || isFree(wallet, record))
}

/** Takes up an authorization that was approved, or whose fetch failed or was cut off. It is never signed twice. */
async function resume(wallet: Wallet, record: ProposalRecord, offer?: PurchaseRequest): Promise<void> {
  const rail = schemeOf(wallet, record)
  const work = purchaseWorkOf(record)
  if (work.signature) return
  try {
    const sign = await rail.prepare(record, offer)
    await wallet.inTurn(async () => {
      if (record.proposal.status !== 'submitted' || work.signature || wallet.freeze.reason()) return
      const doubt = doubtSinceDecision(wallet, record)
      if (doubt)
        throw new PurserError(
          'not_compared',
          `${doubt} Nothing was signed, and ${record.proposal.id} stays approved.`,
          'Repeat the call in a moment. If it lasts, the owner runs `purser doctor`, or cancels it to be asked anew.',
        )
      // It was approved up to a day ago, so it is judged again under the policy in force.
      const violations = await resign(wallet, [{ record, sign }], { occasion: 'deferred', change: 'resumed' })
      if (violations.length > 0) giveUp(wallet, record, violations)
    })
    await wallet.tracker.broadcast(record)
  } finally {
    rail.carry(work.authorization.nonce, work.signature !== undefined)
  }
}

/** The cheapest offer in dollars that nothing blocks. Failing that the cheapest, whose refusal then says why. */
async function choose(
  wallet: Wallet,
  { agent, offers }: Asked,
): Promise<{ index: number; simulation: Simulation }> {
  const judged = await Promise.all(
    offers.map(async (offer, index) => {
      const simulation = await simulate(wallet, { agent, ...offer })
      const cost = simulation.action && dollarsOf(simulation.action)
      const rank = (simulation.decision === 'block' ? 2 : 0) + (cost === undefined ? 1 : 0)
      return { index, simulation, rank, cost: cost ?? parseAmount(offer.request.amount) }
    }),
  )
  return judged.reduce((a, b) => ((b.rank - a.rank || Number(b.cost - a.cost)) < 0 ? b : a))
}

export const quote = async (wallet: Wallet, asked: Asked): Promise<Simulation> =>
  (await choose(wallet, asked)).simulation

const barsTo = (wallet: Wallet, agent: string): Violation[] => [
  ...checkFreeze(wallet),
  ...wallet.authority.objectionsTo({ agent }),
]

/**
 * Takes up what an earlier call left: a paid answer that never came, an unused authorization or a question
 * for the owner. It is one turn, so that no purchase is missed as it goes from open to owed.
 */
function takeEarlier(
  wallet: Wallet,
  asked: Asked,
): Promise<{ first?: ProposalRecord; barred?: Violation[] }> {
  return wallet.inTurn(async () => {
    const call = asked.offers[0]?.request.call
    const undelivered = call ? await undeliveredOf(wallet, asked.agent, call) : []
    // What is left stays untouched, and the new request is refused even if the freeze is lifted meanwhile.
    const barred = barsTo(wallet, asked.agent)
    if (barred.length > 0) return { barred }
    const left = undelivered.filter((record) => isLeft(wallet, record, asked))
    const earlier = (left.length > 0 ? left : [...wallet.proposals.open.values()]).filter(
      (record) => offerOf(record, asked) >= 0,
    )
    const free = earlier.find((record) => isFree(wallet, record))
    if (!free && left[0]) throw paymentOpen(left[0].proposal)
    if (free) schemeOf(wallet, free).carry(purchaseWorkOf(free).authorization.nonce, true)
    return { first: free ?? earlier.find(({ work }) => !work) }
  })
}

async function findOrSign(wallet: Wallet, asked: Asked): Promise<Authorized> {
  const { proposals, store } = wallet
  const { first, barred } = await takeEarlier(wallet, asked)
  if (first) {
    if (first.work) await resume(wallet, first, asked.offers[offerOf(first, asked)]?.request)
    const again = {
      proposal: { ...first.proposal, duplicate: first.proposal.status !== 'rejected' },
      transfer: transferOf(wallet, first),
    }
    await store.commit()
    return { offer: offerOf(first, asked), ...again }
  }

  const offer = asked.offers.length === 1 ? 0 : (await choose(wallet, asked)).index
  const chosen = asked.offers[offer]
  if (!chosen) throw new Error('A choice without an offer')
  const proposal = await propose(wallet, { agent: asked.agent, ...chosen }, barred)
  const signed = proposal.status === 'submitted' ? proposals.open.get(proposal.id) : undefined
  return { offer, proposal, transfer: transferOf(wallet, signed) }
}

function refuseOn([bar]: Violation[]): void {
  if (bar) throw new PurserError(bar.rule, bar.message, 'Repeat the call once the owner allows it.')
}

/** Handing it over is what spends it, so what the owner has ruled out since it was signed still stops it. */
function requireAllowed(wallet: Wallet, proposal: Proposal): void {
  const lasting =
    proposal.status === 'submitted' ? lastingBlocks(wallet, proposal.action, askerOf(proposal)) : []
  refuseOn([...barsTo(wallet, proposal.agent), ...lasting])
}

/** An authorization leaves only once the funds are there, which may take a draw from the reserve. */
export async function authorize(wallet: Wallet, asked: Asked): Promise<Authorized> {
  const authorized = await findOrSign(wallet, asked)
  const { proposal, transfer } = authorized
  if (!transfer) return authorized
  const { chain, symbol, amount } = proposal.action
  try {
    if (proposal.duplicate) requireAllowed(wallet, proposal)
    else refuseOn(barsTo(wallet, asked.agent))
    if (!('authorization' in transfer) || proposal.status !== 'submitted') return authorized
    const evm = evmOn(wallet, chain)
    if (!evm.chain.reserve) return authorized
    await cover(evm, findAsset(evm.chain, symbol), parseAmount(amount), asked.agent)
    // A draw takes blocks.
    requireAllowed(wallet, proposal)
    return authorized
  } catch (error) {
    const record = await wallet.proposals.find(proposal.id)
    schemeOf(wallet, record).carry(purchaseWorkOf(record).authorization.nonce, false)
    throw error
  }
}

/** The answer to a purchase that has ended as paid: that of a repeat, or one that was long in coming. */
function noteLateAnswer(wallet: Wallet, { id, delivered, httpStatus }: Answered): Promise<void> {
  return wallet.inTurn(async () => {
    const record = await wallet.proposals.find(id)
    if (record.work?.rail !== RAIL || record.proposal.status !== 'confirmed') return
    const { nonce } = purchaseWorkOf(record).authorization
    const rail = schemeOf(wallet, record)
    const owed = delivered ? await owedFor(wallet, purchaseOf(record).call) : []
    if (!rail.isCarried(nonce) && !owed.some(({ proposal }) => proposal.id === id)) return
    const stageDebt = await markOwed(wallet, record, !isFinalAnswer(httpStatus))
    stageDebt()
    if (delivered) noteLateDelivery(wallet, record)
    rail.carry(nonce, false)
  })
}

export async function noteAnswer(wallet: Wallet, answer: Answered): Promise<void> {
  const { id, delivered, httpStatus } = answer
  const record = wallet.proposals.open.get(id)
  if (!record) return noteLateAnswer(wallet, answer)
  if (record.work?.rail !== RAIL) return
  const work = purchaseWorkOf(record)
  const rail = schemeOf(wallet, record)
  const isLateDelivery = delivered && work.signature && !work.delivered
  if (!rail.isCarried(work.authorization.nonce) && !isLateDelivery) return
  rail.carry(work.authorization.nonce, false)
  Object.assign(work, { delivered, httpStatus })
  const note = delivered
    ? undefined
    : 'Nothing was delivered. It counts as spent until it is used or has expired.'
  record.proposal = { ...record.proposal, note }
  wallet.proposals.save(record, { change: delivered ? 'delivered' : 'undelivered', data: { httpStatus } })
}
