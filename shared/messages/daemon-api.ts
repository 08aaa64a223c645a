import * as v from 'valibot'
import { Mode } from '../config/gate.ts'
import { Proposal } from '../money/proposal.ts'
import { Nothing } from '../schema.ts'
import type { Api } from './api.ts'
import { Approval } from './approval.ts'
import { LedgerEntry, Verification } from './ledger.ts'
import { SignedAction } from './owner-action.ts'
import { ById, Page, WalletState } from './wallet-api.ts'

export const DaemonStatus = v.object({
  ...WalletState.entries,
  url: v.nullable(v.string()),
  /** Why there is no `url`. */
  httpProblem: v.optional(v.string()),
  /** Where a proxy serves it to others. */
  publicUrl: v.optional(v.string()),
  socket: v.string(),
  pids: v.object({ daemon: v.number(), wallet: v.nullable(v.number()) }),
  mode: Mode,
  startedAt: v.number(),
})
export type DaemonStatus = v.InferOutput<typeof DaemonStatus>

export const Event = v.object({
  /** Ids rise, also across restarts. */
  id: v.number(),
  at: v.number(),
  type: v.string(),
  summary: v.string(),
  data: v.optional(v.record(v.string(), v.unknown())),
})
export type Event = v.InferOutput<typeof Event>

const Answered = v.object({ proposal: v.optional(Proposal) })

/**
 * The daemon's own methods on the local socket. Beside them it serves MCP, each method of
 * `walletApi` as "wallet/METHOD", and the methods of its features.
 */
export const daemonApi = {
  'purser/status': { params: Nothing, result: DaemonStatus },
  'purser/stop': { params: Nothing, result: Nothing },
  /** Reads config.json, the token and the published policy again, without waiting to notice a change. */
  'purser/reload': { params: Nothing, result: Nothing },
  /** From now on each Event comes as the notification "purser/event". */
  'purser/subscribe': { params: Nothing, result: Nothing },
  /** The wallet's and the gate's, oldest first. */
  'purser/approvals': { params: Nothing, result: v.object({ approvals: v.array(Approval) }) },
  /** A challenge from whoever holds this approval. */
  'purser/challenge': { params: ById, result: v.object({ challenge: v.string() }) },
  'purser/approve': { params: v.object({ ...ById.entries, signed: SignedAction }), result: Answered },
  'purser/deny': { params: ById, result: Answered },
  /** Newest first; `before` is an entry's number. */
  'purser/ledger': { params: Page, result: v.object({ entries: v.array(LedgerEntry) }) },
  'purser/verify': { params: Nothing, result: Verification },
} satisfies Api
export type DaemonApi = typeof daemonApi
