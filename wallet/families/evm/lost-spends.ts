// What is still to be read of a chain after a rollback, so that a retry of a lost payment is asked about.
import * as v from 'valibot'
import { messageOf } from '../../../shared/errors.ts'
import type { Chain } from '../../../shared/money/assets.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Wallet } from '../../core/wallet.ts'
import type { Evm, LostSpends } from './evm.ts'
import { searchOn, Unread } from './lost-search.ts'
import { receiptsKey } from './receipts.ts'

/** Each costs a bisection, so only the latest are looked up. */
const NONCES_KEPT = 64
/** A rail may report a spend this long after the receipts were read past its block. */
const REPORT_LAG_MS = 10 * MINUTE

export async function openLostSpends(wallet: Wallet, chain: Chain, evmOf: () => Evm): Promise<LostSpends> {
  const { store, clock } = wallet
  const key = `lost-spends/${chain.chainId}`
  let unread = await store.get(key, Unread)
  let reached: { older?: number; newer?: number; at: number } | undefined
  let reading: Promise<void> | undefined
  let failures = 0

  function save(next: Unread | undefined): void {
    unread = next
    store.put(key, next)
  }

  async function readAll(): Promise<void> {
    if (unread && unread.since === undefined) {
      const cursor = await store.get(receiptsKey(chain), v.object({ logsBlock: v.number() }))
      save({ ...unread, since: cursor?.logsBlock ?? null })
    }
    while (unread) {
      const from = unread
      const { rest, mark, isWaiting } = await searchOn(evmOf(), from, failures)
      // In a turn, so that each decision sees either the doubt or the marks.
      await wallet.inTurn(async () => {
        mark()
        // A report that came meanwhile is not covered by this search.
        if (unread === from) save(rest)
      })
      if (isWaiting) break
    }
    failures = 0
  }

  async function read(): Promise<void> {
    if (!unread) return
    reading ??= readAll()
      .catch((error) => {
        if (failures++ === 0) wallet.log(`${chain.name}, lost spends: ${messageOf(error)}`)
      })
      .finally(() => {
        reading = undefined
      })
    await reading
  }

  return {
    read,
    isUnread: () => unread !== undefined,
    report(reason, first = 0, end = first) {
      const count = Math.min(end - first, NONCES_KEPT)
      const added = Array.from({ length: count }, (_, at) => end - count + at)
      const nonces = [...new Set([...(unread?.nonces ?? []), ...added])].slice(-NONCES_KEPT)
      save({ since: reached && (reached.older ?? null), ...unread, nonces, isPooled: false })
      wallet.authority.reportRollback(reason)
      void read()
    },
    dropFrom(count) {
      if (!unread) return
      const nonces = unread.nonces.filter((nonce) => nonce < count)
      save(unread.isPooled && nonces.length === 0 ? undefined : { ...unread, nonces })
    },
    noteReached(block) {
      const at = clock.elapsed()
      reached ??= { older: block, newer: block, at }
      if (at - reached.at > REPORT_LAG_MS) reached = { older: reached.newer, newer: block, at }
    },
  }
}
