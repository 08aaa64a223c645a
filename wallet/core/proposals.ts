import * as v from 'valibot'
import { PurserError } from '../../shared/errors.ts'
import { valuedLike } from '../../shared/money/dollars.ts'
import { type Action, OWNER, type Proposal } from '../../shared/money/proposal.ts'
import { isAgentsDoing } from '../../shared/policy/conduct.ts'
import type { TotalQuery } from '../../shared/policy/facts.ts'
import { parse } from '../../shared/schema.ts'
import type { Store } from '../../shared/store/store.ts'
import { headlineOf } from '../../shared/wording/proposal.ts'
import { quote } from '../../shared/wording/text.ts'
import { decrypt, encrypt } from '../store/box.ts'
import type { Journal } from '../store/journal.ts'
import { Charge, chargeOf, createBudget } from './budget.ts'
import type { Clock } from './clock.ts'
import { openDating } from './dating.ts'
import { type LongTotals, openLongTotals } from './long-totals.ts'
import { createQuotas, type Quotas } from './quotas.ts'
import type { Outcome } from './rail.ts'
import { createRecent, type Recent } from './recent.ts'
import { Anchor, isOpen, ProposalRecord, Work } from './record.ts'

/** The anchor of a settled proposal, with the rail that can check it. */
const Proof = v.object({ chainId: v.number(), rail: v.string(), anchor: Anchor })
export type Proof = v.InferOutput<typeof Proof>

/** The index of what still bears on decisions, so that no start reads the whole history. */
const Live = v.object({
  charge: Charge,
  marks: v.array(v.string()),
  settledAt: v.optional(v.number()),
  provenAt: v.optional(v.number()),
  proof: v.optional(Proof),
})
type Live = v.InferOutput<typeof Live>

const Counts = v.record(v.string(), v.number())

/** What the stores add to a record and its journal entry, beyond their text. */
const OVERHEAD_BYTES = 2000
export const MAX_TWINS_KEPT = 1000

/** Every proposal, with the budgets and indexes that follow from them. */
export interface Proposals {
  /** Those that wait for the owner or the chain. */
  open: ReadonlyMap<string, ProposalRecord>
  /** The proofs of those that earlier runs settled in the last day, by id. */
  earlierProofs: Map<string, Proof>
  find(id: string): Promise<ProposalRecord>
  /**
   * Stages the record with a journal entry, and in the same step makes its budget match its status.
   * `change` names an entry that is not a change of status, such as "bumped".
   */
  save(record: ProposalRecord, entry?: { change?: string; data?: Record<string, unknown> }): void
  /** For the tracker alone: ends a proposal. Its rail has told the clock of the block that proves it. */
  settle(record: ProposalRecord, outcome: Outcome, blockTimeMs?: number, proof?: Proof): void
  /** Stages a change to what the record keeps beside its proposal. The journal gets no entry. */
  amend(record: ProposalRecord, change: Pick<ProposalRecord, 'isFromOlderJournal' | 'work'>): void
  /** Rewrites the note of a settled proposal. Its status and its budget stay as they are. */
  annotate(record: ProposalRecord, note: string): void
  total(query: TotalQuery): bigint
  beginLife: LongTotals['beginLife']
  /** The ids of the proposals with this fingerprint or effect that are open, or settled within the window. */
  recent: Recent['find']
  wasPaid: Recent['wasPaid']
  /** When this agent, or without a name any agent, last had a proposal signed. */
  lastSpendAt(agent?: string): number | undefined
  paidBefore(address: string): Promise<boolean>
  counts(): Record<string, number>
  /** How many of an agent's proposals have this status, of the two that are open. */
  countOf(agent: string, status: 'pending_approval' | 'submitted'): number
  admit: Quotas['admit']
}

export const paymentEffect = ({ amount, symbol, to }: Pick<Action, 'amount' | 'symbol' | 'to'>): string =>
  `${amount} ${symbol} ${to}`

/** What two actions share when they would do the same. Trades have none, since their repeats are normal. */
export function effectOf({
  type,
  spends,
  trade,
  amount,
  symbol,
  chain,
  to,
  receive,
}: Action): string | undefined {
  if (!spends || trade) return undefined
  return paymentEffect({ amount, symbol, to: to ?? `${type} ${chain} ${receive?.chain} ${receive?.symbol}` })
}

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

const marksOf = ({ fingerprint, proposal }: ProposalRecord): string[] =>
  [fingerprint, effectOf(proposal.action)].filter((mark) => mark !== undefined)

export async function openProposals(
  store: Store,
  journal: Journal,
  clock: Clock,
  workKey: Buffer,
): Promise<Proposals> {
  const budget = createBudget(clock)
  const longTotals = await openLongTotals(store, clock)
  const recent = createRecent(clock)
  const quotas = createQuotas(clock)
  const open = new Map<string, ProposalRecord>()
  const earlierProofs = new Map<string, Proof>()
  const counts = await readCounts(store)
  const openCounts = new Map<string, number>()
  // The status under which each record in memory is counted. A record that is not here is new.
  const counted = new WeakMap<ProposalRecord, Proposal['status']>()
  const lastSpends = new Map(await store.get('last-spends', v.array(v.tuple([v.string(), v.number()]))))

  async function load(id: string): Promise<ProposalRecord> {
    const { work, ...rest } = await readRecord(store, id)
    const record = { ...rest, work: work === undefined ? work : parse(Work, decrypt(work, workKey)) }
    counted.set(record, record.proposal.status)
    return record
  }

  function index(id: string, live: Live, earlier?: boolean): void {
    const { charge, marks, settledAt } = live
    dating.note(id, live)
    budget.set(id, charge, earlier)
    const { since = 0, spend } = charge
    recent.set(
      id,
      marks,
      settledAt === undefined ? undefined : { at: settledAt, since, isPaid: spend !== undefined },
    )
  }

  function drop(id: string): void {
    dating.note(id)
    recent.forget(id)
    store.put(`live/${id}`, undefined)
  }

  const countOf = (agent: string, status?: string): number => openCounts.get(`${status} ${agent}`) ?? 0
  function countOpen(agent: string, status: string | undefined, change: 1 | -1): void {
    openCounts.set(`${status} ${agent}`, countOf(agent, status) + change)
  }

  const dating = await openDating<Live>(store, clock, {
    load,
    moveInDay(id, live) {
      index(id, live, true)
      store.put(`live/${id}`, live)
    },
    moveInMonth(record, since) {
      longTotals.set(record, since)
      put(record)
    },
  })
  const live = await store.scan({ prefix: 'live/' }, Live)
  live.sort(([, a], [, b]) => (a.charge.since ?? 0) - (b.charge.since ?? 0))
  for (const [id, entry] of live) {
    const record = entry.settledAt === undefined ? await load(id) : undefined
    index(id, record ? { ...entry, marks: marksOf(record) } : entry, true)
    if (entry.proof) earlierProofs.set(id, entry.proof)
    if (!record) continue
    open.set(id, record)
    longTotals.set(record)
    countOpen(record.proposal.agent, record.proposal.status, 1)
  }

  function put(record: ProposalRecord): void {
    const work = record.work && encrypt(record.work, workKey)
    store.put(`proposal/${record.proposal.id}`, { ...record, work })
  }

  /** The index of recent proposals goes back a day, and a card may wait for longer. */
  function tellWaitingTwins({ id, action }: Proposal): void {
    const effect = effectOf(action)
    for (const other of effect === undefined ? [] : recent.find(effect, 0)) {
      const twin = open.get(other)
      if (twin?.proposal.status !== 'pending_approval') continue
      twin.signedSince = [...(twin.signedSince ?? []), id].slice(-MAX_TWINS_KEPT)
      // A card that named it as failed has not told the owner of what it is now.
      const { violations } = twin.proposal
      if (violations.some(({ twins }) => twins?.includes(id)))
        twin.proposal = {
          ...twin.proposal,
          violations: violations.map((each) => ({
            ...each,
            twins: each.twins?.filter((named) => named !== id),
          })),
        }
      put(twin)
    }
  }

  function count(record: ProposalRecord): void {
    const { status, agent, action, feePaid } = record.proposal
    const before = counted.get(record)
    if (status === before) return
    if (before) counts[before] = (counts[before] ?? 1) - 1
    counts[status] = (counts[status] ?? 0) + 1
    store.put('counts', counts)
    countOpen(agent, before, -1)
    countOpen(agent, status, 1)
    counted.set(record, status)
    if (agent === OWNER) return

    if (status === 'submitted' && before !== 'confirmed' && before !== 'failed' && isAgentsDoing(action))
      store.put('last-spends', [...lastSpends.set(agent, clock.now())])
    if (status === 'submitted' || status === 'confirmed' || feePaid) return
    // A proposal that fails with no fee was also written when it was signed and when it was used.
    quotas.charge(agent, (status === 'failed' ? 3 : 1) * (2 * JSON.stringify(record).length + OVERHEAD_BYTES))
  }

  function write(
    record: ProposalRecord,
    entry: Parameters<Proposals['save']>[1] = {},
    ending?: { since: number } & Pick<Live, 'provenAt' | 'proof'>,
  ): void {
    const { proposal } = record
    const { id, status } = proposal
    if (!ending) dating.forget(id)
    longTotals.set(record, ending?.since)
    put(record)
    if (status !== 'rejected') {
      const charge = chargeOf(record, ending?.since)
      const { provenAt, proof } = ending ?? {}
      const live = { charge, marks: marksOf(record), settledAt: ending && clock.now(), provenAt, proof }
      index(id, live)
      store.put(`live/${id}`, live)
    } else if (open.has(id)) {
      budget.release(id)
      drop(id)
    }
    if (isOpen(proposal)) open.set(id, record)
    else open.delete(id)
    if (status === 'submitted' && counted.get(record) !== status) tellWaitingTwins(proposal)
    count(record)
    journal.append({
      type: `proposal.${entry.change ?? status}`,
      summary: headlineOf(proposal, entry.change),
      proposal: { ...proposal },
      data: entry.data,
    })
  }

  return {
    open,
    earlierProofs,
    countOf,
    find: async (id) => open.get(id) ?? dating.recordOf(id) ?? load(id),
    save: (record, entry) => write(record, entry),
    settle(record, { feeAtStake, ...outcome }, blockTimeMs, proof) {
      const { fee, receive, to, toPaidBefore } = record.proposal.action
      const feePaid = outcome.feePaid && valuedLike(outcome.feePaid, fee)
      record.feeAtStake = feeAtStake && valuedLike(feeAtStake, fee)
      const received = outcome.received && valuedLike(outcome.received, receive)
      record.proposal = {
        ...record.proposal,
        note: undefined,
        stage: undefined,
        ...outcome,
        feePaid,
        received,
      }
      if (outcome.status === 'confirmed' && to && !toPaidBefore) store.put(`paid/${to}`, true)
      write(record, {}, { ...dating.date(record, blockTimeMs), proof })
    },
    amend: (record, change) => put(Object.assign(record, change)),
    annotate: (record, note) => put(Object.assign(record, { proposal: { ...record.proposal, note } })),
    total(query) {
      dating.moveBack()
      for (const id of budget.age()) drop(id)
      return (query.period === 'month' || query.period === 'life' ? longTotals : budget).total(query)
    },
    beginLife: longTotals.beginLife,
    recent: recent.find,
    wasPaid: recent.wasPaid,
    lastSpendAt: (agent) =>
      agent === undefined && lastSpends.size > 0
        ? Math.max(...lastSpends.values())
        : lastSpends.get(agent ?? ''),
    paidBefore: async (address) => (await store.get(`paid/${address}`, v.boolean())) ?? false,
    counts: () => counts,
    admit: quotas.admit,
  }
}
