// What a proposal's state is called, on every screen, command and tool, and in the ledger.
import type { Action, Proposal, Status } from '../money/proposal.ts'
import { adviceOn } from './rules.ts'
import { oneLine } from './text.ts'

export type Tone = 'good' | 'warn' | 'bad' | 'info'

export interface State {
  label: string
  tone: Tone
  /** What it means for the money. */
  meaning: string
}

export const STATUSES: Record<Status, State> = {
  rejected: { label: 'Refused', tone: 'bad', meaning: 'Nothing was sent.' },
  pending_approval: {
    label: 'Waiting for approval',
    tone: 'warn',
    meaning: 'Nothing is signed until the owner approves it.',
  },
  submitted: { label: 'Sent', tone: 'info', meaning: 'It waits for the network.' },
  confirmed: { label: 'Confirmed', tone: 'good', meaning: 'The network has confirmed it.' },
  failed: { label: 'Failed', tone: 'bad', meaning: 'It did not go through.' },
}

/** A submitted proposal that waits for something other than the next block. */
const STAGES: Record<NonNullable<Proposal['stage']>, State> = {
  awaiting_agent: {
    label: 'Approved, waiting for the agent',
    tone: 'warn',
    meaning: 'Nothing is paid until the agent repeats its call.',
  },
  cancelling: {
    label: 'Cancelling',
    tone: 'warn',
    meaning: 'It is being cancelled, but the payment may still land first.',
  },
  stuck: {
    label: 'Stuck',
    tone: 'bad',
    meaning: 'The network does not take it. The owner can speed it up or cancel it.',
  },
}

const CANCELLED: State = { label: 'Cancelled', tone: 'warn', meaning: STATUSES.rejected.meaning }

type Staged = Pick<Proposal, 'status' | 'stage'> & Partial<Pick<Proposal, 'violations'>>

export function stateOf({ status, stage, violations }: Staged): State {
  if (violations?.[0]?.rule === 'cancelled') return CANCELLED
  return status === 'submitted' && stage ? STAGES[stage] : STATUSES[status]
}

/** Ledger entries that change something other than the status, by the last part of their type. */
const CHANGES: Record<string, string> = {
  signed: 'Signed for the bundler',
  bumped: 'Sent again with a higher fee',
  cancelling: STAGES.cancelling.label,
  stuck: STAGES.stuck.label,
  repriced: 'Waiting for approval again',
  rejudged: 'Waiting for approval under a new policy',
  denial_undone: 'No longer denied, and waiting for approval',
  reopened: 'Undone, and open again',
  revoking: 'Taking back its allowance',
  departed: 'On its way to the other chain',
  resumed: 'Signed for the seller',
  delivered: 'Delivered',
  undelivered: 'Not delivered',
}

/** What a ledger entry of this type says happened to the proposal. */
export function stepOf(proposal: Staged, change?: string): string {
  const { label } = stateOf(proposal)
  if (change === undefined || Object.hasOwn(STATUSES, change)) return label
  return CHANGES[change] ?? `${label} (${change})`
}

/** The summary of a proposal's ledger entry, such as "Sent: Pay 5 USDT to Landlord on ethereum". */
export const headlineOf = (proposal: Proposal, change?: string): string =>
  `${stepOf(proposal, change)}: ${proposal.action.summary}`

/** What stands in place of the status when a result repeats an earlier one. */
export const REPEAT = { label: 'Nothing new was done', tone: 'warn' } as const

/** The actions that an idempotency key names. The others, such as a deal's payment, happen once. */
const KEYED = new Set(['payment', 'batch', 'swap', 'bridge', 'yield'])

/** Says which proposal a duplicate repeats, and how to do it again on purpose. `key` is what the reader calls the key. */
export function describeRepeat(proposal: Proposal, key = 'idempotency key'): string {
  const { id, action } = proposal
  const earlier = `This repeats ${id} (${stateOf(proposal).label.toLowerCase()}).`
  if (KEYED.has(action.type)) return `${earlier} To do it again on purpose, ask with a new ${key}.`
  return `${earlier} It can be done only once.`
}

/** A sentence for an agent, where the status alone could mislead it. */
export function messageFor(proposal: Proposal): string | undefined {
  const { status, duplicate, action, violations } = proposal
  const state = stateOf(proposal)
  // A repeated fetch does carry on an earlier purchase, which may be paid only now.
  if (duplicate && action.type === 'x402')
    return `This call continues the purchase ${proposal.id}, and makes no second one. To buy again, call again once it is delivered.`
  if (duplicate) return `${REPEAT.label}. ${describeRepeat(proposal, 'idempotencyKey')}`
  if (status === 'rejected') return [`${state.label}.`, state.meaning, ...adviceOn(violations)].join(' ')
  return state === STATUSES[status] ? undefined : `${state.label}. ${state.meaning}`
}

/** The owner's Lightning wallet or RGB node makes such a payment. Purser can neither replace it nor bound its fee. */
export const isPaidByNode = ({ type, details }: Action): boolean =>
  details?.paymentHash !== undefined || type.startsWith('rgb-')

/** The words that stand before the fee of these actions. */
export const feeBound = (...actions: Action[]): string => (actions.some(isPaidByNode) ? 'about' : 'at most')

/** Ids that only a policy's rules can use. The raw data has them. */
const IDS = new Set(['listing', 'deal'])
const MAX_DETAIL_LENGTH = 600

/** An action's further facts, each under a label such as "Agent id". */
export function detailsOf({ details = {} }: Action): [label: string, value: string][] {
  return Object.entries(details)
    .filter(([key]) => !IDS.has(key))
    .map(([key, value]) => [
      key
        .replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
        .replace(/^./, (first) => first.toUpperCase()),
      oneLine(value, MAX_DETAIL_LENGTH),
    ])
}
