// The judge's own checks, beside the policy's.
import { assetsOf, type Chain, hasAddress } from '../../shared/money/assets.ts'
import { type Action, ask, block, type Violation } from '../../shared/money/proposal.ts'
import { capsOn } from '../../shared/policy/caps.ts'
import { isVouched } from '../../shared/policy/compile.ts'
import { opensSpending, USD } from '../../shared/policy/document.ts'
import { isPoisoning } from '../../shared/policy/lookalike.ts'
import { lookalikeOf } from '../../shared/policy/spend.ts'
import type { Rail } from './rail.ts'
import { accountOn, chainsOf, type Wallet } from './wallet.ts'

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

const UNKNOWN_SPENDS = 'unknown_spends'

const railsOn = ({ tracker }: Wallet, { chainId }: Chain): Rail[] =>
  tracker.followersOn(chainId).map(({ rail }) => rail)

/** Why the journal may count too little of what was spent on a chain. */
function doubtsOn(wallet: Wallet, chain: Chain): Violation[] {
  const rails = railsOn(wallet, chain)
  const doubts = rails
    .flatMap((rail) => rail.unknownSpends?.() ?? [])
    .map(({ message }) => ask(UNKNOWN_SPENDS, message))
  if (!rails.some((rail) => rail.isUncompared?.())) return doubts
  const message = `The journal has not been compared with ${chain.name} since the unlock, so what was spent is not confirmed.`
  return [...doubts, ask('budget_unverified', message)]
}

/**
 * An approved card may be an older journal's, and have been paid since. No freeze guards a chain without an
 * address, so the card must have shown each such doubt as it stands. If it did not, they are all asked again.
 */
export function checkShownDoubts(
  wallet: Wallet,
  action: Action,
  findings: readonly Violation[],
  shown: readonly Violation[],
): Violation[] {
  const { chain } = accountOn(wallet, action.chain)
  const own = hasAddress(chain) ? [] : doubtsOn(wallet, chain)
  const isIn = (list: readonly Violation[], { message }: Violation): boolean =>
    list.some((each) => each.message === message)
  const doubts = findings.filter((each) => each.rule === UNKNOWN_SPENDS || isIn(own, each))
  return doubts.every((each) => isIn(shown, each)) ? [] : doubts
}

/** An unlock may not have compared the card's chain: a node was slow, or it was for the owner alone. */
export async function compareForApproval(wallet: Wallet, { chain }: Action): Promise<void> {
  await Promise.all(
    railsOn(wallet, accountOn(wallet, chain).chain).map((rail) => rail.compareForApproval?.()),
  )
}

/** The owner has approved a card with these findings. Only the unknown spends that it named are accepted. */
export function acceptShownSpends(wallet: Wallet, shown: readonly Violation[]): void {
  for (const rail of chainsOf(wallet).flatMap((chain) => railsOn(wallet, chain))) {
    const spends = rail.unknownSpends?.()
    if (shown.some(({ message }) => message === spends?.message)) spends?.accept()
  }
}

/** A limit or a budget spans chains, so a rolled-back store would refill it until each of them is compared. */
export function checkRollback(
  wallet: Wallet,
  { type, spends, symbol, chain }: Action,
  agent: string,
): Violation[] {
  const doubted = spends ? chainsOf(wallet).filter((each) => doubtsOn(wallet, each).length > 0) : []
  if (doubted.length === 0) return []
  const budget = wallet.authority.budgetOf(agent)
  const caps: { symbol: string; symbols?: string[]; chain?: string }[] = [
    ...capsOn(wallet.policies.current().compiled, symbol, chain, agent, type).filter(opensSpending),
    ...(budget ? [budget] : []),
  ]
  const shares = (other: Chain): boolean =>
    caps.some(
      (cap) =>
        (cap.chain ?? other.name) === other.name &&
        (cap.symbol === USD ||
          assetsOf(other).some((asset) => (cap.symbols ?? [symbol]).includes(asset.symbol))),
    )
  return doubted.filter(shares).flatMap((each) => doubtsOn(wallet, each))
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
