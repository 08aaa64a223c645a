import { hasCode } from '../../../shared/errors.ts'
import { HOUR } from '../../../shared/time.ts'
import type { Finding } from '../../core/rail.ts'
import type { Anchor } from '../../core/record.ts'
import type { Evm } from './evm.ts'
import { readBlock } from './rpc/reads.ts'

/** No reorg is expected to reach further back. */
const WATCHED_MS = HOUR

/** Whether the chain has another block in an anchor's place. A node that does not say has proved nothing. */
export async function isReplaced(evm: Evm, { block, hashes: [hash] }: Anchor): Promise<boolean> {
  try {
    return (await readBlock(evm.node(), block)).hash !== hash
  } catch (error) {
    if (hasCode(error, 'node_refused', 'node_wrong')) return false
    throw error
  }
}

/**
 * Checks anchors whose first hash is their block's. While the highest block stands, so do all below it,
 * so this takes one call unless there was a reorg. A block that the node has not reached is left for later.
 */
export async function checkBlocks(
  evm: Evm,
  anchors: ReadonlyMap<string, Anchor>,
  head: number,
): Promise<Finding[]> {
  const findings: Finding[] = []
  let left = [...anchors].filter(([, { block }]) => block <= head)
  while (left.length > 0) {
    const [, highest] = left.reduce((a, b) => (b[1].block > a[1].block ? b : a))
    if (!(await isReplaced(evm, highest))) break
    const isThere = ({ hashes }: Anchor): boolean => hashes[0] === highest.hashes[0]
    for (const [id, anchor] of left) if (isThere(anchor)) findings.push({ id, state: 'undone' })
    left = left.filter(([, anchor]) => !isThere(anchor))
  }
  for (const [id, { block }] of left)
    if ((head - block) * evm.chain.blockSeconds * 1000 > WATCHED_MS) findings.push({ id, state: 'final' })
  return findings
}
