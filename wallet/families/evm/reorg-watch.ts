import * as v from 'valibot'
import { HOUR } from '../../../shared/time.ts'
import type { Evm } from './evm.ts'
import { readBlock } from './rpc/reads.ts'

/** No reorg is expected to reach further back. */
const WATCHED_MS = HOUR

/** The final block in which a purchase was seen used, or expired unused. */
const Ending = v.object({
  id: v.string(),
  block: v.number(),
  hash: v.string(),
  usedIn: v.optional(v.number()),
})
export type Ending = v.InferOutput<typeof Ending>

/**
 * The blocks on which purchases have lately ended. A reorg that undoes one leaves no mark on the account's
 * nonce, so their hashes are watched.
 */
export interface Endings {
  /** Call it in the tick that ends the purchase, once `findUndone` has found nothing since the hash was read. */
  add(ending: Ending): void
  /** Call it in the tick that opens the purchase again. */
  remove(id: string): void
  /** The highest ending, if the chain has replaced its block. While that block stands, so do all below it. */
  findUndone(head: number): Promise<Ending | undefined>
}

export async function openEndings(evm: Evm): Promise<Endings> {
  const { store } = evm.wallet
  const prefix = `x402/ended/${evm.chain.chainId}/`
  const endings = new Map(await store.scan({ prefix }, Ending))

  function remove(id: string): void {
    endings.delete(id)
    store.put(prefix + id, undefined)
  }

  return {
    remove,
    add(ending) {
      endings.set(ending.id, ending)
      store.put(prefix + ending.id, ending)
    },
    async findUndone(head) {
      const isOld = ({ block }: Ending): boolean =>
        (head - block) * evm.chain.blockSeconds * 1000 > WATCHED_MS
      let highest: Ending | undefined
      // A node that has not reached a block yet is more likely behind than right.
      for (const each of endings.values())
        if (each.block <= head && each.block > (highest?.block ?? -1)) highest = each
      if (!highest) return undefined
      try {
        if ((await readBlock(evm.node(), highest.block)).hash !== highest.hash) return highest
      } catch (error) {
        // After a long time locked, every node may have pruned the block.
        if (!isOld(highest)) throw error
      }
      for (const each of endings.values()) if (isOld(each)) remove(each.id)
      return undefined
    },
  }
}
