// The date from which a settled proposal ages. It is the later of its block's time and the machine's clock, so
// that neither a wrong node nor a clock that is set back makes it old at once. Later blocks correct the clock.
import * as v from 'valibot'
import type { Store } from '../../shared/store/store.ts'
import { MINUTE } from '../../shared/time.ts'
import type { Charge } from './budget.ts'
import { type Clock, OUTAGE_MS } from './clock.ts'
import type { ProposalRecord } from './record.ts'

/** A proposal's entry in the index of the last day. */
interface Entry {
  charge: Charge
  /** When blocks say that it settled, where the machine's clock was well ahead of them. */
  provenAt?: number
}

/** A proposal that settled while no chain told the time. It has no `entry` once it has left the day. */
interface Undated<E> {
  record: ProposalRecord
  since: number
  /** On the steady clock. */
  knownAt: number
  /** When the first block dated it. The chain that answers first may be behind, so the others get their turn. */
  firstBlockAt?: number
  entry?: E
}

interface Totals<E> {
  load(id: string): Promise<ProposalRecord>
  moveInDay(id: string, entry: E): void
  moveInMonth(record: ProposalRecord, since: number): void
}

export interface Dating<E> {
  /** Dates a proposal that settles now. Without a block's time, the next blocks may date it later. */
  date(record: ProposalRecord, blockTimeMs?: number): { since: number; provenAt?: number }
  /** Hears of each change to a proposal's entry. It has none once it has left the day. */
  note(id: string, entry?: E): void
  /** The proposal is open again. */
  forget(id: string): void
  /** The one copy in memory of a record that waits for a block to date it. */
  recordOf(id: string): ProposalRecord | undefined
  /** A clock that was ahead would hold a charge for too long. Once no clock or block bears its date out, it moves. */
  moveBack(): void
}

export async function openDating<E extends Entry>(
  store: Store,
  clock: Clock,
  totals: Totals<E>,
): Promise<Dating<E>> {
  const datedByClock = new Map<string, E>()
  const undated = new Map<string, Undated<E>>()
  /** Open proposals that no block has followed. The steady clock misses a suspend, so the last block may be old. */
  const afterLastBlock = new Set<string>()
  for (const [id, since] of await store.scan({ prefix: 'undated/' }, v.number()))
    undated.set(id, { record: await totals.load(id), since, knownAt: clock.elapsed() })

  function forget(id: string): void {
    if (undated.delete(id)) store.put(`undated/${id}`, undefined)
  }

  /** A node may be stuck on an old block, or be catching up. The steady clock tells how old its block is at least. */
  function broughtForward(blockTimeMs: number): number {
    // Its own chain may be behind the others, by whose blocks it would age.
    if (clock.leadingBlock() - blockTimeMs > OUTAGE_MS) return broughtForward(clock.leadingBlock())
    const [latest, reckoned] = [clock.latestBlock(), Math.round(clock.reckoned())]
    const isStale = blockTimeMs >= latest && reckoned - latest > OUTAGE_MS
    return isStale ? Math.max(blockTimeMs, reckoned) : blockTimeMs
  }

  // Without a recent block only the clock gave the date, and it may have been set back.
  clock.onBlock((blockTimeMs) => {
    // A chain that is behind another tells nothing of the time.
    if (clock.latestBlock() - blockTimeMs > OUTAGE_MS) return
    afterLastBlock.clear()
    for (const [id, waiting] of undated) {
      const { record, knownAt, firstBlockAt, entry } = waiting
      if (firstBlockAt === undefined) store.put(`undated/${id}`, undefined)
      waiting.firstBlockAt ??= clock.elapsed()
      const since = Math.round(blockTimeMs - (clock.elapsed() - knownAt))
      if (clock.elapsed() - waiting.firstBlockAt > OUTAGE_MS) undated.delete(id)
      if (since <= waiting.since + (firstBlockAt === undefined ? 0 : OUTAGE_MS)) continue
      waiting.since = since
      totals.moveInMonth(record, since)
      if (entry) totals.moveInDay(id, { ...entry, charge: { ...entry.charge, since }, provenAt: undefined })
    }
  })

  return {
    forget,
    recordOf: (id) => undated.get(id)?.record,
    date(record, ownBlockMs) {
      const blockTimeMs = ownBlockMs ?? clock.latest()
      const byBlock = broughtForward(blockTimeMs)
      const [since, proven] = [Math.max(byBlock, clock.now()), Math.max(byBlock, clock.proven())]
      const isUnfollowed = afterLastBlock.has(record.proposal.id) && blockTimeMs >= clock.latestBlock()
      if (ownBlockMs === undefined || clock.sinceBlock() > OUTAGE_MS || isUnfollowed) {
        undated.set(record.proposal.id, { record, since, knownAt: clock.elapsed() })
        store.put(`undated/${record.proposal.id}`, since)
      }
      return { since, provenAt: since - proven > MINUTE ? proven : undefined }
    },
    note(id, entry) {
      if (entry && entry.charge.since === undefined) afterLastBlock.add(id)
      else afterLastBlock.delete(id)
      if (entry?.provenAt === undefined) datedByClock.delete(id)
      else datedByClock.set(id, entry)
      const waiting = undated.get(id)
      if (waiting) waiting.entry = entry
    },
    moveBack() {
      if (datedByClock.size === 0 || clock.latestBlock() === 0) return
      const latest = clock.latest()
      for (const [id, entry] of [...datedByClock]) {
        const { since = 0 } = entry.charge
        const corrected = Math.max(latest, entry.provenAt ?? 0)
        if (since <= clock.latestBlock()) datedByClock.delete(id)
        if (since > corrected)
          totals.moveInDay(id, { ...entry, charge: { ...entry.charge, since: corrected } })
      }
    },
  }
}
