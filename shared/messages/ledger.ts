import * as v from 'valibot'
import { Proposal } from '../money/proposal.ts'

/** One record of the isolate's journal or of the gate's call log. */
export const Entry = v.object({
  /** Its place in its own log, from 1. */
  seq: v.number(),
  at: v.number(),
  /** Such as "proposal.confirmed", "transfer.received", "policy.sealed" or "wallet.frozen". */
  type: v.string(),
  summary: v.string(),
  /** The proposal as it stood, for the "proposal." types. */
  proposal: v.optional(Proposal),
  data: v.optional(v.record(v.string(), v.unknown())),
})
export type Entry = v.InferOutput<typeof Entry>

/** An entry in the one ledger that the owner sees, which interleaves both logs. */
export const LedgerEntry = v.object({
  ...Entry.entries,
  number: v.number(),
  /** What `purser incident` takes: a proposal's or a decision's id, where the entry has one. */
  id: v.string(),
  log: v.picklist(['wallet', 'gate']),
})
export type LedgerEntry = v.InferOutput<typeof LedgerEntry>

export const Verification = v.object({
  /** Set where only the entries that were read are proved, and not the whole ledger. */
  partial: v.optional(v.boolean()),

  ok: v.boolean(),
  entries: v.number(),
  problem: v.optional(v.string()),
})
export type Verification = v.InferOutput<typeof Verification>
