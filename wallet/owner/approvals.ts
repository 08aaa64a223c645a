import { PurserError } from '../../shared/errors.ts'
import { type Approval, approvalOf } from '../../shared/messages/approval.ts'
import type { OwnerAction } from '../../shared/messages/owner-action.ts'
import { LEFT_OUT } from '../../shared/money/batch.ts'
import { ask, block, OWNER, type Proposal, type Violation } from '../../shared/money/proposal.ts'
import { capsOn, isJudgedApart } from '../../shared/policy/caps.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { checkBatchTotal } from '../core/batch-total.ts'
import { readProposal, recordsOf, wholeOf } from '../core/batches.ts'
import { DENIED } from '../core/denials.ts'
import { askedSince, judge, lastingBlocks } from '../core/judge.ts'
import { askerOf, requireAgent, runApproved } from '../core/money-path.ts'
import type { ProposalRecord } from '../core/record.ts'
import { giveUp, reject } from '../core/resigning.ts'
import { isBeingSigned } from '../core/signing.ts'
import type { Signatory, Wallet } from '../core/wallet.ts'

const isWaiting = ({ proposal }: ProposalRecord): boolean => proposal.status === 'pending_approval'
const waiting = (wallet: Wallet): ProposalRecord[] => [...wallet.proposals.open.values()].filter(isWaiting)

/** Refuses the chosen proposals for which nothing is signed: those that wait, and those approved and put off. */
export function withdraw(
  wallet: Wallet,
  why: Violation,
  isChosen: (proposal: Proposal) => boolean,
): ProposalRecord[] {
  return [...wallet.proposals.open.values()].filter((record) => {
    if (!isChosen(record.proposal) || isBeingSigned(record)) return false
    if (!isWaiting(record)) return giveUp(wallet, record, [why])
    reject(wallet, record, [why])
    return true
  })
}

export function expireAsks(wallet: Wallet): Promise<void> {
  return wallet.inTurn(async () => {
    for (const record of waiting(wallet))
      if ((record.proposal.expiresAt ?? 0) <= wallet.clock.now())
        reject(wallet, record, [block('expired', 'The owner did not answer in time.')])
  })
}

/** Refuses each waiting request that the policy or a newly known recipient now rules out. Call it in a turn. */
function rejectRuledOut(wallet: Wallet): void {
  for (const record of waiting(wallet)) {
    const blocks = lastingBlocks(wallet, record.proposal.action, askerOf(record.proposal))
    if (blocks.length > 0) reject(wallet, record, blocks)
  }
}

/** The judge sees a queued payment alone, so the total of its batch is judged here. */
function withdrawQueuedBatches(wallet: Wallet): void {
  const queued = new Map<string, Proposal[]>()
  for (const { proposal } of wallet.proposals.open.values()) {
    const { batch, status, approval, agent } = proposal
    if (batch && status === 'submitted' && !approval && agent !== OWNER)
      queued.set(batch, [...(queued.get(batch) ?? []), proposal])
  }
  for (const [id, rows] of queued) {
    const actions = rows.map(({ action }) => action)
    const [total] = checkBatchTotal(wallet.policies.current().compiled, actions, rows[0]?.agent ?? '')
    if (total) withdraw(wallet, askedSince(total), ({ batch }) => batch === id)
  }
}

/** What is queued under a limit of its own kind does not count against the general ones, which would now bind it. */
function withdrawQueuedApart(wallet: Wallet): void {
  const { compiled } = wallet.policies.current()
  const why = block('policy_changed', 'The limit under which it was allowed has been removed.')
  withdraw(wallet, why, ({ status, agent, action: { apart, symbol, chain, type } }) =>
    Boolean(status === 'submitted' && apart && !isJudgedApart(capsOn(compiled, symbol, chain, agent, type))),
  )
}

/** After a seal: what still waits shows the reasons of the policy in force. Nothing is paid unasked. Call it in a turn. */
export function judgeWaitingAgain(wallet: Wallet): void {
  rejectRuledOut(wallet)
  withdrawQueuedBatches(wallet)
  withdrawQueuedApart(wallet)
  const { version: policyVersion } = wallet.policies.current().sealed
  for (const record of waiting(wallet)) {
    const { proposal } = record
    const trial = {
      occasion: 'new',
      action: proposal.action,
      asker: askerOf(proposal),
      objections: [],
    } as const
    const asks = judge(wallet, [trial])
      .flat()
      .filter(({ decision, byPolicy }) => decision === 'ask' && byPolicy)
    const others = proposal.violations.filter(({ byPolicy, rule }) => !byPolicy && rule !== 'policy_changed')
    const violations = [...asks, ...others]
    if (violations.length === 0 && !proposal.batch)
      violations.push(
        ask('policy_changed', 'The policy that held it has changed, and it still waits for an answer.'),
      )
    if (digestOf(violations) === digestOf(proposal.violations)) continue
    record.proposal = { ...proposal, violations, policyVersion }
    wallet.proposals.save(record, { change: 'rejudged' })
  }
}

export async function listApprovals(wallet: Wallet): Promise<Approval[]> {
  await expireAsks(wallet)
  const ids = new Set(waiting(wallet).map(({ proposal }) => proposal.batch ?? proposal.id))
  const all = await Promise.all([...ids].map((id) => recordsOf(wallet, id)))
  return all
    .filter((records) => records.some(isWaiting))
    .map((records) => approvalOf(wholeOf(records.filter(isWaiting))))
}

/** Those of the records that wait. At least one must. */
function requireWaiting(id: string, records: ProposalRecord[]): ProposalRecord[] {
  if (records.some(isWaiting)) return records.filter(isWaiting)
  const { status, violations } = wholeOf(records)
  const why = status === 'rejected' ? ` ${violations[0]?.message}` : ''
  throw new PurserError(
    'not_pending',
    `${id} waits for no answer: it is ${status}.${why}`,
    'See `purser approvals`.',
  )
}

/** Call it in a turn. */
function refuseForGood(wallet: Wallet, records: ProposalRecord[], why: Violation): void {
  for (const record of records) {
    reject(wallet, record, [why])
    wallet.denials.add(record)
  }
}

/** `shown` is the digest of the approval that the owner saw. */
export async function approve(
  wallet: Wallet,
  { id, shown, leaveOut = [] }: Extract<OwnerAction, { type: 'approve' }>,
  signatory: Signatory,
): Promise<Proposal> {
  await expireAsks(wallet)
  const all = await recordsOf(wallet, id)
  const records = requireWaiting(id, all)
  const leftOut = records.filter(({ proposal }) => leaveOut.includes(proposal.id))
  if (digestOf(approvalOf(wholeOf(records))) !== shown || leftOut.length !== new Set(leaveOut).size) {
    throw new PurserError(
      'not_as_shown',
      `${id} is not what was shown, so nothing was approved.`,
      'Look at it again. If that does not help, run `purser unlock` to start a fresh daemon.',
    )
  }
  const frozen = wallet.freeze.reason()
  if (frozen)
    throw new PurserError('frozen', `The wallet is frozen. ${frozen}`, 'Run `purser unfreeze` first.')
  const chosen = records.filter((record) => !leftOut.includes(record))
  const answered = new Set(
    chosen.flatMap(({ proposal }) => proposal.violations.map(({ message }) => message)),
  )
  // The denials come first, so that no crash leaves a payment waiting that the owner has left out.
  const why = block(LEFT_OUT, 'The owner left it out of the batch.')
  const denying = wallet.inTurn(async () => refuseForGood(wallet, leftOut.filter(isWaiting), why))
  const [results] = await Promise.all([runApproved(wallet, chosen, signatory), denying])
  const waits = results.filter(({ status }) => status === 'pending_approval')
  const asks = waits.flatMap(({ violations }) => violations)
  const reason = asks.find(({ message }) => !answered.has(message)) ?? asks[0]
  if (reason) {
    const message = `${reason.message} Nothing was signed, and ${id} still waits.`
    throw new PurserError(reason.rule, message, 'Look at it again, and approve it if you still want to.')
  }
  const proposal = wholeOf(all)
  await noteOwnersPayment(wallet, proposal)
  return proposal
}

/** The recipient of what the owner pays is known from then on, so a waiting near copy of it is refused. */
export async function noteOwnersPayment(wallet: Wallet, paid: Proposal): Promise<void> {
  if (
    (paid.payments ?? [paid]).some(
      ({ status, action }) => status !== 'rejected' && action.to && !action.toPaidBefore,
    )
  )
    await wallet.inTurn(async () => rejectRuledOut(wallet))
}

/** It leaves no denial behind, so the agent may propose the same again. */
export async function withdrawOwn(wallet: Wallet, id: string, agent: string): Promise<Proposal> {
  requireAgent({ agent })
  const proposal = await readProposal(wallet, id)
  if (proposal.agent !== agent)
    throw new PurserError('not_own', `${id} is not this agent's proposal.`, 'The owner can deny it.')
  const why = block('withdrawn', 'The agent took it back.')
  const [withdrawn] = await wallet.inTurn(async () =>
    withdraw(wallet, why, (each) => each.id === id || each.batch === id),
  )
  if (withdrawn) return readProposal(wallet, id)
  const hint = 'Only what waits for the owner can be taken back.'
  throw new PurserError('not_pending', `${id} is ${proposal.status}.`, hint)
}

/** Anyone may deny, since that moves nothing. `words` need the owner's signature, which the caller has checked. */
export async function deny(wallet: Wallet, id: string, words?: string): Promise<Proposal> {
  const records = await recordsOf(wallet, id)
  const why = block(DENIED, words ? `It was denied. The owner says: ${words}` : 'It was denied.')
  await wallet.inTurn(async () => refuseForGood(wallet, requireWaiting(id, records), why))
  await wallet.store.commit()
  return wholeOf(records)
}
