// From a request to the case that the judge hears.

import { PurserError } from '../../shared/errors.ts'
import type { Evidence } from '../../shared/messages/origin.ts'
import type { OwnerWord } from '../../shared/messages/owner-action.ts'
import type { Asker } from '../../shared/messages/wallet-api.ts'
import { formatAmount, parseAmount } from '../../shared/money/amount.ts'
import { valuedLike } from '../../shared/money/dollars.ts'
import { type Action, OWNER, type Proposal, type Violation } from '../../shared/money/proposal.ts'
import { capsOn, defaultFeeCeiling, isJudgedApart } from '../../shared/policy/caps.ts'
import { compareAccounts } from './accounts.ts'
import { checkBatchTotal } from './batch-total.ts'
import { ceilingFor } from './fee-checks.ts'
import type { Case } from './judge.ts'
import type { Intent, Plan } from './plan.ts'
import type { ProposalRecord } from './record.ts'
import { type Identity, TWIN, twinOf } from './repeats.ts'
import { compareForApproval } from './rollback-checks.ts'
import { startValuing } from './valuation.ts'
import { accountOn, type Signatory, type Wallet } from './wallet.ts'

/** What a request is understood and allowed by. If the policy or the asker changes before its turn, it is not decided. */
export interface Footing {
  policyVersion: number
  standing: string
  /** If this has changed, the denials are only read again. */
  denials: number
}

export const footingOf = ({ policies, authority, denials }: Wallet, asker: Asker): Footing => ({
  policyVersion: policies.current().sealed.version,
  standing: authority.standingOf(asker),
  denials: denials.count(),
})

/** One request on its way down the money path. */
export interface Job {
  intent: Intent
  asker: Asker
  identity: Identity
  /** As it was when the request arrived, before anything was parsed. */
  footing: Footing
  objections?: Violation[]
  /** The id of the batch that it is one payment of. */
  batch?: string
  /** For the owner's own spend. */
  word?: OwnerWord
  /** For the owner's own spend, and for an approval. */
  signatory?: Signatory
  /** How many jobs share the default fee ceiling, or an approval's margin for fees. */
  sharers?: bigint
  /** For a waiting proposal: its record, and the state of it that was approved. */
  approved?: { record: ProposalRecord; shown: Proposal }
}

/** A job with all that its decision needs from the nodes and the disk, so that deciding does not wait. */
export interface Planned {
  job: Job
  plan: Plan
  denials: Violation[]
}

export interface PlannedCase extends Case, Planned {
  earlier: readonly Plan[]
}

export async function denialsOf(
  wallet: Wallet,
  { intent, asker, identity, approved }: Job,
  action: Action,
): Promise<Violation[]> {
  const lost = intent.repeatable ? [] : await wallet.denials.objectionsAsLost(action)
  if (approved || asker.agent === OWNER) return lost
  const found = await wallet.denials.objectionsTo({ request: intent.request, ...identity }, action)
  return [...lost, ...found.filter(({ decision }) => decision === 'block' || !intent.repeatable)]
}

/** "all" is worked out again, and funds may have arrived. It grows a little when its fee falls. */
function refuseUnshown(action: Action, shown?: Action): void {
  if (!shown?.spends) return
  const { amount, symbol, fee, to } = shown
  const most = parseAmount(amount) + parseAmount(fee?.symbol === symbol ? fee.amount : '0')
  if (action.to === to && action.symbol === symbol && parseAmount(action.amount) <= most) return
  const message = `It would now do other than was shown: ${action.summary}.`
  throw new PurserError('not_as_shown', message, 'Nothing was paid. Look again, then repeat it.')
}

export async function planJob(wallet: Wallet, job: Job): Promise<Planned> {
  const { intent, asker, approved } = job
  const value = startValuing(wallet, intent.request, asker.agent, job.signatory?.checkWorth !== undefined)
  const shown = approved?.shown.action ?? job.word?.quoted
  const [plan] = await Promise.all([
    intent.plan(shown),
    approved && compareForApproval(wallet, approved.shown.action),
  ])
  const { action } = plan
  refuseUnshown(action, shown)
  if (asker.agent === OWNER) await compareAccounts(wallet, [accountOn(wallet, action.chain)])
  await value(action)
  const { compiled } = wallet.policies.current()
  if (isJudgedApart(capsOn(compiled, action.symbol, action.chain, asker.agent, action.type)))
    action.apart = true
  if (action.to) action.toPaidBefore = await wallet.proposals.paidBefore(action.to)
  return { job, plan, denials: await denialsOf(wallet, job, action) }
}

/** A recipient whom the owner has paid is the genuine one, whichever near copy the agent has read since. */
function evidenceOn(wallet: Wallet, { to }: Action, evidence?: Evidence): Evidence | undefined {
  const origin = evidence?.origins.to
  if (!origin || to === undefined || !wallet.recipients.has(to)) return evidence
  const near = origin.near.filter(({ kind }) => kind !== 'address-poisoning')
  return { ...evidence, origins: { ...evidence.origins, to: { ...origin, near } } }
}

function ceilingOf({ asker, word, approved, sharers = 1n }: Job, { fee }: Action): string | undefined {
  const shown = approved?.shown.action.fee
  // The owner has agreed to no fee in another asset.
  if (asker.agent !== OWNER) return shown && shown.symbol !== fee?.symbol ? '0' : ceilingFor(shown, sharers)
  if (!fee) return word?.maxFee
  if (word?.feeSymbol !== undefined && word.feeSymbol !== fee.symbol) return '0'
  return word?.maxFee ?? formatAmount(parseAmount(defaultFeeCeiling(fee.symbol)) / sharers)
}

function totalOf({ policies }: Wallet, { asker, approved }: Job, plans: readonly Plan[]): Violation[] {
  if (plans.length === 1 || approved || asker.agent === OWNER) return []
  const actions = plans.map(({ action }) => action)
  return checkBatchTotal(policies.current().compiled, actions, asker.agent)
}

/** A warning about one duplicate does not answer for another that has come since. */
function answeredBy({ acknowledged, twins: named }: OwnerWord, found: Violation[]): string[] | undefined {
  const isNew = named && found.some(({ twins = [] }) => twins.some((id) => !named.includes(id)))
  return acknowledged?.filter((rule) => !(isNew && rule === TWIN))
}

/** Call it in the turn. */
export function casesOf(wallet: Wallet, all: readonly Planned[]): PlannedCase[] {
  const plans = all.map(({ plan }) => plan)
  return all.map((planned, at) => {
    const { job, plan, denials } = planned
    const { asker, approved, word, objections = [] } = job
    const { action, feeNow } = plan
    const earlier = plans.slice(0, at)
    if (feeNow) action.fee = valuedLike(feeNow(earlier), action.fee)
    const twins = twinOf(wallet, action, asker.agent, approved?.record, job.batch !== undefined)
    const total = at === 0 ? totalOf(wallet, job, plans) : []
    return {
      ...planned,
      earlier,
      occasion: approved ? 'approved' : 'new',
      action,
      asker: { ...asker, evidence: evidenceOn(wallet, action, asker.evidence) },
      objections: [...denials, ...total, ...objections, ...plan.objections(earlier), ...twins],
      likelyFee: plan.likelyFee && valuedLike(plan.likelyFee, action.fee),
      ceiling: ceilingOf(job, action),
      answered: word && answeredBy(word, twins),
      shown: approved?.shown.violations,
    }
  })
}
