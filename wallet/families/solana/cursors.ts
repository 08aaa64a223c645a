// How far each account's history has been read. A cursor's signature marks the place, as its slot may be wrong.
import * as v from 'valibot'
import type { Node } from '../evm/rpc/node.ts'
import type { Step } from './mined.ts'
import { type Listed, listSince, readMined, readNewest } from './rpc.ts'
import type { Solana } from './solana.ts'

const Cursor = v.object({
  slot: v.number(),
  signature: v.string(),
  /** The account's balance after that transaction. */
  units: v.optional(v.string()),
  /** What is before this slot is never read, as an imported wallet's history was taken as it stood. */
  floor: v.optional(v.number()),
})
type Cursor = v.InferOutput<typeof Cursor>

export interface Cursors {
  all: ReadonlyMap<string, Cursor>
  /** What is after the cursor, oldest first. */
  listNew(node: Node, account: string, hasRead: (txid: string) => Promise<boolean>): Promise<Listed[]>
  move(account: string, to: Listed, step: Step): void
  /** Sets each after its account's newest transaction. */
  adopt(accounts: string[]): Promise<void>
}

/** Hears that an account's history lacks a transaction after this slot. */
export type OnGap = (gap: { account: string; slot: number }) => void

export async function openCursors(solana: Solana, onGap: OnGap): Promise<Cursors> {
  const { store } = solana.wallet
  const prefix = `${solana.prefix}cursor/`
  const all = new Map(await store.scan({ prefix }, Cursor))

  function save(account: string, cursor: Cursor): void {
    all.set(account, cursor)
    store.put(prefix + account, cursor)
  }

  return {
    all,
    async listNew(node, account, hasRead) {
      const cursor = all.get(account)
      const since = { slot: 0, signature: cursor?.signature }
      const listed = await listSince(node, account, since, { commitment: 'confirmed' })
      if (!cursor || listed.every(({ slot }) => slot >= cursor.slot)) return listed
      // Either the cursor's slot is too high, or the node lacks its transaction and has listed all that it has.
      const known = await readMined(node, cursor.signature)
      const floor = Math.min(known?.slot ?? cursor.floor ?? cursor.slot, cursor.slot)
      const unread: Listed[] = []
      for (const entry of listed)
        if (entry.slot >= floor && !(await hasRead(entry.signature))) unread.push(entry)
      return unread
    },
    move(account, { slot, signature }, { before, after }) {
      const last = all.get(account)
      const floor = last ? Math.min(last.floor ?? last.slot, slot) : 0
      // The balance has changed in between, so the node has left out a transaction.
      if (`${before}` !== (last ? (last.units ?? `${before}`) : '0'))
        onGap({ account, slot: last && last.slot <= slot ? last.slot - 1 : floor })
      save(account, { slot, signature, floor, units: `${after}` })
    },
    async adopt(accounts) {
      const newest = await Promise.all(accounts.map((account) => readNewest(solana.nodes.any, account)))
      for (const [at, account] of accounts.entries()) {
        const entry = newest[at]
        if (entry) save(account, { slot: entry.slot, signature: entry.signature })
      }
    },
  }
}
