// The one way that money moves: parse, plan, decide, sign, reserve and record, broadcast.

import crypto from 'hypercore-crypto'
import { PurserError } from '../../shared/errors.ts'
import type { OwnerWord } from '../../shared/messages/owner-action.ts'
import type { Asker, Submission } from '../../shared/messages/wallet-api.ts'
import { batchOf } from '../../shared/money/batch.ts'
import {
  type Decision,
  decisionOf,
  OWNER,
  type Proposal,
  type Violation,
} from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import { askExpiry } from '../../shared/policy/compile.ts'
import { stricter } from '../../shared/policy/rules.ts'
import { within } from '../../shared/time.ts'
import { batchKey } from './batches.ts'
import { casesOf, denialsOf, footingOf, type Job, type Planned, type PlannedCase, planJob } from './cases.ts'
import { isUnvouched } from './checks.ts'
import { FEE_ROSE } from './fee-checks.ts'
import { judgeAndSign } from './judge.ts'
import type { ProposalRecord, Work } from './record.ts'
import { firstOf, identify, identifyBatch, unlessRepeated } from './repeats.ts'
import { acceptShownSpends } from './rollback-checks.ts'
import { whileSigning } from './signing.ts'
import type { Signatory, Wallet } from './wallet.ts'

/** Together under the 45 s that a call may wait. The tracker goes on sending after the answer. */
const PLANNING_MS = 33_000
const BROADCAST_MS = 10_000
const STATUS_OF = { allow: 'submitted', ask: 'pending_approval', block: 'rejected' } as const

export function requireAgent({ agent }: Pick<Asker, 'agent'>): void {
  if (agent === OWNER) throw new PurserError('not_owner', 'No agent is named "owner".', 'Use another name.')
}

/** An agent's proposal. `objections` are the caller's own reasons to refuse it. */
export async function propose(
  wallet: Wallet,
  submission: Submission,
  objections?: Violation[],
): Promise<Proposal> {
  const { request, idempotencyKey: _, ...asker } = submission
  requireAgent(asker)
  const footing = footingOf(wallet, asker)
  const intent = await wallet.plugins.parse(wallet, request, false)
  const identity = identify(submission, intent)
  return unlessRepeated(wallet, identity, [intent], () =>
    runOne(wallet, { intent, asker, identity, footing, objections }),
  )
}

/** An agent's batch, or one that the owner has signed for. */
export function proposeBatch(wallet: Wallet, jobs: Job[], idempotencyKey?: string): Promise<Proposal> {
  for (const { asker, signatory } of jobs) if (!signatory) requireAgent(asker)
  const identity = identifyBatch(jobs, idempotencyKey)
  const intents = jobs.map(({ intent }) => intent)
  return unlessRepeated(wallet, identity, intents, () =>
    runBatch(
      wallet,
      jobs.map((job) => ({ ...job, identity })),
    ),
  )
}

async function runBatch(wallet: Wallet, jobs: Job[]): Promise<Proposal> {
  const batch = newId(wallet.clock.now(), 'b')
  return batchOf(
    batch,
    await run(
      wallet,
      jobs.map((job) => ({ ...job, batch })),
    ),
  )
}

/** The owner's own spend. */
export async function spendAsOwner(
  wallet: Wallet,
  request: Request,
  word: OwnerWord,
  signatory: Signatory,
): Promise<Proposal> {
  const asker = { agent: OWNER, reason: word.reason, reference: word.reference }
  const footing = footingOf(wallet, asker)
  const intent = await wallet.plugins.parse(wallet, request, true)
  const identity = identify({ ...asker, request, idempotencyKey: word.idempotencyKey }, intent)
  return unlessRepeated(wallet, identity, [intent], () =>
    runOne(wallet, { intent, asker, identity, footing, word, signatory }),
  )
}

/** Runs waiting proposals as one. */
export async function runApproved(
  wallet: Wallet,
  records: ProposalRecord[],
  signatory: Signatory,
): Promise<Proposal[]> {
  const sharers = BigInt(records.length)
  const jobs = records.map(async (record): Promise<Job> => {
    const { proposal: shown, request, key, fingerprint } = record
    const asker = askerOf(shown)
    const footing = footingOf(wallet, asker)
    const intent = await wallet.plugins.parse(wallet, request, false)
    const job = { intent, asker, identity: { key, fingerprint }, footing, batch: shown.batch }
    return { ...job, approved: { record, shown }, signatory, sharers }
  })
  return run(wallet, await Promise.all(jobs))
}

export const askerOf = ({ agent, strategy, reason, reference, confidence, evidence }: Proposal): Asker => ({
  agent,
  strategy,
  reason,
  reference,
  confidence,
  evidence,
})

async function runOne(wallet: Wallet, job: Job): Promise<Proposal> {
  const [proposal] = await run(wallet, [job])
  if (!proposal) throw new Error('A job without a proposal')
  return proposal
}

/** Decides the jobs as one: all are signed, all wait for the owner, or all are refused. */
async function run(wallet: Wallet, jobs: Job[]): Promise<Proposal[]> {
  const planned = await within(PLANNING_MS, Promise.all(jobs.map((job) => planJob(wallet, job))))
  if (!planned) throw tooSlow()

  // One turn holds the decision, the signature and the reservation, so no two proposals share a budget.
  const records = await wallet.inTurn(async () => {
    for (const job of jobs) if (job.intent.once && !job.approved) await refuseReopened(wallet, job)
    if (wallet.denials.count() !== jobs[0]?.footing.denials) await readDenialsAgain(wallet, planned)
    for (const job of jobs) refuseOvertaken(wallet, job)
    for (const { signatory } of jobs) signatory?.check()
    jobs[0]?.signatory?.checkWorth?.(planned.map(({ plan }) => plan.action))
    const approved = jobs.flatMap((job) => job.approved?.record ?? [])
    return whileSigning(wallet, approved, () => decide(wallet, casesOf(wallet, planned)))
  })

  // Nothing leaves the process before its record is on disk.
  await wallet.store.commit()
  const sent = records.filter(({ work }) => work).map((record) => wallet.tracker.broadcast(record))
  await within(BROADCAST_MS, Promise.all(sent))
  return records.map(({ proposal }) => proposal)
}

/** Judges, signs and records. */
async function decide(wallet: Wallet, cases: PlannedCase[]): Promise<ProposalRecord[]> {
  const signed = new Map<PlannedCase, Work>()
  const verdicts = await judgeAndSign(wallet, cases, async (trial, grant) => {
    admit(wallet, trial, 'allow')
    signed.set(trial, await trial.plan.sign(grant, trial.earlier))
  })
  const decision = decisionOf(verdicts.flat())
  if (decision !== 'allow') for (const trial of cases) admit(wallet, trial, decision)
  const all = cases.map((trial, at) =>
    reserve(wallet, trial, decision, verdicts[at] ?? [], signed.get(trial)),
  )
  const { batch, approved } = cases[0]?.job ?? {}
  if (batch && !approved)
    wallet.store.put(
      batchKey(batch),
      all.map(({ proposal }) => proposal.id),
    )
  return all
}

const tooSlow = (): PurserError =>
  new PurserError('chain_unreachable', 'The nodes answer too slowly, and nothing was signed.', 'Try again.')

const overtaken = (what: string): PurserError =>
  new PurserError(
    'overtaken',
    `${what} while this was being planned, and nothing was signed.`,
    'Look again, then repeat it.',
  )

/** The failure that this retries may have been reopened meanwhile, and so may pay after all. */
async function refuseReopened(wallet: Wallet, { identity, intent }: Job): Promise<void> {
  if (await firstOf(wallet, identity, [intent])) throw overtaken('An earlier try was reopened')
}

/** A denial that was undone meanwhile may have brought this very request back. */
async function readDenialsAgain(wallet: Wallet, planned: Planned[]): Promise<void> {
  const { identity, approved } = planned[0]?.job ?? {}
  const intents = planned.map(({ job }) => job.intent)
  const count = wallet.denials.count()
  if (identity && !approved && (await firstOf(wallet, identity, intents)))
    throw overtaken('Its denial was undone')
  for (const each of planned) each.denials = await denialsOf(wallet, each.job, each.plan.action)
  // A lost spend is found outside any turn.
  if (wallet.denials.count() !== count) await readDenialsAgain(wallet, planned)
}

function refuseOvertaken(wallet: Wallet, { asker, footing, approved }: Job): void {
  const now = footingOf(wallet, asker)
  if (now.policyVersion !== footing.policyVersion) throw overtaken('The policy changed')
  if (now.standing !== footing.standing) throw overtaken("The agent's token or its strategy changed")
  if (approved?.record.proposal !== approved?.shown) throw overtaken('It was answered')
}

/** What pays no fee is recorded only within the agent's quota. */
function admit({ proposals }: Wallet, { occasion, asker, action }: PlannedCase, decision: Decision): void {
  if (occasion === 'new' && asker.agent !== OWNER && (decision !== 'allow' || !action.fee))
    proposals.admit(asker.agent)
}

/** Records the decision. Saving the record is what reserves its budget. */
function reserve(
  wallet: Wallet,
  trial: PlannedCase,
  decided: Decision,
  found: Violation[],
  work?: Work,
): ProposalRecord {
  const { job, asker, action, ceiling } = trial
  const { approved, identity, signatory } = job
  const now = wallet.clock.now()
  // The owner is not asked later: an unacknowledged warning refuses the spend.
  const decision = decided === 'ask' && asker.agent === OWNER ? 'block' : decided
  const earlierAsks = approved?.shown.violations ?? []
  const asksAgain = approved !== undefined && decision === 'ask'

  const record: ProposalRecord = Object.assign(approved?.record ?? {}, {
    proposal: {
      id: approved?.shown.id ?? newId(now),
      batch: job.batch,
      status: STATUS_OF[decision],
      violations: asksAgain
        ? stricter(
            found,
            earlierAsks.filter(({ rule }) => rule !== FEE_ROSE),
          )
        : found,
      action,
      ...asker,
      policyVersion: wallet.policies.current().sealed.version,
      createdAt: approved?.shown.createdAt ?? now,
      expiresAt:
        decision === 'ask'
          ? (approved?.shown.expiresAt ?? askExpiry(wallet.policies.current().compiled, now))
          : undefined,
      approval:
        approved && signatory && !asksAgain
          ? { by: signatory.name, at: now, violations: earlierAsks }
          : undefined,
    },
    request: job.intent.request,
    ...identity,
    unvouched: isUnvouched(wallet, action),
    maxFee: work && ceiling,
    signatory: work && signatory?.id,
    acknowledged: job.word?.acknowledged,
    work,
  })

  if (work) wallet.tracker.track(record)
  if (work && (approved || asker.agent === OWNER)) {
    wallet.recipients.add(record.proposal)
    // The card of what may be repeated, such as a purchase, shows neither of these marks, so it lifts neither.
    if (approved && !job.intent.repeatable) wallet.denials.forgive(record)
    if (!job.intent.repeatable) wallet.denials.forgiveLost(action)
  }
  if (work && approved) acceptShownSpends(wallet, earlierAsks)
  if (asksAgain) wallet.proposals.save(record, { change: 'repriced' })
  else wallet.proposals.save(record, { data: approved ? { approved: true } : { decision } })
  if (!approved) wallet.authority.note(record.proposal)
  if (identity.key && !approved && decision !== 'block') wallet.store.put(identity.key, record.proposal.id)
  return record
}

/** Ids sort by time, which keeps new records together in the store. */
const newId = (now: number, prefix = 'p'): string =>
  `${prefix}_${now.toString(36)}${crypto.randomBytes(5).toString('hex')}`
