import * as v from 'valibot'
import { Evidence, Near } from '../messages/origin.ts'

export const Decision = v.picklist(['allow', 'ask', 'block'])
export type Decision = v.InferOutput<typeof Decision>

/** One reason to ask or block. `rule` is a limit's type, a rule's id or one of the wallet's own checks. */
export const Violation = v.object({
  rule: v.string(),
  message: v.string(),
  decision: v.picklist(['ask', 'block']),
  near: v.optional(Near),
  /** For a possible duplicate: the signed proposals that it may repeat. */
  twins: v.optional(v.array(v.string())),
  /** Set when the policy raised it, and not one of the wallet's own checks. */
  byPolicy: v.optional(v.literal(true)),
})
export type Violation = v.InferOutput<typeof Violation>

export const ask = (rule: string, message: string): Violation => ({ rule, message, decision: 'ask' })
export const block = (rule: string, message: string): Violation => ({ rule, message, decision: 'block' })

/** Block beats ask beats allow. */
export function decisionOf(violations: readonly Violation[]): Decision {
  if (violations.length === 0) return 'allow'
  return violations.some(({ decision }) => decision === 'block') ? 'block' : 'ask'
}

export const Money = v.object({ symbol: v.string(), amount: v.string(), usd: v.optional(v.string()) })
export type Money = v.InferOutput<typeof Money>

export const WalletSink = v.picklist([
  'evm-transfer',
  'btc-transfer',
  'sol-transfer',
  'swap',
  'bridge',
  'yield',
])
export type WalletSink = v.InferOutput<typeof WalletSink>

/** The effects of a plan, as the isolate derived them: what the policy judges and the owner is shown. */
export const Action = v.object({
  type: v.string(),
  /** Absent where only a fee is at stake. */
  sink: v.optional(WalletSink),
  /** One line in the isolate's own words, such as "Pay 5 USDT to Landlord on ethereum". */
  summary: v.string(),
  chain: v.string(),
  ...Money.entries,
  /** False when the amount does not leave the wallet, as in a withdrawal from lending. */
  spends: v.boolean(),
  to: v.optional(v.string()),
  toName: v.optional(v.string()),
  toPaidBefore: v.optional(v.boolean()),
  toIsContract: v.optional(v.boolean()),
  toReserve: v.optional(v.boolean()),
  /** Set for x402 and deals, which draw on the allowance for unvouched recipients. */
  trade: v.optional(v.boolean()),
  /** Set where its kind has limits of its own, so that it counts against none of the general ones. */
  apart: v.optional(v.boolean()),
  /** The most that it can cost in fees. */
  fee: v.optional(Money),
  /** Where only a fee is at stake: the value of what it belongs to, such as the deal that a rating is for. */
  worth: v.optional(Money),
  /** The least that comes back, and where. */
  receive: v.optional(v.object({ ...Money.entries, chain: v.string() })),
  /** Further facts, by name. Rules can test them as arguments. */
  details: v.optional(v.record(v.string(), v.string())),
})
export type Action = v.InferOutput<typeof Action>

/** What really came back from a swap, a bridge or a withdrawal. A "transfer.received" entry has the same `txHash`. */
export const Received = v.object({ ...Money.entries, chain: v.string(), txHash: v.string() })
export type Received = v.InferOutput<typeof Received>

export const Status = v.picklist(['rejected', 'pending_approval', 'submitted', 'confirmed', 'failed'])
export type Status = v.InferOutput<typeof Status>

export const OWNER = 'owner'
export const DEFAULT_AGENT = 'agent'

const Single = v.object({
  id: v.string(),
  /** The id of the batch that it is one payment of. */
  batch: v.optional(v.string()),
  status: Status,
  violations: v.array(Violation),
  action: Action,
  /** Who asked: an agent's name, or "owner". */
  agent: v.string(),
  /** The strategy for which the autopilot asked. */
  strategy: v.optional(v.string()),
  /** The agent's own words. */
  reason: v.optional(v.string()),
  /** What the books know it by, such as the number of the invoice that it pays. */
  reference: v.optional(v.string()),
  confidence: v.optional(v.number()),
  evidence: v.optional(Evidence),
  policyVersion: v.number(),
  createdAt: v.number(),
  /** When an unanswered ask lapses. */
  expiresAt: v.optional(v.number()),
  /** Who approved it ("passphrase", or a device's name), when, and the asks that had held it. */
  approval: v.optional(v.object({ by: v.string(), at: v.number(), violations: v.array(Violation) })),
  /** Set on a submitted proposal that is not simply waiting for a block. `note` says why. */
  stage: v.optional(v.picklist(['awaiting_agent', 'cancelling', 'stuck'])),
  txHash: v.optional(v.string()),
  feePaid: v.optional(Money),
  received: v.optional(Received),
  /** Why it failed, or what it waits for. */
  note: v.optional(v.string()),
  duplicate: v.optional(v.boolean()),
})

/** Only a batch has `payments`. */
export const Proposal = v.object({ ...Single.entries, payments: v.optional(v.array(Single)) })
export type Proposal = v.InferOutput<typeof Proposal>

export const Simulation = v.object({
  wouldApprove: v.boolean(),
  decision: Decision,
  violations: v.array(Violation),
  fee: v.optional(Money),
  action: v.optional(Action),
})
export type Simulation = v.InferOutput<typeof Simulation>
