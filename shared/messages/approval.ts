import * as v from 'valibot'
import { BATCH_TOTAL } from '../money/batch.ts'
import { Action, type Proposal, Violation } from '../money/proposal.ts'
import { Evidence } from './origin.ts'

const Row = v.object({
  id: v.string(),
  action: Action,
  violations: v.array(Violation),
  evidence: v.optional(Evidence),
  reference: v.optional(v.string()),
})

/** The calls of one tool that a lasting answer covers: those to one host, in one folder, or with one value. */
export const Scope = v.object({
  arg: v.string(),
  test: v.picklist(['host', 'under', 'equals']),
  value: v.string(),
})
export type Scope = v.InferOutput<typeof Scope>

export const Lasting = v.picklist(['session', 'always'])
export type Lasting = v.InferOutput<typeof Lasting>

/**
 * A question for the owner, from the wallet or the gate. The owner signs the digest of this whole
 * object, so any change to it needs a new look.
 */
export const Approval = v.object({
  id: v.string(),
  kind: v.picklist(['proposal', 'call', 'tool-change']),
  summary: v.string(),
  agent: v.string(),
  createdAt: v.number(),
  expiresAt: v.optional(v.number()),
  violations: v.array(Violation),
  evidence: v.optional(Evidence),
  /** What "approve and remember" adds to the trusted recipients. */
  recipient: v.optional(v.string()),
  /** The agent's own words. */
  reason: v.optional(v.string()),
  action: v.optional(Action),
  /** For a batch, in place of `action`: those of its payments that wait. */
  rows: v.optional(v.array(Row)),
  call: v.optional(
    v.object({
      server: v.string(),
      tool: v.string(),
      args: v.unknown(),
      /** The answers beside "once" that would let such a call through. */
      lasting: v.optional(v.array(Lasting)),
      scope: v.optional(Scope),
    }),
  ),
  change: v.optional(
    v.object({ server: v.string(), tool: v.string(), before: v.string(), after: v.string() }),
  ),
})
export type Approval = v.InferOutput<typeof Approval>

function batchApprovalOf(
  { id, agent, createdAt, expiresAt, violations, reason, action }: Proposal,
  payments: Proposal[],
): Approval {
  const rows = payments.map(({ id, action, violations, evidence, reference }) => ({
    id,
    action,
    violations: violations.filter(({ rule }) => rule !== BATCH_TOTAL),
    evidence,
    reference,
  }))
  return {
    id,
    kind: 'proposal',
    summary: action.summary,
    agent,
    createdAt,
    expiresAt,
    violations,
    reason,
    rows,
  }
}

export function approvalOf(proposal: Proposal): Approval {
  if (proposal.payments) return batchApprovalOf(proposal, proposal.payments)
  const { id, agent, createdAt, expiresAt, violations, evidence, reason, action } = proposal
  const { summary, to: recipient } = action
  return {
    id,
    kind: 'proposal',
    summary,
    agent,
    createdAt,
    expiresAt,
    violations,
    evidence,
    recipient,
    reason,
    action,
  }
}
