// Every signature after a proposal's decision: a bump, a cancel, a clean-up, or one that was put off.
import { formatAmount, larger, parseAmount } from '../../shared/money/amount.ts'
import { valuedLike } from '../../shared/money/dollars.ts'
import type { Money, Violation } from '../../shared/money/proposal.ts'
import { checkCeiling } from './fee-checks.ts'
import { type Case, judge, judgeAndSign, type Occasion } from './judge.ts'
import { askerOf } from './money-path.ts'
import type { Resigning } from './rail.ts'
import type { ProposalRecord } from './record.ts'
import { isBeingSigned, whileSigning } from './signing.ts'
import type { Wallet } from './wallet.ts'

export interface Order {
  occasion: Occasion
  /** Names the journal's entry, such as "bumped". */
  change: string
  /** For all that is signed together. Without it, each record's own holds. */
  ceiling?: string
  /** Present where the owner has signed for it. The ceiling, these and the signatory then stay on the record. */
  acknowledged?: string[]
  signatory?: string
  note?: string
}

const revisions = new WeakMap<ProposalRecord, number>()

/** Rises with each signature, so that what was observed before one is not acted on after it. */
export const revisionOf = (record: ProposalRecord): number => revisions.get(record) ?? 0

const amountOf = (money?: Money): bigint => parseAmount(money?.amount ?? '0')

/** The fee is that of the new signature, unless old and new ones together could cost more than was reserved. */
function caseFor(resigning: Resigning, order: Order): Case & Resigning {
  const { record, fee, largestFee = fee } = resigning
  const { action } = record.proposal
  const judged = amountOf(largestFee) > amountOf(action.fee) ? largestFee : fee
  return {
    ...resigning,
    occasion: order.occasion,
    action: { ...action, fee: judged && valuedLike(judged, action.fee) },
    asker: askerOf(record.proposal),
    objections: [],
    likelyFee: resigning.likelyFee && valuedLike(resigning.likelyFee, action.fee),
    ceiling: order.ceiling ?? record.maxFee,
    answered: [...(record.acknowledged ?? []), ...(order.acknowledged ?? [])],
    replaces: record,
    restsOn: order.ceiling === undefined ? record : undefined,
  }
}

/**
 * A cancel on Bitcoin also evicts the payments that spend its change. Those are judged as bumps, and from the
 * first that is refused they are not signed again, so that a cancel revives nothing past a freeze or a limit.
 */
export function casesFor(wallet: Wallet, resignings: Resigning[], order: Order): (Case & Resigning)[] {
  if (order.occasion !== 'undo' || resignings.length === 1)
    return resignings.map((each, at) => ({
      ...caseFor(each, order),
      ...(at > 0 && { restsOn: each.record }),
    }))
  const cases = resignings.map((each, at) =>
    caseFor(
      each,
      at === 0 ? order : { occasion: each.record.cancelling ? 'undo' : 'bump', change: 'bumped' },
    ),
  )
  const refused = judge(wallet, cases).findIndex((violations, at) => at > 0 && violations.length > 0)
  return refused > 0 ? cases.slice(0, refused) : cases
}

const feesOf = (cases: Case[]): bigint => cases.reduce((sum, { action }) => sum + amountOf(action.fee), 0n)

/** What a replacement costs with all that is signed again because it builds on it. */
export function wholeFeeOf(cases: Case[]): Money | undefined {
  const first = cases[0]?.action.fee
  return first && valuedLike({ symbol: first.symbol, amount: formatAmount(feesOf(cases)) }, first)
}

function checkWholeFee(cases: Case[], { ceiling }: Order): Violation[] {
  if (cases.length < 2) return []
  return checkCeiling(wholeFeeOf(cases), ceiling).map((violation) => ({
    ...violation,
    message: `${violation.message} That includes the later payments that spend its change.`,
  }))
}

/** Judges, signs and records them as one, and returns why not if it does not. Call it in a turn. */
export function resign(wallet: Wallet, resignings: Resigning[], order: Order): Promise<Violation[]> {
  const records = resignings.map(({ record }) => record)
  return whileSigning(wallet, records, () => signAndRecord(wallet, resignings, order))
}

async function signAndRecord(wallet: Wallet, resignings: Resigning[], order: Order): Promise<Violation[]> {
  const cases = casesFor(wallet, resignings, order)
  const overCeiling = checkWholeFee(cases, order)
  if (overCeiling.length > 0) return overCeiling
  const violations = (await judgeAndSign(wallet, cases, ({ sign }, grant) => sign(grant))).flat()
  if (violations.length > 0) return violations

  for (const [at, { record, action: judged, ceiling, answered = [] }] of cases.entries()) {
    const { action } = record.proposal
    // Any of its signatures may be the one that lands, so the reservation never falls.
    const amount = formatAmount(larger(amountOf(judged.fee), amountOf(action.fee)))
    const fee = action.fee && valuedLike({ symbol: action.fee.symbol, amount }, action.fee)
    // The others are signed again only because they build on the first.
    const change = at === 0 ? order.change : 'bumped'
    record.cancelling ||= change === 'cancelling'
    const stage = record.cancelling ? 'cancelling' : undefined
    record.proposal = { ...record.proposal, action: { ...action, fee }, stage, note: order.note }
    if (order.acknowledged && at === 0) {
      // Its later bumps get only what the others have left of the ceiling.
      const maxFee = ceiling && formatAmount(parseAmount(ceiling) - feesOf(cases.slice(1)))
      Object.assign(record, {
        maxFee,
        acknowledged: answered,
        signatory: order.signatory,
        isFromOlderJournal: undefined,
      })
    }
    revisions.set(record, revisionOf(record) + 1)
    wallet.tracker.track(record)
    wallet.proposals.save(record, { change })
  }
  return []
}

/** Ends a proposal that holds a reservation and has no signature yet. A cancel has it fail, as any cancel does. Call it in a turn. */
export function giveUp(
  wallet: Wallet,
  record: ProposalRecord,
  violations: Violation[],
  isCancel = false,
): boolean {
  if (record.proposal.status !== 'submitted' || isBeingSigned(record)) return false
  const follower = wallet.tracker.followerOf(record)
  if (!follower.rail.isUnsigned?.(record)) return false
  follower.rail.release?.(record)
  follower.open.delete(record.proposal.id)
  wallet.recipients.remove(record.proposal)
  record.proposal = { ...record.proposal, status: 'rejected', violations, stage: undefined, note: undefined }
  if (isCancel) wallet.proposals.settle(record, { status: 'failed', note: violations[0]?.message }, 0)
  else wallet.proposals.save(record)
  return true
}

/** Refuses a proposal that waits for the owner. */
export function reject(wallet: Wallet, record: ProposalRecord, why: Violation[]): void {
  const { proposal } = record
  record.proposal = {
    ...proposal,
    status: 'rejected',
    violations: [...why, ...proposal.violations],
    expiresAt: undefined,
  }
  wallet.proposals.save(record)
}
