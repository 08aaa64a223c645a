// The judge's checks against a journal that may be an older copy, and so may count too little.
import { PurserError } from '../../shared/errors.ts'
import { assetsOf, type Chain } from '../../shared/money/assets.ts'
import { type Action, ask, type Violation } from '../../shared/money/proposal.ts'
import { capsOn } from '../../shared/policy/caps.ts'
import { opensSpending, USD } from '../../shared/policy/document.ts'
import { within } from '../../shared/time.ts'
import type { Rail } from './rail.ts'
import { accountOn, chainsOf, type Wallet } from './wallet.ts'

const UNKNOWN_SPENDS = 'unknown_spends'
const UNVERIFIED = 'budget_unverified'
export const DOUBTS = [UNKNOWN_SPENDS, UNVERIFIED]
/** Enough for a slow node, and for the second looks that tell a lagging one from a rollback. */
const APPROVAL_PATIENCE_MS = 6000

const railsOn = ({ tracker }: Wallet, { chainId }: Chain): Rail[] =>
  tracker.followersOn(chainId).map(({ rail }) => rail)

/** For the word of a device or a phone. An older journal would lack that the owner has revoked it. */
export function refuseUntilCompared(wallet: Wallet): void {
  // A wallet that the owner also spends from by hand proves no rollback, so it is not waited for.
  const mayShowRollback = (rail: Rail): boolean => !rail.unknownSpends && rail.isUncompared?.() === true
  const chain = chainsOf(wallet).find((each) => railsOn(wallet, each).some(mayShowRollback))
  if (!chain) return
  const message = `The journal is not yet compared with ${chain.name}, so it may be an older copy that still trusts this device. Nothing was done.`
  throw new PurserError('not_compared', message, 'Try again once that chain answers, or use the passphrase.')
}

/** Why the journal may count too little of what was spent on a chain. */
function doubtsOn(wallet: Wallet, chain: Chain): Violation[] {
  const rails = railsOn(wallet, chain)
  const doubts = rails
    .flatMap((rail) => rail.unknownSpends?.() ?? [])
    .map(({ message }) => ask(UNKNOWN_SPENDS, message))
  if (!rails.some((rail) => rail.isUncompared?.())) return doubts
  const message = `The journal has not been compared with ${chain.name} since the unlock, so what was spent is not confirmed.`
  return [...doubts, ask(UNVERIFIED, message)]
}

/**
 * An approved card may be an older journal's, and have been paid since, or the limits may count too little.
 * So the card must have shown each such doubt as it stands. If it did not, they are all asked again.
 */
export function checkShownDoubts(findings: readonly Violation[], shown: readonly Violation[]): Violation[] {
  const doubts = findings.filter(({ rule }) => DOUBTS.includes(rule))
  return doubts.every(({ message }) => shown.some((each) => each.message === message)) ? [] : doubts
}

/** For the owner's own payment, which no limit binds: a lost spend that it would repeat may not be found yet. */
export function checkLostUnread(wallet: Wallet, { to }: Action): Violation[] {
  const chain =
    to && chainsOf(wallet).find((each) => railsOn(wallet, each).some((rail) => rail.isSeekingLost?.()))
  if (!chain) return []
  const message = `The journal lacks spends on ${chain.name}, which are still being looked up. This may repeat one of them.`
  return [ask(UNVERIFIED, message)]
}

/** The card's own chain could show that it was paid since, so nothing is signed while that is in doubt. */
export async function compareForApproval(wallet: Wallet, action: Action): Promise<void> {
  const { chain } = accountOn(wallet, action.chain)
  const comparing = railsOn(wallet, chain).map((rail) => rail.compareForApproval?.())
  if (await within(APPROVAL_PATIENCE_MS, Promise.all(comparing))) return
  throw new PurserError(
    UNVERIFIED,
    `The nodes of ${chain.name} do not yet show what became of an earlier payment, so nothing was signed.`,
    'Try again in a moment. If it lasts, run `purser doctor`.',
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
  const doubted = (spends ? chainsOf(wallet) : [])
    .map((each) => ({ chain: each, doubts: doubtsOn(wallet, each) }))
    .filter(({ doubts }) => doubts.length > 0)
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
  return doubted.flatMap((each) => (shares(each.chain) ? each.doubts : []))
}
