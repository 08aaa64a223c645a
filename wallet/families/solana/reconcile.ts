// Whether one node's history explains the balances that it reports. A transaction that it lacks breaks the chain.

import type { Node } from '../evm/rpc/node.ts'
import type { Spender } from './attempts.ts'
import { type Step, stepOf } from './mined.ts'
import { listSince, readMined, readNewest, requireMined } from './rpc.ts'
import { AT_ONCE } from './solana.ts'

/** One of the wallet's accounts, as it was before a signature. */
export interface Start {
  account: string
  mint?: string
  /** The slot of the signature's blockhash, or an earlier one. */
  slot: number
  /** An attempt from before balances were stored has neither of these. */
  balance?: { slot: number; units: bigint }
  /** The last transaction that had been read, if there was one. */
  last?: { slot: number; signature: string }
}

export interface Reconciliation {
  /** The chain is whole from the balance that was stored, or from the transaction before the signature, or broken. */
  wholeFrom?: 'balance' | 'transaction'
  /** Everything after this slot was compared. */
  slot: number
}

/** Whether each step starts where another ends. Nodes do not all list a slot's transactions in their order. */
function isWhole(from: bigint, steps: Step[], to: bigint): boolean {
  const sorted = (units: bigint[]): string => units.map(String).sort().join()
  return (
    sorted([from, ...steps.map(({ after }) => after)]) === sorted([to, ...steps.map(({ before }) => before)])
  )
}

/**
 * Compares with the journal all that the node lists since the start, up to a balance at a finalized slot.
 * `found` are the transactions that it serves by their id, which its list may lack.
 */
export async function reconcile(
  { history }: Spender,
  node: Node,
  { account, mint, balance, ...start }: Start,
  end: { slot: number; units: bigint },
  found: string[],
): Promise<Reconciliation> {
  // Behind one URL there may be many nodes, so the list must come from one that has got as far.
  const view = { commitment: 'finalized', minContextSlot: end.slot } as const
  async function findLast() {
    const [oldest] = await listSince(node, account, { slot: start.slot + 1 }, view)
    const found = await readNewest(node, account, oldest?.signature)
    return found && found.slot <= start.slot ? found : undefined
  }
  const last = balance ? start.last : await findLast()
  // A stored slot is one node's word, but a transaction that was known by then is earlier on any node.
  const anchor = last && (await readMined(node, last.signature))
  const slot = anchor?.slot ?? Math.min(start.slot, last?.slot ?? (balance ? 0 : start.slot))

  const all = await listSince(node, account, { slot: Math.min(slot, (balance?.slot ?? slot) + 1) }, view)
  const listed = [
    ...new Set([...all.flatMap((each) => (each.slot <= end.slot ? each.signature : [])), ...found]),
  ]
  const lastAt = listed.indexOf(last?.signature ?? '')
  const steps: (Step & { slot: number; isLater: boolean })[] = []
  for (let at = 0; at < listed.length; at += AT_ONCE) {
    const batch = listed.slice(at, at + AT_ONCE).map((txid) => requireMined(node, txid))
    for (const mined of await Promise.all(batch)) {
      const isLater = lastAt < 0 ? mined.slot > slot : steps.length > lastAt
      if (isLater) await history.include(mined)
      steps.push({ ...stepOf(mined, account, mint), slot: mined.slot, isLater })
    }
  }

  const sinceBalance = steps.filter((step) => step.slot > (balance?.slot ?? 0))
  if (balance && balance.slot <= end.slot && isWhole(balance.units, sinceBalance, end.units))
    return { slot, wholeFrom: 'balance' }
  const isNew = balance !== undefined && !last
  const from = anchor ? stepOf(anchor, account, mint).after : isNew ? 0n : undefined
  const later = steps.filter(({ isLater }) => isLater)
  if (from === undefined || !isWhole(from, later, end.units)) return { slot }
  // The stored balance may be right, and only its slot wrong.
  const hasHeld = [from, ...steps.flatMap(({ before, after }) => [before, after])].includes(
    balance?.units ?? -1n,
  )
  return { slot, wholeFrom: hasHeld ? 'balance' : 'transaction' }
}
