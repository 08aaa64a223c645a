// The one way that money moves: parse, plan, decide, reserve and record, broadcast.
import crypto from 'hypercore-crypto'
import { PurserError } from '../../shared/errors.ts'
import type { Asker, Submission } from '../../shared/messages/wallet-api.ts'
import { valuedLike } from '../../shared/money/dollars.ts'
import { decisionOf, OWNER, type Proposal, type Violation } from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import { isVouched } from '../../shared/policy/compile.ts'
import { DAY, within } from '../../shared/time.ts'
import { parseRequest } from '../plugins.ts'
import { decide, overCeiling, overShownFee, prepare } from './judge.ts'
import type { Intent, Plan } from './plan.ts'
import type { ProposalRecord } from './record.ts'
import { type Identity, identify, unlessRepeated } from './repeats.ts'
import { railOf, type Wallet } from './wallet.ts'

const ASK_LIFE_MS = DAY
/** Together under the 45 s that a call may wait. A rail goes on sending after the answer. */
const PLANNING_MS = 33_000
const BROADCAST_MS = 10_000
const STATUS_OF = { allow: 'submitted', ask: 'pending_approval', block: 'rejected' } as const

/** An agent's proposal. `wasFrozen` is for a caller that, finding the wallet frozen, counts on a refusal. */
export async function propose(wallet: Wallet, submission: Submission, wasFrozen = false): Promise<Proposal> {
  const { request, idempotencyKey: _, ...asker } = submission
  if (asker.agent === OWNER)
    throw new PurserError('not_owner', 'No agent is named "owner".', 'Use another name.')
  const intent = parseRequest(wallet, request, false)
  const identity = identify(submission, intent)
  return unlessRepeated(wallet, identity, intent, () => run(wallet, { intent, asker, identity, wasFrozen }))
}

/** The owner's own spend. The caller has checked the owner's signature. */
export function spendAsOwner(wallet: Wallet, request: Request, maxFee?: string): Promise<Proposal> {
  const intent = parseRequest(wallet, request, true)
  const asker = { agent: OWNER }
  const identity = identify({ ...asker, request }, intent)
  return unlessRepeated(wallet, identity, intent, () => run(wallet, { intent, asker, identity, maxFee }))
}

/** Runs a proposal that the owner approved. The caller has checked the owner's signature. */
export function runApproved(wallet: Wallet, approved: ProposalRecord): Promise<Proposal> {
  const { agent, strategy, reason, confidence, evidence } = approved.proposal
  const intent = parseRequest(wallet, approved.request, false)
  return run(wallet, {
    intent,
    asker: { agent, strategy, reason, confidence, evidence },
    identity: {},
    approved,
  })
}

interface Job {
  intent: Intent
  asker: Asker
  identity: Identity
  approved?: ProposalRecord
  maxFee?: string
  wasFrozen?: boolean
}

async function run(wallet: Wallet, job: Job): Promise<Proposal> {
  const { intent, asker, identity, approved } = job
  const { version } = wallet.policies.current().sealed
  const shown = approved?.proposal
  const prepared = await within(PLANNING_MS, prepare(wallet, intent, asker, shown?.action))
  if (!prepared) throw tooSlow()

  // One turn holds the decision, the signature and the reservation, so no two proposals share a budget.
  const record = await wallet.inTurn(async () => {
    if (wallet.policies.current().sealed.version !== version) throw overtaken('The policy changed')
    if (wallet.agents.isRevoked(asker.agent)) throw overtaken('The agent was revoked')
    if (asker.strategy && !approved && !intent.once && !wallet.strategies.isActive(asker.strategy))
      throw overtaken('The strategy ended')
    if (job.wasFrozen && !wallet.freeze.reason()) throw overtaken('The wallet was unfrozen')
    if (approved?.proposal !== shown) throw overtaken('It was answered')
    const { action, feeNow } = prepared.plan
    if (feeNow) action.fee = valuedLike(feeNow(), action.fee)
    const violations = [
      ...decide(wallet, prepared, approved !== undefined),
      ...(asker.agent === OWNER ? overCeiling(action.fee, job.maxFee) : []),
      ...overShownFee(action.fee, shown),
    ]
    const decision = decisionOf(violations)
    if (decision === 'block' && !approved && asker.agent !== OWNER) wallet.admitRefusal()

    const work = decision === 'allow' ? await prepared.plan.sign() : undefined
    const record = Object.assign(approved ?? {}, describe(wallet, job, prepared.plan, violations), { work })
    if (work) railOf(wallet, record).track(record)
    if (approved && decision === 'ask') wallet.book.save(record, { change: 'repriced' })
    else wallet.book.save(record, { data: approved ? { approved: true } : { decision } })
    if (!approved) wallet.strategies.note(record.proposal)
    if (identity.key && decision !== 'block') wallet.store.put(identity.key, record.proposal.id)
    return record
  })

  // Nothing leaves the process before its record is on disk.
  await wallet.store.commit()
  if (record.work) await within(BROADCAST_MS, railOf(wallet, record).broadcast(record))
  return record.proposal
}

const tooSlow = (): PurserError =>
  new PurserError('chain_unreachable', 'The nodes answer too slowly, and nothing was signed.', 'Try again.')

function overtaken(what: string): PurserError {
  return new PurserError(
    'overtaken',
    `${what} while this was being planned, and nothing was signed.`,
    'Look again, then repeat it.',
  )
}

function describe(wallet: Wallet, job: Job, { action }: Plan, violations: Violation[]): ProposalRecord {
  const { sealed, compiled } = wallet.policies.current()
  const { id, createdAt } = job.approved?.proposal ?? newId(wallet.clock.now())
  const status = STATUS_OF[decisionOf(violations)]
  const expiresAt = status === 'pending_approval' ? createdAt + ASK_LIFE_MS : undefined
  return {
    proposal: {
      id,
      status,
      violations,
      action,
      ...job.asker,
      policyVersion: sealed.version,
      createdAt,
      expiresAt,
    },
    request: job.intent.request,
    fingerprint: job.approved?.fingerprint ?? job.identity.fingerprint,
    unvouched: action.trade && action.to !== undefined && !isVouched(compiled, action.to),
    maxFee: job.maxFee,
  }
}

/** Ids sort by time, which keeps new records together in the store. */
function newId(createdAt: number): { id: string; createdAt: number } {
  return { id: `p_${createdAt.toString(36)}${crypto.randomBytes(5).toString('hex')}`, createdAt }
}
