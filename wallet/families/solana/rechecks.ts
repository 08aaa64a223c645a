// Stretches of history that a node may have served with a gap. Every node is asked for them again, for a day.
import * as v from 'valibot'
import { messageOf } from '../../../shared/errors.ts'
import { DAY, MINUTE } from '../../../shared/time.ts'
import type { Finding } from '../../core/rail.ts'
import type { Node } from '../evm/rpc/node.ts'
import { timeWithoutBlocks } from '../nodes.ts'
import type { History } from './history.ts'
import { listSince, readMined, readTip, requireMined } from './rpc.ts'
import type { Solana } from './solana.ts'

const LONGEST_PAUSE_MS = 10 * MINUTE

const Recheck = v.object({
  account: v.string(),
  /** The stretch begins after it. */
  slot: v.number(),
  since: v.number(),
  /** One that was taken for expired, with its proposal. */
  attempt: v.optional(v.object({ signature: v.string(), id: v.string() })),
})
type Recheck = v.InferOutput<typeof Recheck>

export interface Rechecks {
  add(recheck: Omit<Recheck, 'since'>): void
  /** For an attempt that its proposal's outcome counts. */
  forget(signature: string): void
  /** Asks the nodes if it is time to. Never fails. */
  look(history: History): Promise<void>
  /** The settled proposals with an attempt that has come to light. Their rails settle them anew. */
  undone(history: History): Promise<Finding[]>
}

export async function openRechecks(solana: Solana): Promise<Rechecks> {
  const { wallet } = solana
  const { store, clock, proposals } = wallet
  const prefix = `${solana.prefix}recheck/`
  const rechecks = new Map(await store.scan({ prefix }, Recheck))
  // The looks slow down from the unlock, or from the latest addition.
  let freshAt = clock.elapsed()
  let nextAt = 0
  let asking: Promise<void> | undefined

  function forget(key: string): void {
    if (rechecks.delete(key)) store.put(prefix + key, undefined)
  }

  async function askNode(history: History, node: Node, all: Recheck[]): Promise<void> {
    const [tip, ...found] = await Promise.all([
      readTip(node),
      ...all.flatMap(({ attempt }) => (attempt ? readMined(node, attempt.signature) : [])),
    ])
    for (const mined of found) if (mined && mined.slot <= tip.slot) await history.include(mined)
    for (const account of new Set(all.map((each) => each.account))) {
      const slot = Math.min(...all.filter((each) => each.account === account).map((each) => each.slot)) + 1
      for (const { signature } of await listSince(node, account, { slot }, { commitment: 'finalized' }))
        if (!(await history.hasRead(signature))) await history.include(await requireMined(node, signature))
    }
  }

  async function undone(history: History): Promise<Finding[]> {
    const landed = []
    for (const { attempt } of [...rechecks.values()])
      if (attempt && (await history.landingOf(attempt.signature))) landed.push(attempt)
    const uncounted = landed.filter(({ id, signature }) => rechecks.has(signature) && !proposals.open.has(id))
    const note = 'An attempt that the nodes had shown as expired is in a block, so it is followed again.'
    return [...new Set(uncounted.map(({ id }) => id))].map((id) => ({ id, state: 'undone', note }))
  }

  async function askAll(history: History): Promise<void> {
    const asked = [...rechecks]
    const all = [...rechecks.values()]
    nextAt = clock.elapsed() + Math.min((clock.elapsed() - freshAt) / 10, LONGEST_PAUSE_MS)
    const answers = await Promise.allSettled(solana.nodes.each.map((node) => askNode(history, node, all)))
    if (answers.some(({ status }) => status === 'rejected')) return
    for (const [key, { since, attempt }] of asked) {
      const isAwaited =
        attempt && (proposals.open.has(attempt.id) || (await history.landingOf(attempt.signature)))
      if (!isAwaited && clock.proven() - (rechecks.get(key)?.since ?? since) >= DAY) forget(key)
    }
  }

  async function look(history: History): Promise<void> {
    if (rechecks.size === 0 || clock.elapsed() < nextAt) return
    asking ??= askAll(history).finally(() => {
      asking = undefined
    })
    await asking
  }

  return {
    forget,
    undone,
    add(recheck) {
      const key = recheck.attempt?.signature ?? recheck.account
      const slot = Math.min(recheck.slot, rechecks.get(key)?.slot ?? recheck.slot)
      rechecks.set(key, { ...recheck, slot, since: timeWithoutBlocks(wallet) })
      store.put(prefix + key, rechecks.get(key))
      freshAt = clock.elapsed()
      nextAt = 0
    },
    look: (history) =>
      look(history).catch((error) => wallet.log(`${solana.chain.name}: ${messageOf(error)}`)),
  }
}
