// The one judge. Every signature that can cost money is decided here, in the turn in which it is made.
// The same checks run each time. Who asks, and for which signature, changes only which findings stand.

import type { Asker } from '../../shared/messages/wallet-api.ts'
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
import { PASSING_RULES } from '../../shared/policy/conduct.ts'
import type { Facts, TotalQuery } from '../../shared/policy/facts.ts'
import { stricter } from '../../shared/policy/rules.ts'
import { decideSpend, LOOKALIKE, OTHER_CHAIN } from '../../shared/policy/spend.ts'
import { checkBudget } from '../../shared/policy/task.ts'
import { createTotals } from '../../shared/policy/totals.ts'
import { type Grant, withGrant } from '../keys/grant.ts'
import { chargeOf, itemsOf } from './budget.ts'
import {
  checkChainName,
  checkCrowding,
  checkEarlierWord,
  checkFreeze,
  checkKnownRecipients,
  isUnvouched,
} from './checks.ts'
import { DENIED } from './denials.ts'
import { checkCeiling, checkProportion, FEE_ROSE, OUT_OF_PROPORTION } from './fee-checks.ts'
import type { ProposalRecord } from './record.ts'
import { TWIN } from './repeats.ts'
import { checkLostUnread, checkRollback, checkShownDoubts, DOUBTS } from './rollback-checks.ts'
import { ownAddressesOf, recordedAccountOn, type Wallet } from './wallet.ts'

/** Which signature of a proposal is asked for. */
export type Occasion =
  /** Its first, as an agent or the owner asks. */
  | 'new'
  /** Its first, once the owner has approved it. */
  | 'approved'
  /** Its first, some time after the approval, when the agent comes back for it. */
  | 'deferred'
  /** Another at a new price, by the tracker itself or at the owner's word. */
  | 'bump'
  | 'speed-up'
  /** One that only takes something back: a cancel, or the revoking of an allowance. */
  | 'undo'

export interface Case {
  occasion: Occasion
  action: Action
  asker: Asker
  /** The planner's findings, and those about the request itself, such as a twin or a denial. */
  objections: readonly Violation[]
  likelyFee?: Money
  /** The most that the owner agreed to pay in fees. Without it, only the agents' fee limit bounds them. */
  ceiling?: string
  /** The rules of the warnings that the owner was shown, and has acknowledged. */
  answered?: readonly string[]
  /** The findings on the card that the owner approved. */
  shown?: readonly Violation[]
  /** The proposal whose reservation this signature takes over. */
  replaces?: ProposalRecord
  /** The same, where nothing but its earlier decision allows this signature. */
  restsOn?: ProposalRecord
}

const totalOf = ({ names, proposals }: Wallet, query: TotalQuery): bigint =>
  names.queriesFor(query).reduce((sum, each) => sum + proposals.total(each), 0n)

/** What the wallet knows, for the policy. */
export function factsOf(wallet: Wallet, agent?: string, action?: Action): Facts {
  const { clock, proposals } = wallet
  return {
    now: clock.now(),
    total: (query) => totalOf(wallet, query),
    lastSpendAt: proposals.lastSpendAt(),
    agentLastSpendAt: proposals.lastSpendAt(agent),
    firstSeen: !action?.toPaidBefore,
    ownAddresses: ownAddressesOf(wallet),
  }
}

/** Everything that would stop an agent, apart from the case's own objections. */
function findingsOn(wallet: Wallet, trial: Case, total: Facts['total']): Violation[] {
  const { action, asker, likelyFee } = trial
  const { agent, confidence, evidence } = asker
  const facts = { ...factsOf(wallet, agent, action), total }
  const byPolicy = decideSpend(
    wallet.policies.current().compiled,
    { action, agent, confidence },
    facts,
    evidence,
  )
  const budget = wallet.authority.budgetOf(agent)
  return [
    ...checkFreeze(wallet),
    ...wallet.authority.objectionsTo(asker, action),
    ...(budget ? checkBudget(budget, action, agent, total) : []),
    ...checkRollback(wallet, action, agent),
    ...(byPolicy.some(({ rule }) => rule === LOOKALIKE) ? [] : checkKnownRecipients(wallet, action)),
    ...byPolicy,
    ...checkProportion(action, likelyFee),
  ]
}

/** The findings that are about who gets the money, and not about what agents may spend. The owner is warned of them. */
function warnsOwner({ policies }: Wallet, { rule, decision }: Violation): boolean {
  if (decision !== 'block') return rule === OTHER_CHAIN
  const { rules } = policies.current().compiled
  return rule === LOOKALIKE || rules.some(({ id, args }) => id === rule && args.includes('to'))
}

const isBlock = ({ decision }: Violation): boolean => decision === 'block'

/** At an approval these are asked again by what they say, and not by their rule. */
const ASKED_APART = [TWIN, ...DOUBTS]

const hasRule = (list: readonly Violation[], { rule }: Violation): boolean =>
  list.some((each) => each.rule === rule)

export const askedSince = ({ rule, message }: Violation): Violation =>
  block(rule, `The policy has changed, and would now ask. ${message}`)

/** What a policy that was sealed since the decision asks about. The owner has not answered that. */
function asksSince({ policies }: Wallet, findings: Violation[], decided?: Proposal): Violation[] {
  if (decided?.policyVersion === policies.current().sealed.version) return []
  return findings
    .filter((each) => each.byPolicy && !isBlock(each) && !hasRule(decided?.approval?.violations ?? [], each))
    .map(askedSince)
}

/** A speed-up also signs what builds on its payment. The owner is warned of all that would stop a bump of that. */
function warningsOfFollower(wallet: Wallet, trial: Case, findings: Violation[]): Violation[] {
  const { id } = trial.restsOn?.proposal ?? {}
  if (id === undefined) return []
  return verdictOn(wallet, { ...trial, occasion: 'bump' }, findings)
    .filter(({ rule }) => rule !== 'max_fee' && rule !== 'max_fee_per_day')
    .map(({ rule, message }) => ask(rule, `This also signs ${id} again, which spends its change. ${message}`))
}

/** The findings that stand. The owner's signature answers asks, and nothing lifts a block on an agent. */
function verdictOn(wallet: Wallet, trial: Case, findings: Violation[]): Violation[] {
  const { occasion, action, asker, objections, ceiling, answered = [], shown = [] } = trial
  const overCeiling = checkCeiling(action.fee, ceiling)
  const isUnanswered = ({ rule }: Violation): boolean => !answered.includes(rule)
  const takenBack = checkEarlierWord(wallet, trial.restsOn)
  if (takenBack.length > 0 && occasion !== 'speed-up') return takenBack
  if (occasion === 'undo') return overCeiling

  if (asker.agent === OWNER || occasion === 'speed-up') {
    const warnings = [
      ...(occasion === 'speed-up' ? warningsOfFollower(wallet, trial, findings) : []),
      ...(occasion === 'new' ? checkLostUnread(wallet, action) : []),
      ...findings.filter((each) => warnsOwner(wallet, each)),
      ...objections.filter((each) => !isBlock(each)),
    ]
    return [
      ...(occasion === 'bump' ? checkFreeze(wallet) : []),
      ...objections.filter(isBlock),
      ...overCeiling,
      ...warnings.filter(isUnanswered).map((warning): Violation => ({ ...warning, decision: 'ask' })),
    ]
  }

  // A denial is the first thing that an agent should read.
  const all = stricter([...objections.filter(({ rule }) => rule === DENIED), ...findings], [...objections])
  const unagreedFee = all.filter(({ rule }) => rule === OUT_OF_PROPORTION && ceiling === undefined)
  switch (occasion) {
    case 'new':
      return [...all, ...checkCrowding(wallet, asker.agent, decisionOf(all) === 'ask')]
    case 'approved':
      return [
        ...overCeiling.map(({ message }) =>
          ask(FEE_ROSE, `The largest fee has risen since it was shown. ${message}`),
        ),
        ...all.filter((each) => isBlock(each) || each.rule === TWIN),
        ...checkShownDoubts(all, shown),
        // The owner has answered only what the card asked.
        ...all.filter((each) => !isBlock(each) && !ASKED_APART.includes(each.rule) && !hasRule(shown, each)),
      ]
    // The pause between payments has run since this one was reserved.
    case 'deferred':
      return [
        ...overCeiling,
        ...all.filter((each) => isBlock(each) && each.rule !== 'cooldown_seconds'),
        ...asksSince(wallet, all, trial.replaces?.proposal),
        ...unagreedFee,
      ]
    case 'bump':
      return [
        ...checkChainName(wallet, action, trial.replaces),
        ...overCeiling,
        ...all.filter((each) => isBlock(each) && !PASSING_RULES.includes(each.rule)),
        ...asksSince(wallet, all, trial.replaces?.proposal),
        ...unagreedFee,
      ]
  }
}

/** Every reason not to sign now, for each of several cases that are decided as one. Each counts against the next. */
export function judge(wallet: Wallet, cases: readonly Case[]): Violation[][] {
  const pending = createTotals()
  const total: Facts['total'] = (query) => totalOf(wallet, query) + pending.total(query)
  return cases.map((trial, at) => {
    const { action, asker, replaces } = trial
    for (const item of replaces ? itemsOf(chargeOf(replaces)) : []) pending.add(item, -1)
    const verdict = verdictOn(wallet, trial, findingsOn(wallet, trial, total))
    if (at === cases.length - 1) return verdict
    const proposal = { status: 'submitted', agent: asker.agent, action } as const
    for (const item of itemsOf(chargeOf({ proposal, unvouched: isUnvouched(wallet, action) })))
      pending.add(item, 1)
    return verdict
  })
}

/** Judges the cases, and if nothing stands against any of them, has each signed under its grant. Call it in a turn. */
export async function judgeAndSign<C extends Case>(
  wallet: Wallet,
  cases: readonly C[],
  sign: (trial: C, grant: Grant) => Promise<void>,
): Promise<Violation[][]> {
  const verdicts = judge(wallet, cases)
  if (verdicts.some((violations) => violations.length > 0)) return verdicts
  for (const trial of cases) {
    const { chainId } = recordedAccountOn(wallet, trial.action.chain, trial.replaces?.chainId).chain
    await withGrant({ chainId, action: trial.action }, (grant) => sign(trial, grant))
  }
  return verdicts
}

/** The blocks that waiting cannot lift: those that an action would meet on a day with nothing spent. */
export function lastingBlocks(wallet: Wallet, action: Action, asker: Asker): Violation[] {
  const passing = [...PASSING_RULES, 'frozen', 'max_fee_per_day']
  return findingsOn(wallet, { occasion: 'new', action, asker, objections: [] }, () => 0n).filter(
    (each) => isBlock(each) && !passing.includes(each.rule),
  )
}

/** Has a statement signed that moves no funds. One that commits the wallet to a trade names who asks for it. */
export async function judgeStatement(
  wallet: Wallet,
  sign: (grant: Grant) => Promise<string>,
  commitment?: { asker: Asker; payment?: Action },
): Promise<{ signature?: string; violations: Violation[] }> {
  const { asker, payment } = commitment ?? {}
  const lasting = asker && (payment ? lastingBlocks(wallet, payment, asker) : [])
  const lapsed = asker ? [...checkFreeze(wallet), ...wallet.authority.objectionsTo(asker)] : []
  const violations =
    lapsed.length > 0 ? lapsed.map(({ rule, message }) => block(rule, message)) : (lasting ?? [])
  return { violations, signature: violations.length === 0 ? await withGrant(undefined, sign) : undefined }
}
