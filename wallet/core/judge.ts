import * as v from 'valibot'
import type { Asker } from '../../shared/messages/wallet-api.ts'
import { parseAmount } from '../../shared/money/amount.ts'
import { assetsOf, type Chain } from '../../shared/money/assets.ts'
import {
  type Action,
  ask,
  block,
  decisionOf,
  type Money,
  OWNER,
  type Proposal,
  type Violation,
} from '../../shared/money/proposal.ts'
import type { Request } from '../../shared/money/request.ts'
import { capsOn, defaultFeeCeiling } from '../../shared/policy/caps.ts'
import { USD } from '../../shared/policy/document.ts'
import type { Facts } from '../../shared/policy/facts.ts'
import { decideSpend } from '../../shared/policy/spend.ts'
import { digestOf } from '../../shared/store/digest.ts'
import type { Intent, Plan } from './plan.ts'
import { twinMark } from './proposals.ts'
import { startValuing } from './valuation.ts'
import type { Wallet } from './wallet.ts'

const MAX_PENDING_APPROVALS = 100
const MAX_OPEN_PROPOSALS = 1000
export const FEE_ROSE = 'fee_rose'
const SLIGHT_RISE_USD = parseAmount('0.1')

/** A plan with all that its decision needs from the disk, so that deciding does not wait. */
export interface Case {
  plan: Plan
  asker: Asker
  /** Whether the owner denied this same request under the policy in force. */
  denied: boolean
  /** Whether a like payment to the same recipient is a reason to ask. */
  watchTwins: boolean
}

const denialKey = (request: Request): string => `denied/${digestOf(request)}`

/** Until the owner next seals a policy, the same request is refused where it would be asked about. */
export function rememberDenial(wallet: Wallet, request: Request): void {
  wallet.store.put(denialKey(request), wallet.policies.current().sealed.version)
}

export async function prepare(
  wallet: Wallet,
  intent: Intent,
  asker: Asker,
  approved?: Action,
): Promise<Case> {
  const value = startValuing(wallet, intent.request, asker.agent)
  const [plan, deniedUnder] = await Promise.all([
    intent.plan(approved),
    wallet.store.get(denialKey(intent.request), v.number()),
  ])
  const { action } = plan
  await value(action)
  if (action.to) action.toPaidBefore = await wallet.book.paidBefore(action.to)
  const denied = deniedUnder === wallet.policies.current().sealed.version
  return { plan, asker, denied, watchTwins: !intent.repeatable && !intent.once }
}

export function factsOf(wallet: Wallet, action?: Action): Facts {
  const { clock, book, ownAddresses } = wallet
  return {
    now: clock.now(),
    total: book.total,
    lastSpendAt: book.lastSpendAt(),
    firstSeen: !action?.toPaidBefore,
    ownAddresses,
  }
}

/** A daily limit spans chains, so a rolled-back store would refill it until each of them is compared. */
function unsureOfBudget(wallet: Wallet, { spends, symbol, chain }: Action, agent: string): Violation[] {
  const uncompared = spends ? [...wallet.accounts.values()].filter((each) => each.isUncompared?.()) : []
  if (uncompared.length === 0) return []
  const caps = capsOn(wallet.policies.current().compiled, symbol, chain, agent)
  const shares = (other: Chain): boolean =>
    caps.some(
      (cap) =>
        cap.type === 'max_per_day' &&
        (cap.chain ?? other.name) === other.name &&
        (cap.symbol === USD || assetsOf(other).some((asset) => asset.symbol === symbol)),
    )
  return uncompared
    .filter((account) => shares(account.chain))
    .map(({ chain: { name } }) =>
      ask(
        'budget_unverified',
        `The journal has not been compared with ${name} since the unlock, so what was spent today is not confirmed.`,
      ),
    )
}

/** The policy's word on an action, and the freeze's. */
export function judge(wallet: Wallet, action: Action, { agent, confidence, evidence }: Asker): Violation[] {
  const frozen = wallet.freeze.reason()
  return [
    ...(frozen ? [block('frozen', `The wallet is frozen until the owner lifts it. ${frozen}`)] : []),
    ...unsureOfBudget(wallet, action, agent),
    ...decideSpend(
      wallet.policies.current().compiled,
      { action, agent, confidence },
      { ...factsOf(wallet, action), agentLastSpendAt: wallet.book.lastSpendAt(agent) },
      evidence,
    ),
  ]
}

/** `maxFee` is the most that the owner agreed to pay for an own spend. */
export function overMaxFee(fee: Money | undefined, maxFee: string | undefined): Violation[] {
  if (!fee || maxFee === undefined || parseAmount(fee.amount) <= parseAmount(maxFee)) return []
  const message = `The fee is now up to ${fee.amount} ${fee.symbol}, above the ${maxFee} that was agreed.`
  return [block('max_fee', message)]
}

/** The owner's signatures are outside the fee limit, so each has a ceiling of its own. */
export function overCeiling(fee: Money | undefined, maxFee: string | undefined): Violation[] {
  if (!fee || maxFee !== undefined) return overMaxFee(fee, maxFee)
  const ceiling = defaultFeeCeiling(fee.symbol)
  if (parseAmount(fee.amount) <= parseAmount(ceiling)) return []
  const message = `The fee is up to ${fee.amount} ${fee.symbol}, above the ${ceiling} that is allowed unless the owner names a fee.`
  return [block('max_fee', message)]
}

/**
 * An ask can wait for a day, and its fee is planned anew at the approval. Rates move with every block,
 * so a rise of a quarter or of a few cents passes. Past that, the owner is asked again.
 */
export function overShownFee(fee: Money | undefined, shown: Proposal | undefined): Violation[] {
  const was = shown?.action.fee
  if (!fee || !was || parseAmount(fee.amount) * 4n <= parseAmount(was.amount) * 5n) return []
  if (fee.usd && was.usd && parseAmount(fee.usd) - parseAmount(was.usd) <= SLIGHT_RISE_USD) return []
  const message = `The largest fee has risen from ${was.amount} to ${fee.amount} ${fee.symbol}.`
  return [ask(FEE_ROSE, message), ...shown.violations.filter(({ rule }) => rule !== FEE_ROSE)]
}

function twinOf(wallet: Wallet, action: Action): Violation[] {
  const twin = wallet.book.recent(twinMark(action), wallet.policies.current().compiled.duplicateWindowSeconds)
  if (twin === undefined) return []
  return [ask('duplicate_window', `The same amount to the same recipient was just proposed as ${twin}.`)]
}

function crowding(wallet: Wallet, asking: boolean): Violation[] {
  const { open, counts } = wallet.book
  if (asking && (counts().pending_approval ?? 0) >= MAX_PENDING_APPROVALS) {
    return [block('too_many_approvals', `${MAX_PENDING_APPROVALS} proposals already wait for the owner.`)]
  }
  if (open.size < MAX_OPEN_PROPOSALS) return []
  return [block('too_many_open', `${MAX_OPEN_PROPOSALS} proposals are not yet settled.`)]
}

/**
 * Every reason not to sign now. The owner's signature answers the asks, and on the owner's own
 * spend it stands in for the policy too. Nothing lifts a block.
 */
export function decide(
  wallet: Wallet,
  { plan, asker, denied, watchTwins }: Case,
  approved: boolean,
): Violation[] {
  const own = asker.agent === OWNER
  const violations = [...(own ? [] : judge(wallet, plan.action, asker)), ...plan.objections()]
  if (own || approved) return violations.filter(({ decision }) => decision === 'block')

  if (watchTwins) violations.push(...twinOf(wallet, plan.action))
  const asking = decisionOf(violations) === 'ask'
  if (asking && denied) return [block('denied', 'This same request was denied before.'), ...violations]
  return [...violations, ...crowding(wallet, asking)]
}
