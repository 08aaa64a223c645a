// No call gives a transaction by its nonce, so its block is found by bisection.
import type { Node } from './node.ts'
import { readFullBlock } from './reads.ts'

/** The first block after `before` of which something holds, given that it holds of `last`. */
export async function firstBlockWhere(
  holds: (block: number) => Promise<boolean>,
  before: number,
  last: number,
): Promise<number> {
  if (last - before <= 1) return last
  const middle = Math.floor((before + last) / 2)
  return (await holds(middle)) ? firstBlockWhere(holds, before, middle) : firstBlockWhere(holds, middle, last)
}

/** The account's transaction with this nonce, if it is in this block. */
export async function readTaker(node: Node, address: string, nonce: number, block: number) {
  const { hash: blockHash, transactions } = await readFullBlock(node, block)
  const from = address.toLowerCase()
  return { blockHash, taker: transactions.find((each) => each.from === from && each.nonce === BigInt(nonce)) }
}
