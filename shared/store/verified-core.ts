import flat from 'flat-tree'
import Hypercore from 'hypercore'
import crypto, { type TreeNode } from 'hypercore-crypto'
import { PurserError } from '../errors.ts'

// Hypercore checks what peers send, but believes its own disk. Here the disk is the adversary's.

const BLOCKS_AT_ONCE = 512

export function altered(what: string, cause?: unknown): PurserError {
  return new PurserError(
    'verification_failed',
    `The ledger was altered or is damaged: ${what}.`,
    'Put back a backup of the home. The recovery phrase still opens the funds in a new home.',
    cause,
  )
}

const leaf = (index: number, block: Buffer): TreeNode => ({
  index: 2 * index,
  size: block.length,
  hash: crypto.data(block),
})

const joined = (a: TreeNode, b: TreeNode): TreeNode => ({
  index: flat.parent(a.index),
  size: a.size + b.size,
  hash: crypto.parent(a, b),
})

/** Checks that the Merkle roots which the core holds in memory were signed for this core key. */
export async function verifyHead(core: Hypercore, key: Buffer): Promise<void> {
  if (!Hypercore.key(core.manifest).equals(key)) throw altered('it names another signer')
  if (core.length === 0) return
  const held = crypto.tree(core.state.roots)
  const signed = await core
    .proof({ upgrade: { start: 0, length: core.length } })
    .then((proof) => core.verifyFullyRemote(proof))
    .catch((cause) => Promise.reject(altered('its signature does not hold', cause)))
  if (!crypto.tree(signed.roots).equals(held)) throw altered('its signature is for other records')
}

/** Reads one block and proves it against the roots, in time logarithmic in the core's length. */
export async function verifiedBlock(core: Hypercore, index: number): Promise<Buffer> {
  const root = core.state.roots.find((each) => flat.rightSpan(each.index) >= 2 * index)
  if (!root) throw altered(`block ${index} is missing`)
  const { block } = await core.proof({ block: { index, nodes: flat.depth(root.index) } })
  if (!block?.value) throw altered(`block ${index} is missing`)
  const top = block.nodes.reduce(
    (node, sibling) => joined(node, { ...sibling, index: flat.sibling(node.index) }),
    leaf(index, block.value),
  )
  if (!top.hash.equals(root.hash)) throw altered(`block ${index} is not the one that was signed`)
  return block.value
}

/** Hashes every block again and compares the result with the roots. */
export async function verifyBlocks(core: Hypercore): Promise<void> {
  const { length } = core
  const expected = crypto.tree(core.state.roots)
  const roots: TreeNode[] = []
  for (let start = 0; start < length; start += BLOCKS_AT_ONCE) {
    const indexes = Array.from({ length: Math.min(BLOCKS_AT_ONCE, length - start) }, (_, at) => start + at)
    const blocks = await Promise.all(indexes.map((index) => core.get(index, { wait: false })))
    for (const [at, block] of blocks.entries()) {
      if (!block) throw altered(`block ${start + at} is missing`)
      let node = leaf(start + at, block)
      for (let last = roots.at(-1); last?.index === flat.sibling(node.index); last = roots.at(-1)) {
        node = joined(last, node)
        roots.pop()
      }
      roots.push(node)
    }
  }
  if (!crypto.tree(roots).equals(expected)) throw altered('a record is not the one that was signed')
}
