import * as v from 'valibot'
import { Sealed } from '../config/sealed.ts'
import { ErrorBody } from '../errors.ts'
import { delegationApi } from '../families/evm/gasless.ts'
import { lightningApi } from '../families/lightning/api.ts'
import { rgbApi } from '../families/rgb/chain.ts'
import { invoiceIsolateApi } from '../invoices/api.ts'
import { Invoice } from '../invoices/invoice.ts'
import { marketIsolateApi } from '../market/isolate-api.ts'
import { KnownBalance } from '../money/books.ts'
import { Proposal, Simulation, Violation } from '../money/proposal.ts'
import { Request } from '../money/request.ts'
import { Phone, phoneIsolateApi } from '../phone/api.ts'
import { LimitStatus } from '../policy/document.ts'
import { reserveApi } from '../reserve/reserve.ts'
import { integer, Nothing, text } from '../schema.ts'
import { Activated, Past } from '../strategy/activation.ts'
import { x402IsolateApi } from '../x402/isolate-api.ts'
import { Agent } from './agents.ts'
import type { Api } from './api.ts'
import { Approval } from './approval.ts'
import { batchApi } from './batch-api.ts'
import { Owners, Suspended } from './devices.ts'
import { Entry, Verification } from './ledger.ts'
import { Evidence } from './origin.ts'
import { SignedAction } from './owner-action.ts'

export const WalletState = v.object({
  /** Whether `purser init` has run. */
  initialized: v.boolean(),
  hasWallet: v.boolean(),
  sandbox: v.boolean(),
  testnet: v.boolean(),
  locked: v.boolean(),
  /** When a timed unlock ends. */
  locksAt: v.optional(v.number()),
  frozen: v.boolean(),
  frozenReason: v.optional(v.string()),
  policyVersion: v.optional(v.number()),
  journalLength: v.number(),
  /** Proposals by their present status, over the wallet's life. */
  proposals: v.record(v.string(), v.number()),
  /** The connection to each chain, while unlocked. */
  chains: v.array(
    v.object({
      name: v.string(),
      connected: v.boolean(),
      problem: v.optional(v.string()),
      /** Blocks that the rollback check needs and no node serves. The owner can accept them unread. */
      gap: v.optional(v.object({ from: v.number(), to: v.number() })),
    }),
  ),
  /** Present after a restore or a rollback, until the owner has reinstated or revoked each. */
  suspended: v.optional(v.array(Suspended)),
  /** Present where the owner has added any. */
  phones: v.optional(v.array(Phone)),
})
export type WalletState = v.InferOutput<typeof WalletState>

export const Balance = v.object({
  chain: v.string(),
  symbol: v.string(),
  balance: v.string(),
  /** The part that is not yet in a block. */
  pending: v.optional(v.string()),
  usd: v.optional(v.string()),
})
export type Balance = v.InferOutput<typeof Balance>

/** What a lending market pays on an asset now. `apy` is in percent. */
const Rate = v.object({ chain: v.string(), protocol: v.string(), symbol: v.string(), apy: v.string() })
export type Rate = v.InferOutput<typeof Rate>

/** What the wallet has lent, with its interest. It is no part of any `Balance`. */
export const Position = v.object({ ...Rate.entries, balance: v.string(), usd: v.optional(v.string()) })
export type Position = v.InferOutput<typeof Position>

export const Balances = v.object({
  balances: v.array(Balance),
  /** These two are absent where one asset was asked for. */
  positions: v.optional(v.array(Position)),
  rates: v.optional(v.array(Rate)),
  errors: v.array(v.object({ chain: v.string(), ...ErrorBody.entries })),
})
export type Balances = v.InferOutput<typeof Balances>

export const Address = v.object({ chain: v.string(), address: v.string(), note: v.optional(v.string()) })

export const PolicyStatus = v.object({
  version: v.number(),
  frozen: v.boolean(),
  limits: v.array(LimitStatus),
})

/** Who asks, and what they and the daemon say about it. */
const Asker = v.object({
  agent: text(64),
  strategy: v.optional(text(64)),
  reason: v.optional(text(2000)),
  reference: v.optional(text(200)),
  confidence: v.optional(v.pipe(v.number(), v.minValue(0), v.maxValue(1))),
  evidence: v.optional(Evidence),
})
export type Asker = v.InferOutput<typeof Asker>

export const Submission = v.object({
  ...Asker.entries,
  request: Request,
  idempotencyKey: v.optional(text(200)),
})
export type Submission = v.InferOutput<typeof Submission>

export const ById = v.object({ id: text(100) })

export const Page = v.object({ limit: integer(1, 1000), before: v.optional(integer(1)) })
export type Page = v.InferOutput<typeof Page>

/** A past decision that a draft would have changed. */
export const ChangedDecision = v.object({
  id: v.string(),
  at: v.number(),
  summary: v.string(),
  was: v.string(),
  now: v.string(),
  violations: v.array(Violation),
})
export type ChangedDecision = v.InferOutput<typeof ChangedDecision>

/** All that the daemon can ask of the isolate. The isolate trusts none of it but a signed owner action. */
export const walletApi = {
  ...marketIsolateApi,
  ...x402IsolateApi,
  ...delegationApi,
  ...lightningApi,
  ...rgbApi,
  ...invoiceIsolateApi,
  ...batchApi,
  ...reserveApi,
  ...phoneIsolateApi,
  state: { params: Nothing, result: WalletState },
  /** An unlocked isolate locks by ending its process. */
  lock: { params: Nothing, result: v.object({ ending: v.boolean() }) },
  freeze: { params: Nothing, result: Nothing },
  addresses: {
    params: v.object({ chain: v.optional(text(40)) }),
    result: v.object({ addresses: v.array(Address) }),
  },
  balances: {
    params: v.object({ chain: v.optional(text(40)), symbol: v.optional(text(40)) }),
    result: Balances,
  },
  policyStatus: { params: v.object({ agent: v.optional(text(64)) }), result: PolicyStatus },
  /** The version in force, or an earlier one. */
  sealed: {
    params: v.object({ version: v.optional(integer(1)) }),
    result: v.object({ sealed: v.optional(Sealed) }),
  },
  policyHistory: {
    params: Page,
    result: v.object({ versions: v.array(v.pick(Sealed, ['version', 'sealedAt'])) }),
  },
  /** `missed` says which time a schedule has missed, and has the owner asked. */
  propose: { params: v.object({ ...Submission.entries, missed: v.optional(text(500)) }), result: Proposal },
  simulate: { params: Submission, result: Simulation },
  /** Judges an amount against the limits alone. */
  simulateLimits: {
    params: v.object({
      ...Asker.entries,
      type: text(40),
      amount: text(100),
      symbol: text(40),
      chain: text(40),
    }),
    result: Simulation,
  },
  /** What the owner's speed-up or cancel would cost, as `fee`, and the warnings that it would meet. */
  simulateReplacement: {
    params: v.object({ ...ById.entries, how: v.picklist(['speed-up', 'cancel']) }),
    result: Simulation,
  },
  proposal: { params: ById, result: Proposal },
  /** The latest that has this key. One that was refused at once keeps none. */
  proposalByKey: {
    params: v.object({ agent: text(64), idempotencyKey: text(200) }),
    result: v.object({ proposal: v.optional(Proposal) }),
  },
  /** An agent takes back a proposal of its own for which nothing is signed. */
  withdraw: { params: v.object({ ...ById.entries, agent: text(64) }), result: Proposal },
  /** Those that are signed and not yet settled. */
  openProposals: { params: Nothing, result: v.object({ proposals: v.array(Proposal) }) },
  approvals: { params: Nothing, result: v.object({ approvals: v.array(Approval) }) },
  deny: { params: ById, result: Proposal },
  /** Newest first. */
  journal: { params: Page, result: v.object({ entries: v.array(Entry) }) },
  /** Those whom the owner paid, or approved a payment to. */
  knownRecipients: { params: Nothing, result: v.object({ addresses: v.array(v.string()) }) },
  agents: { params: Nothing, result: v.object({ agents: v.array(Agent) }) },
  strategies: { params: Nothing, result: v.object({ strategies: v.array(Activated) }) },
  strategyHistory: { params: Nothing, result: v.object({ history: v.array(Past) }) },
  knownBalances: { params: Nothing, result: v.object({ balances: v.array(KnownBalance) }) },
  verify: { params: Nothing, result: Verification },
  devices: { params: Nothing, result: Owners },
  challenge: { params: Nothing, result: v.object({ challenge: v.string() }) },
  owner: {
    params: SignedAction,
    result: v.object({
      proposal: v.optional(Proposal),
      version: v.optional(v.number()),
      invoice: v.optional(Invoice),
      phone: v.optional(Phone),
    }),
  },
} satisfies Api
export type WalletApi = typeof walletApi
