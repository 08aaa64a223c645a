import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { valuedLike } from '../../shared/money/dollars.ts'
import { type Action, type Money, OWNER, type Proposal, type Received } from '../../shared/money/proposal.ts'
import type { TotalQuery } from '../../shared/policy/facts.ts'
import { parse } from '../../shared/schema.ts'
import type { Store } from '../../shared/store/store.ts'
import { quote } from '../../shared/wording/text.ts'
import { SETTLEMENT } from '../../shared/x402/request.ts'
import { decrypt, encrypt } from '../store/box.ts'
import type { Journal } from '../store/journal.ts'
import { Charge, chargeOf, createBudget } from './budget.ts'
import type { Clock } from './clock.ts'
import { createRecent } from './recent.ts'
import { isOpen, ProposalRecord, Work } from './record.ts'

/** The index of what still bears on decisions, so that no start reads the whole history. */
const Live = v.object({ charge: Charge, marks: v.array(v.string()), settledAt: v.optional(v.number()) })
type Live = v.InferOutput<typeof Live>

const Counts = v.record(v.string(), v.number())

const HEADLINES: Record<Proposal['status'], string> = {
  rejected: 'Refused',
  pending_approval: 'Waiting for the owner',
  submitted: 'Sent',
  confirmed: 'Confirmed',
  failed: 'Failed',
}

export interface Outcome {
  status: 'confirmed' | 'failed'
  txHash?: string
  feePaid?: Money
  received?: Received
  note?: string
}

/** Every proposal, with the budgets and indexes that follow from them. */
export interface Book {
  /** Those that wait for the owner or the chain. */
  open: ReadonlyMap<string, ProposalRecord>
  find(id: string): Promise<ProposalRecord>
  /**
   * Stages the record with a journal entry, and in the same step makes its budget match its status.
   * `change` names an entry that is not a change of status, such as "bumped".
   */
  save(record: ProposalRecord, entry?: { change?: string; data?: Record<string, unknown> }): void
  /** Ends a proposal on its rail's proof. The rail has told the clock of the block that proves it. */
  settle(record: ProposalRecord, outcome: Outcome, blockTimeMs: number): void
  /** Rewrites the note of a settled proposal. Its status and its budget stay as they are. */
  annotate(record: ProposalRecord, note: string): void
  total(query: TotalQuery): bigint
  /** The id of a proposal with this fingerprint or twin mark that is open or settled within the window. */
  recent(mark: string, windowSeconds: number): string | undefined
  /** When this agent, or without a name any agent, last had a proposal signed. */
  lastSpendAt(agent?: string): number | undefined
  paidBefore(address: string): Promise<boolean>
  counts(): Record<string, number>
}

/** What two payments share when they are of the same amount and asset to the same recipient. */
export const twinMark = ({ amount, symbol, to }: Action): string => `${amount} ${symbol} ${to}`

/**
 * What was signed is encrypted. An agent could otherwise take a transaction that never got out, restore
 * an older store, and send it once the budget had been spent again on another chain.
 */
const Stored = v.object({ ...ProposalRecord.entries, work: v.optional(v.string()) })

export async function readRecord(store: Store, id: string): Promise<v.InferOutput<typeof Stored>> {
  const record = await store.get(`proposal/${id}`, Stored)
  if (record) return record
  throw new PurserError('not_found', `There is no proposal ${quote(id)}.`, 'The audit log lists them.')
}

export async function readCounts(store: Store): Promise<Record<string, number>> {
  return (await store.get('counts', Counts)) ?? {}
}

function marksOf({ fingerprint, proposal: { action } }: ProposalRecord): string[] {
  if (fingerprint === undefined) return []
  return action.to === undefined ? [fingerprint] : [fingerprint, twinMark(action)]
}

export async function openBook(store: Store, journal: Journal, clock: Clock, workKey: Buffer): Promise<Book> {
  const budget = createBudget(clock)
  const recent = createRecent(clock)
  const open = new Map<string, ProposalRecord>()
  const counts = await readCounts(store)
  // The status under which each record in memory is counted. A record that is not here is new.
  const counted = new WeakMap<ProposalRecord, Proposal['status']>()
  const lastSpends = new Map(await store.get('last-spends', v.array(v.tuple([v.string(), v.number()]))))

  async function load(id: string): Promise<ProposalRecord> {
    const { work, ...rest } = await readRecord(store, id)
    const record = { ...rest, work: work === undefined ? work : parse(Work, decrypt(work, workKey)) }
    counted.set(record, record.proposal.status)
    return record
  }

  function index(id: string, { charge, marks, settledAt }: Live, earlier?: boolean): void {
    if (charge.agent !== OWNER && (charge.spend || charge.fee || settledAt)) budget.set(id, charge, earlier)
    recent.set(id, marks, settledAt, charge.since)
  }

  function drop(id: string): void {
    recent.forget(id)
    store.put(`live/${id}`, undefined)
  }

  const live = await store.scan({ prefix: 'live/' }, Live)
  live.sort(([, a], [, b]) => (a.charge.since ?? 0) - (b.charge.since ?? 0))
  for (const [id, entry] of live) {
    index(id, entry, true)
    if (entry.settledAt === undefined) open.set(id, await load(id))
  }

  function put(record: ProposalRecord): void {
    store.put(`proposal/${record.proposal.id}`, {
      ...record,
      work: record.work && encrypt(record.work, workKey),
    })
  }

  function write(record: ProposalRecord, entry: Parameters<Book['save']>[1] = {}, since?: number): void {
    const { proposal } = record
    const { id, status, agent } = proposal
    const before = counted.get(record)
    put(record)

    if (isOpen(proposal) || (status !== 'rejected' && agent !== OWNER)) {
      const settledAt = isOpen(proposal) ? undefined : clock.now()
      const entry = { charge: chargeOf(record, since), marks: marksOf(record), settledAt }
      index(id, entry)
      store.put(`live/${id}`, entry)
    } else if (open.has(id)) {
      drop(id)
    }
    if (isOpen(proposal)) open.set(id, record)
    else open.delete(id)

    if (status !== before) {
      if (before) counts[before] = (counts[before] ?? 1) - 1
      counts[status] = (counts[status] ?? 0) + 1
      counted.set(record, status)
      store.put('counts', counts)
    }
    if (
      status === 'submitted' &&
      agent !== OWNER &&
      proposal.action.type !== SETTLEMENT &&
      (before === undefined || before === 'pending_approval')
    ) {
      store.put('last-spends', [...lastSpends.set(agent, clock.now())])
    }
    journal.append({
      type: `proposal.${entry.change ?? status}`,
      summary: `${HEADLINES[status]}${entry.change ? ` (${entry.change})` : ''}: ${proposal.action.summary}`,
      proposal: { ...proposal },
      data: entry.data,
    })
  }

  return {
    open,
    find: async (id) => open.get(id) ?? load(id),
    save: (record, entry) => write(record, entry),
    settle(record, outcome, blockTimeMs) {
      const { fee, receive } = record.proposal.action
      const feePaid = outcome.feePaid && valuedLike(outcome.feePaid, fee)
      const received = outcome.received && valuedLike(outcome.received, receive)
      record.proposal = { ...record.proposal, note: undefined, ...outcome, feePaid, received }
      const { to, toPaidBefore } = record.proposal.action
      if (outcome.status === 'confirmed' && to && !toPaidBefore) store.put(`paid/${to}`, true)
      write(record, {}, Math.max(blockTimeMs, clock.proven()))
    },
    annotate: (record, note) => put(Object.assign(record, { proposal: { ...record.proposal, note } })),
    total(query) {
      for (const id of budget.age()) drop(id)
      return budget.total(query)
    },
    recent: (mark, windowSeconds) => recent.find(mark, windowSeconds * 1000),
    lastSpendAt: (agent) =>
      agent === undefined && lastSpends.size > 0
        ? Math.max(...lastSpends.values())
        : lastSpends.get(agent ?? ''),
    paidBefore: async (address) => (await store.get(`paid/${address}`, v.boolean())) ?? false,
    counts: () => counts,
  }
}
