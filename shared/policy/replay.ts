import * as v from 'valibot'
import type { Draft } from '../config/sealed.ts'
import type { Entry } from '../messages/ledger.ts'
import { Evidence } from '../messages/origin.ts'
import type { ChangedDecision } from '../messages/wallet-api.ts'
import { parseAmount } from '../money/amount.ts'
import { countedDollars } from '../money/dollars.ts'
import { Decision, decisionOf, type Money, OWNER, type Proposal, Violation } from '../money/proposal.ts'
import { DAY, monthOf } from '../time.ts'
import { classifyCall, decideCall, findingKey } from './call.ts'
import { capsOn, isJudgedApart } from './caps.ts'
import { type CompiledPolicy, compilePolicy, isVouched } from './compile.ts'
import type { Policy } from './document.ts'
import type { Facts } from './facts.ts'
import { decideSpend, OWN_NAME } from './spend.ts'
import { createTotals, type TotalItem, type Totals } from './totals.ts'

/** What an entry of the gate's log holds in `data.call`, so that the call can be judged again. */
const RecordedCall = v.object({
  id: v.string(),
  server: v.string(),
  tool: v.string(),
  annotations: v.optional(
    v.object({ readOnlyHint: v.optional(v.unknown()), destructiveHint: v.optional(v.unknown()) }),
  ),
  args: v.optional(v.unknown()),
  evidence: v.optional(Evidence),
  /** The values that were new to the gate. Without it, all were. */
  firstSeen: v.optional(v.array(v.string())),
  findings: v.optional(v.record(v.string(), v.array(v.string()))),
  decision: Decision,
  violations: v.array(Violation),
})
export type RecordedCall = v.InferOutput<typeof RecordedCall>

/** What one proposal counts for, in the sums that it was added to. */
interface Charge {
  at: number
  items: TotalItem[]
  sums: Totals[]
}

/** The budgets as they would have stood under the draft. */
function createBudgets(compiled: CompiledPolicy) {
  const day = createTotals()
  let session = createTotals()
  let month = { number: 0, totals: createTotals() }
  const charges = new Map<string, Charge>()
  // A Map gives its oldest entry first, and this iterator goes on to entries that are added later.
  let oldest: [string, Charge] | undefined
  let queue = charges.entries()
  const spentAt = new Map<string | undefined, number>()

  function count({ items, sums }: Charge, sign: 1 | -1): void {
    for (const sum of sums) for (const item of items) sum.add(item, sign)
  }

  function itemsOf({ action, agent, status, feePaid }: Proposal): TotalItem[] {
    const { type, symbol, chain, to, trade } = action
    const item = (kind: TotalItem['kind'], money: Money): TotalItem => ({
      kind,
      chain,
      agent,
      symbol: money.symbol,
      amount: parseAmount(money.amount),
      usd: countedDollars(money),
    })
    const fee = feePaid ?? (status === 'failed' ? undefined : action.fee)
    const unvouched = trade && to !== undefined && !isVouched(compiled, to, chain)
    const apart = isJudgedApart(capsOn(compiled, symbol, chain, agent, type))
    return [
      ...(action.spends && status !== 'failed'
        ? [{ ...item('spend', action), to, unvouched, action: type, apart }]
        : []),
      ...(fee ? [item('fee', fee)] : []),
    ]
  }

  function monthAt(at: number): Totals {
    if (monthOf(at) > month.number) month = { number: monthOf(at), totals: createTotals() }
    return month.totals
  }

  function expire(now: number): void {
    while (charges.size > 0) {
      oldest ??= queue.next().value
      if (!oldest || oldest[1].at > now - DAY) return
      count({ ...oldest[1], sums: [day] }, -1)
      charges.delete(oldest[0])
      oldest = undefined
    }
    queue = charges.entries()
  }

  return {
    startSession(): void {
      session = createTotals()
    },
    has: (id: string): boolean => charges.has(id),
    /** Counts a proposal, or corrects what it was counted for. */
    charge(proposal: Proposal, at: number): void {
      const known = charges.get(proposal.id)
      const charge = known ?? { at, items: [], sums: [day, session, monthAt(at)] }
      count(charge, -1)
      charge.items = itemsOf(proposal)
      count(charge, 1)
      if (known) return
      charges.set(proposal.id, charge)
      spentAt.set(undefined, at).set(proposal.agent, at)
    },
    factsFor({ agent, action }: Proposal, now: number, ownAddresses: readonly string[]): Facts {
      expire(now)
      return {
        now,
        total: (query) =>
          (query.period === 'month' ? monthAt(now) : query.period === 'day' ? day : session).total(query),
        lastSpendAt: spentAt.get(undefined),
        agentLastSpendAt: spentAt.get(agent),
        firstSeen: !action.toPaidBefore,
        ownAddresses,
      }
    },
  }
}

/** The checks that are not the policy's, such as the balance, would have come out the same. */
const ownChecks = (violations: Violation[]): Violation[] => violations.filter(({ byPolicy }) => !byPolicy)

/** The journal does not hold the wallet's addresses, but a block for imitating one names it. */
const ownAddressesIn = (violations: Violation[]): string[] =>
  violations.flatMap(({ near }) => (near?.name === OWN_NAME ? near.value : []))

/** Arguments that were too long to record are left as one cut string, which cannot be judged. */
const isCut = ({ data }: Pick<Entry, 'data'>): boolean =>
  v.is(RecordedCall, data?.call) && typeof data.call.args === 'string'

function judgeCall(compiled: CompiledPolicy, call: RecordedCall): Violation[] {
  const fresh = call.firstSeen && new Set(call.firstSeen)
  const violations = decideCall(classifyCall(compiled, call), call.evidence, {
    firstSeen: (value) => fresh?.has(value) ?? true,
    findFor:
      () =>
      (...about) =>
        call.findings?.[findingKey(...about)],
  })
  return [...ownChecks(call.violations), ...violations]
}

/**
 * Judges entries again under a policy, oldest first, and gives each decision that comes out differently.
 * A payment that the policy stops uses no budget, one that it newly allows does, and one that it asks
 * about does if it was paid.
 */
function createRejudge(policy: Policy): (entry: Entry) => ChangedDecision | undefined {
  const compiled = compilePolicy(policy)
  const budgets = createBudgets(compiled)
  const asked = new Set<string>()

  function judgeProposal(proposal: Proposal, at: number): Violation[] {
    const facts = budgets.factsFor(proposal, at, ownAddressesIn(proposal.violations))
    const violations = [
      ...ownChecks(proposal.violations),
      ...decideSpend(compiled, proposal, facts, proposal.evidence),
    ]
    const decision = decisionOf(violations)
    if (decision === 'allow') budgets.charge(proposal, at)
    if (decision === 'ask') asked.add(proposal.id)
    return violations
  }

  return ({ type, at, summary, proposal, data }) => {
    function changed(id: string, what: string, was: Decision, violations: Violation[]) {
      const now = decisionOf(violations)
      return was === now ? undefined : { id, at, summary: what, was, now, violations }
    }

    if (type === 'wallet.unlocked') budgets.startSession()
    if (v.is(RecordedCall, data?.call) && !isCut({ data }))
      return changed(data.call.id, summary, data.call.decision, judgeCall(compiled, data.call))
    if (!proposal || proposal.agent === OWNER) return undefined

    const { id, status, action } = proposal
    const was = data?.decision
    const change = v.is(Decision, was)
      ? changed(id, action.summary, was, judgeProposal(proposal, at))
      : undefined
    if (status === 'pending_approval') return change
    const wasAsked = asked.delete(id)
    if (status !== 'rejected' && (wasAsked || budgets.has(id))) budgets.charge(proposal, at)
    return change
  }
}

/**
 * The past decisions that a draft would have changed, from entries given oldest first. Those that the
 * policy `inForce` changes in the same way are left out: they come from earlier edits, not from this one.
 * `onUnjudged` is told of each call that cannot be judged again.
 */
export async function* replay(
  draft: Pick<Draft, 'policy'>,
  entries: AsyncIterable<Entry> | Iterable<Entry>,
  inForce?: Pick<Draft, 'policy'>,
  onUnjudged?: () => void,
): AsyncGenerator<ChangedDecision> {
  const underDraft = createRejudge(draft.policy)
  const underSealed = inForce && createRejudge(inForce.policy)
  for await (const entry of entries) {
    if (isCut(entry)) onUnjudged?.()
    const [change, already] = [underDraft(entry), underSealed?.(entry)]
    if (change && change.now !== already?.now) yield change
  }
}
