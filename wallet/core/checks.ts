// The judge's own checks, beside the policy's.
import { type Action, ask, block, type Violation } from '../../shared/money/proposal.ts'
import { isVouched } from '../../shared/policy/compile.ts'
import { isPoisoning } from '../../shared/policy/lookalike.ts'
import { lookalikeOf } from '../../shared/policy/spend.ts'
import type { ProposalRecord } from './record.ts'
import type { Wallet } from './wallet.ts'

/** For each agent, so that no agent's flood shuts out another. */
const MAX_WAITING = 100
const MAX_UNSETTLED = 1000

/** Whether an action draws on the allowance for strangers. */
export const isUnvouched = ({ policies }: Wallet, { trade, to, chain }: Action): boolean | undefined =>
  trade && to !== undefined && !isVouched(policies.current().compiled, to, chain)

export function checkFreeze({ freeze }: Wallet): Violation[] {
  const reason = freeze.reason()
  return reason ? [block('frozen', `The wallet is frozen until the owner lifts it. ${reason}`)] : []
}

/** For a signature that rests on what was decided earlier: whether the owner may have taken that back. */
export function checkEarlierWord({ authority }: Wallet, record?: ProposalRecord): Violation[] {
  const { signatory, isFromOlderJournal, cancelling, proposal } = record ?? {}
  if (signatory !== undefined && !authority.trusts(signatory))
    return [
      block(
        'not_owner',
        `The device, phone or passphrase that allowed ${proposal?.id} no longer speaks for the owner.`,
      ),
    ]
  if (!isFromOlderJournal || cancelling) return []
  return [
    block(
      'lapsed',
      `${proposal?.id} comes from an older copy of the journal, and may have been cancelled since.`,
    ),
  ]
}

/** A limit may name a chain, so what a reorg has reopened under a former name cannot be held to the limits. */
export function checkChainName(wallet: Wallet, { chain }: Action, record?: ProposalRecord): Violation[] {
  const present = wallet.accounts.get(record?.chainId ?? 0)?.chain.name ?? chain
  return present === chain
    ? []
    : [block('renamed', `Its chain was renamed to ${present} after it was signed.`)]
}

/** Blocks a near copy of someone whom the owner has paid, and marks one of a recipient who is waiting. */
export function checkKnownRecipients(wallet: Wallet, { to, spends, trade }: Action): Violation[] {
  const { policies, recipients, proposals } = wallet
  if (to === undefined || !spends || isVouched(policies.current().compiled, to) || recipients.has(to))
    return []
  const [near] = recipients.resembledBy(to)
  if (near) return [lookalikeOf(to, { ...near, name: 'an earlier recipient' })]
  if (trade) return []
  for (const { proposal } of proposals.open.values()) {
    const other = proposal.action.to
    if (proposal.status !== 'pending_approval' || other === undefined || !isPoisoning(to, other)) continue
    const message = `${to} looks like ${other}, whom ${proposal.id} would pay. At most one of them is genuine.`
    return [{ ...ask('lookalike_waiting', message), near: { kind: 'address-poisoning', value: other } }]
  }
  return []
}

/** A batch is one question for the owner, however many payments it has. */
function isInboxFull({ open, countOf }: Wallet['proposals'], agent: string): boolean {
  if (countOf(agent, 'pending_approval') < MAX_WAITING) return false
  const questions = new Set<string>()
  for (const { proposal } of open.values())
    if (proposal.agent === agent && proposal.status === 'pending_approval')
      questions.add(proposal.batch ?? proposal.id)
  return questions.size >= MAX_WAITING
}

export function checkCrowding({ proposals }: Wallet, agent: string, asking: boolean): Violation[] {
  if (asking && isInboxFull(proposals, agent))
    return [block('too_many_approvals', `${MAX_WAITING} proposals of this agent already wait for the owner.`)]
  if (proposals.countOf(agent, 'submitted') < MAX_UNSETTLED) return []
  return [block('too_many_open', `${MAX_UNSETTLED} proposals of this agent are not yet settled.`)]
}
