// The rollback check of a rail that pays from a wallet of the owner's. The owner also spends from that by hand,
// so a payment that the journal lacks freezes nothing: agents' spends are asked about until the owner has seen it.
import * as v from 'valibot'
import { messageOf } from '../../shared/errors.ts'
import type { Chain } from '../../shared/money/assets.ts'
import { MINUTE } from '../../shared/time.ts'
import { quote } from '../../shared/wording/text.ts'
import type { Rail } from '../core/rail.ts'
import type { Wallet } from '../core/wallet.ts'

/** The clock of the owner's wallet may be this far behind. */
export const SKEW_SECONDS = 120

/** `since` is when the chain was turned on, in seconds. What was paid before is not Purser's doing. */
const State = v.object({ since: v.number() })

export interface Comparison {
  /** In seconds, by the clock of the owner's wallet. What it did before is not Purser's. */
  since: number
  rail: Required<Pick<Rail, 'compare' | 'isUncompared' | 'unknownSpends'>>
  /** For a plan. It compares afresh and never fails: the judge asks about a spend while the comparison is missing. */
  beforeSpending(): Promise<void>
  /** For each look. It compares in the background if none is at hand or the last is old: another copy may pay. */
  retry(): void
}

/**
 * `listUnknown` gives the ids of the payments from that time on that the journal lacks, newest first.
 * `timeThere` is the wallet's own time in seconds, where it has told it.
 */
export async function openComparison(
  wallet: Wallet,
  { chainId, name }: Chain,
  listUnknown: (since: number) => Promise<string[]>,
  timeThere?: () => number,
): Promise<Comparison> {
  const { store, clock } = wallet
  const key = `comparison/${chainId}`
  const now = Math.floor(clock.now() / 1000)
  const stored = await store.get(key, State)
  const state = { since: Math.min(stored?.since ?? now, now) }
  if (state.since !== stored?.since) store.put(key, state)
  const since = (): number => state.since - SKEW_SECONDS
  // What was found stays until the owner has seen it, however far down the wallet's list it sinks.
  const foundKey = `comparison-found/${chainId}`
  let found = (await store.get(foundKey, v.array(v.string()))) ?? []
  let unknown: string[] | undefined
  let reading: Promise<void> | undefined
  let problem: string | undefined
  let triedAt = 0

  /** A machine's clock that was ahead would hide the first payments. Returns whether the start has moved. */
  function moveStartBack(): boolean {
    const time = timeThere?.()
    if (!time || time >= state.since) return false
    store.put(key, Object.assign(state, { since: time }))
    return true
  }

  async function read(): Promise<void> {
    triedAt = clock.elapsed()
    try {
      const listed = await listUnknown(since())
      const earlier = moveStartBack() ? await listUnknown(since()) : []
      const ids = [...new Set([...listed, ...earlier, ...found])]
      const accepted = await Promise.all(ids.map((id) => store.get(`${key}/${id}`, v.boolean())))
      unknown = ids.filter((_, at) => !accepted[at])
      if (unknown.join() !== found.join()) store.put(foundKey, unknown)
      found = unknown
      problem = undefined
    } catch (error) {
      if (messageOf(error) !== problem) wallet.log(`${name} is not compared: ${messageOf(error)}`)
      problem = messageOf(error)
    }
  }

  function compare(): Promise<void> {
    reading ??= read().finally(() => (reading = undefined))
    return reading
  }

  // That the journal shows no spend here proves nothing, since it may be older than the first.
  const isUncompared = (): boolean => unknown === undefined

  function unknownSpends(): ReturnType<Comparison['rail']['unknownSpends']> {
    const ids = unknown ?? found
    if (ids[0] === undefined) return undefined
    const [count, them] = ids.length === 1 ? ['a payment', 'it'] : [`${ids.length} or more payments`, 'them']
    return {
      message: `On ${name} the owner's wallet has made ${count} that the journal lacks, lately ${quote(ids[0], 100)}. Unless the owner made ${them} by hand, the store is an older copy and the limits count too little.`,
      accept() {
        for (const id of ids) store.put(`${key}/${id}`, true)
        store.put(foundKey, undefined)
        unknown &&= []
        found = []
      },
    }
  }

  return {
    get since() {
      return since()
    },
    rail: { compare, isUncompared, unknownSpends },
    async beforeSpending() {
      moveStartBack()
      await compare()
      if (problem !== undefined) unknown = undefined
    },
    retry: () => void ((isUncompared() || clock.elapsed() - triedAt > MINUTE) && compare()),
  }
}
