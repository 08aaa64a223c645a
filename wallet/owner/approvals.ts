import { PurserError } from '../../shared/errors.ts'
import { type Approval, approvalOf } from '../../shared/messages/approval.ts'
import { block, type Proposal, type Violation } from '../../shared/money/proposal.ts'
import { digestOf } from '../../shared/store/digest.ts'
import { FEE_ROSE, rememberDenial } from '../core/judge.ts'
import { runApproved } from '../core/money-path.ts'
import type { ProposalRecord } from '../core/record.ts'
import type { Wallet } from '../core/wallet.ts'

function reject(wallet: Wallet, record: ProposalRecord, why: Violation): void {
  const { proposal } = record
  record.proposal = {
    ...proposal,
    status: 'rejected',
    violations: [why, ...proposal.violations],
    expiresAt: undefined,
  }
  wallet.book.save(record)
}

const waiting = (wallet: Wallet): ProposalRecord[] =>
  [...wallet.book.open.values()].filter(({ proposal }) => proposal.status === 'pending_approval')

export function expireAsks(wallet: Wallet): Promise<void> {
  return wallet.inTurn(async () => {
    for (const record of waiting(wallet)) {
      if ((record.proposal.expiresAt ?? 0) > wallet.clock.now()) continue
      reject(wallet, record, block('expired', 'The owner did not answer in time.'))
    }
  })
}

export function revokeAgent(wallet: Wallet, name: string): Promise<void> {
  return wallet.inTurn(async () => {
    wallet.agents.revoke(name)
    for (const record of waiting(wallet)) {
      if (record.proposal.agent === name)
        reject(wallet, record, block('revoked', 'The owner revoked the agent.'))
    }
  })
}

/** What the strategy's earlier text asked for no longer stands. A deal does: the peer has agreed to it. */
export function changeStrategy(wallet: Wallet, name: string, change: () => void): Promise<void> {
  return wallet.inTurn(async () => {
    change()
    for (const record of waiting(wallet)) {
      if (record.proposal.strategy === name && !record.proposal.action.trade)
        reject(wallet, record, block('strategy_changed', 'The owner changed or deactivated the strategy.'))
    }
  })
}

export async function listApprovals(wallet: Wallet): Promise<Approval[]> {
  await expireAsks(wallet)
  return waiting(wallet).map(({ proposal }) => approvalOf(proposal))
}

function requireWaiting({ proposal: { id, status } }: ProposalRecord): void {
  if (status === 'pending_approval') return
  throw new PurserError(
    'not_pending',
    `${id} waits for no answer: it is ${status}.`,
    'See `purser approvals`.',
  )
}

/** `shown` is the digest of the approval that the owner saw. */
export async function approve(wallet: Wallet, id: string, shown: string): Promise<Proposal> {
  await expireAsks(wallet)
  const record = await wallet.book.find(id)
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
  const proposal = await runApproved(wallet, record)
  if (proposal.status !== 'pending_approval') return proposal
  throw new PurserError(
    FEE_ROSE,
    `${proposal.violations[0]?.message} Nothing was signed, and ${id} still waits.`,
    'Look at it again, and approve it now or when fees are lower.',
  )
}

/** Anyone may deny, since that moves nothing. */
export async function deny(wallet: Wallet, id: string): Promise<Proposal> {
  const record = await wallet.book.find(id)
  await wallet.inTurn(async () => {
    requireWaiting(record)
    reject(wallet, record, block('denied', 'It was denied.'))
    rememberDenial(wallet, record.request)
  })
  await wallet.store.commit()
  return record.proposal
}
