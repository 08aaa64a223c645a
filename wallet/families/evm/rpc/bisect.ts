// No call gives a transaction by its nonce, so its block is found by bisection.
import type { Node } from './node.ts'
import { readBlock, readFullBlock } from './reads.ts'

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

/** The last block, up to `last`, that is older than a time. */
export async function lastBlockBefore(node: Node, timeMs: number, last: number): Promise<number> {
  const isLater = async (block: number) => (await readBlock(node, block)).timestamp * 1000 >= timeMs
  return (await isLater(last)) ? Math.max(0, (await firstBlockWhere(isLater, 0, last)) - 1) : last
}

/** The account's transaction with this nonce, if it is in this block. */
export async function readTaker(node: Node, address: string, nonce: number, block: number) {
  const { hash: blockHash, transactions } = await readFullBlock(node, block)
  const from = address.toLowerCase()
  return { blockHash, taker: transactions.find((each) => each.from === from && each.nonce === BigInt(nonce)) }
}
