// A payment that has failed was released on the word of nodes or of the owner, and either may have been wrong.
// So it is asked about for a while. If it was paid after all, it is opened again and the wallet is frozen.
import * as v from 'valibot'
import type { Chain } from '../../shared/money/assets.ts'
import { DAY, HOUR, MINUTE } from '../../shared/time.ts'
import type { Finding } from '../core/rail.ts'
import type { ProposalRecord } from '../core/record.ts'
import type { Wallet } from '../core/wallet.ts'
import { isNearby, timeWithoutBlocks } from './nodes.ts'

const ASKED_AT_ONCE = 5
const NOTE = 'It was paid after it had been taken as failed, so it is followed again and counts as spent.'

/** `mark` is what the rail knows the payment by. `until` rests on the machine's clock, so `watchedMs` counts the steady one. */
const Watched = v.object({ mark: v.string(), until: v.number(), watchedMs: v.optional(v.number(), 0) })

export interface Released {
  /** Call it in the tick in which the payment fails. */
  watch(record: ProposalRecord, mark: string): void
  /** Has the payment with this mark asked about at the next look. Returns whether it is watched. */
  suspect(mark: string): boolean
  /** For the rail's `check`. `reorged` are the ids that are opened again in any case. */
  check(reorged?: string[]): Promise<Finding[]>
  /** For the rail's `reopen`. */
  reopen(record: ProposalRecord): void
}

/** The owner's word was for a node that could not tell. Now it can, so that word releases nothing later. */
export function withdrawCancel({ proposals }: Wallet, record: ProposalRecord, note: string): void {
  record.cancelling = false
  record.proposal = { ...record.proposal, stage: undefined }
  proposals.annotate(record, note)
}

export async function openReleased(
  wallet: Wallet,
  chain: Chain,
  rail: string,
  isPaid: (record: ProposalRecord) => Promise<boolean>,
): Promise<Released> {
  const { store, clock, proposals, freeze } = wallet
  const prefix = `released/${chain.chainId}/${rail}/`
  const firstPauseMs = isNearby(chain) ? 500 : 10_000
  const afresh = () => ({ askAt: 0, pauseMs: firstPauseMs })
  const stored = await store.scan({ prefix }, Watched)
  const watched = new Map(
    stored.map(([id, entry]) => [id, { ...entry, ...afresh(), countedAt: clock.elapsed() }]),
  )
  let paid: string[] = []

  function forget(id: string): void {
    if (watched.delete(id)) store.put(prefix + id, undefined)
  }

  async function ask(id: string): Promise<string[]> {
    const entry = watched.get(id)
    const answer = await proposals
      .find(id)
      .then(isPaid)
      .catch(() => undefined)
    if (answer) return [id]
    if (!entry || watched.get(id) !== entry) return []
    entry.watchedMs += clock.elapsed() - entry.countedAt
    entry.countedAt = clock.elapsed()
    entry.askAt = clock.elapsed() + entry.pauseMs
    entry.pauseMs = Math.min(2 * entry.pauseMs, HOUR)
    const { mark, until, watchedMs } = entry
    if (answer === false && clock.proven() > until && watchedMs > DAY) forget(id)
    else if (entry.pauseMs > MINUTE) store.put(prefix + id, { mark, until, watchedMs })
    return []
  }

  return {
    watch({ proposal: { id } }, mark) {
      const entry = { mark, until: timeWithoutBlocks(wallet) + DAY, watchedMs: 0 }
      watched.set(id, { ...entry, ...afresh(), countedAt: clock.elapsed() })
      store.put(prefix + id, entry)
    },
    suspect(mark) {
      const entry = [...watched.values()].find((each) => each.mark === mark)
      if (entry) Object.assign(entry, afresh())
      return entry !== undefined
    },
    async check(reorged = []) {
      const due = [...watched]
        .filter(([id, { askAt }]) => askAt <= clock.elapsed() && !reorged.includes(id))
        .sort(([, a], [, b]) => a.askAt - b.askAt)
        .slice(0, ASKED_AT_ONCE)
      const found = (await Promise.all(due.map(([id]) => ask(id)))).flat()
      // Several tries may share a mark, and one payment must open only one of them.
      paid = [...new Map(found.map((id) => [watched.get(id)?.mark, id])).values()]
      return paid.map((id) => ({ id, state: 'undone', note: NOTE }))
    },
    reopen(record) {
      const { id } = record.proposal
      // The cancel that released it has been disproved.
      record.cancelling = false
      forget(id)
      if (!paid.includes(id)) return
      freeze.set(
        `On ${chain.name}, ${id} was paid after it had been taken as failed, so it may have been paid twice or past a limit.`,
      )
    },
  }
}
