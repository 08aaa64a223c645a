import { PurserError } from '../../shared/errors.ts'
import { type Approval, approvalOf } from '../../shared/messages/approval.ts'
import { ask, block, type Proposal, type Violation } from '../../shared/money/proposal.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { DENIED, DENIED_BEFORE } from '../core/denials.ts'
import { judge, lastingBlocks } from '../core/judge.ts'
import { ASK_LIFE_MS, askerOf, runApproved } from '../core/money-path.ts'
import type { ProposalRecord } from '../core/record.ts'
import { giveUp } from '../core/resigning.ts'
import type { Wallet } from '../core/wallet.ts'

const isWaiting = ({ proposal }: ProposalRecord): boolean => proposal.status === 'pending_approval'
const waiting = (wallet: Wallet): ProposalRecord[] => [...wallet.proposals.open.values()].filter(isWaiting)

function reject(wallet: Wallet, record: ProposalRecord, why: Violation[]): void {
  const { proposal } = record
  record.proposal = {
    ...proposal,
    status: 'rejected',
    violations: [...why, ...proposal.violations],
    expiresAt: undefined,
  }
  wallet.proposals.save(record)
}

/** Refuses the chosen proposals for which nothing is signed: those that wait, and those approved and put off. */
export function withdraw(
  wallet: Wallet,
  why: Violation,
  isChosen: (proposal: Proposal) => boolean,
): ProposalRecord[] {
  return [...wallet.proposals.open.values()].filter((record) => {
    if (!isChosen(record.proposal)) return false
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

/** After a seal: what still waits shows the reasons of the policy in force. Nothing is paid unasked. Call it in a turn. */
export function judgeWaitingAgain(wallet: Wallet): void {
  rejectRuledOut(wallet)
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
    if (violations.length === 0)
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
  return waiting(wallet).map(({ proposal }) => approvalOf(proposal))
}

function requireWaiting({ proposal: { id, status, violations } }: ProposalRecord): void {
  if (status === 'pending_approval') return
  const why = status === 'rejected' ? ` ${violations[0]?.message}` : ''
  throw new PurserError(
    'not_pending',
    `${id} waits for no answer: it is ${status}.${why}`,
    'See `purser approvals`.',
  )
}

/** `shown` is the digest of the approval that the owner saw, and `by` names the passphrase or the device. */
export async function approve(wallet: Wallet, id: string, shown: string, by: string): Promise<Proposal> {
  await expireAsks(wallet)
  const record = await wallet.proposals.find(id)
  requireWaiting(record)
  if (digestOf(approvalOf(record.proposal)) !== shown) {
    throw new PurserError(
      'not_as_shown',
      `${id} is not what was shown, so nothing was approved.`,
      'Look at it again. If that does not help, run `purser unlock` to start a fresh daemon.',
    )
  }
  const frozen = wallet.freeze.reason()
  if (frozen)
    throw new PurserError('frozen', `The wallet is frozen. ${frozen}`, 'Run `purser unfreeze` first.')
  const proposal = await runApproved(wallet, record, by)
  const [reason] = proposal.violations
  if (proposal.status === 'pending_approval' && reason) {
    const message = `${reason.message} Nothing was signed, and ${id} still waits.`
    throw new PurserError(reason.rule, message, 'Look at it again, and approve it if you still want to.')
  }
  await noteOwnersPayment(wallet, proposal)
  return proposal
}

/** The recipient of what the owner pays is known from then on, so a waiting near copy of it is refused. */
export async function noteOwnersPayment(wallet: Wallet, { status, action }: Proposal): Promise<void> {
  if (status !== 'rejected' && action.to && !action.toPaidBefore)
    await wallet.inTurn(async () => rejectRuledOut(wallet))
}

/** It leaves no denial behind, so the agent may propose the same again. */
export async function withdrawOwn(wallet: Wallet, id: string, agent: string): Promise<Proposal> {
  const record = await wallet.proposals.find(id)
  if (record.proposal.agent !== agent)
    throw new PurserError('not_own', `${id} is not this agent's proposal.`, 'The owner can deny it.')
  const why = block('withdrawn', 'The agent took it back.')
  const [withdrawn] = await wallet.inTurn(async () => withdraw(wallet, why, (each) => each.id === id))
  if (withdrawn) return withdrawn.proposal
  const hint = 'Only what waits for the owner can be taken back.'
  throw new PurserError('not_pending', `${id} is ${record.proposal.status}.`, hint)
}

/** Anyone may deny, since that moves nothing. `words` need the owner's signature, which the caller has checked. */
export async function deny(wallet: Wallet, id: string, words?: string): Promise<Proposal> {
  const record = await wallet.proposals.find(id)
  await wallet.inTurn(async () => {
    requireWaiting(record)
    reject(wallet, record, [
      block(DENIED, words ? `It was denied. The owner says: ${words}` : 'It was denied.'),
    ])
    wallet.denials.add(record)
  })
  await wallet.store.commit()
  return record.proposal
}

/** Puts a denied request back among those that wait. `id` may also be that of a refused repeat of it. */
export function undoDenial(wallet: Wallet, id: string): Promise<Proposal> {
  return wallet.inTurn(async () => {
    const deniedId = await wallet.denials.find(await wallet.proposals.find(id))
    if (deniedId === undefined)
      throw new PurserError('not_denied', `No denial stands against ${id}.`, 'See `purser ledger`.')
    const record = await wallet.proposals.find(deniedId)
    const asks = record.proposal.violations.filter(
      ({ decision, rule }) => decision === 'ask' && rule !== DENIED_BEFORE,
    )
    record.proposal = {
      ...record.proposal,
      status: 'pending_approval',
      violations: [ask(DENIED_BEFORE, 'It was denied, and the owner has undone that.'), ...asks],
      expiresAt: wallet.clock.now() + ASK_LIFE_MS,
    }
    wallet.denials.undo(record)
    wallet.proposals.save(record, { change: 'denial_undone' })
    return record.proposal
  })
}
