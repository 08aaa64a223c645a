import { hasCode } from '../../../../shared/errors.ts'
import type { Node } from './node.ts'
import { type Log, Quantity, readLogs } from './reads.ts'

/** Providers cap the range of eth_getLogs at anything from 10 blocks up, so it is halved until one takes it. */
const WIDEST_RANGE = 10_000

const ranges = new WeakMap<Node, number>()

/**
 * The logs after one block and towards another. `reached` is the last block that was read. As many as
 * `overlap` earlier blocks are read again, for a caller that knows which logs it has.
 */
export async function readLogsAfter(
  node: Node,
  filter: Parameters<typeof readLogs>[1],
  after: number,
  last: number,
  overlap = 0,
): Promise<{ logs: Log[]; reached: number }> {
  const range = ranges.get(node) ?? WIDEST_RANGE
  const before = after - Math.min(overlap, Math.floor(range / 2))
  const reached = Math.min(last, before + range)
  if (reached <= after) return { logs: [], reached: after }
  try {
    // Behind one URL may stand a node that lags and so has no logs yet. The same batch asks for its height.
    const [height, logs] = await Promise.all([
      node.call('eth_blockNumber', [], Quantity),
      readLogs(node, filter, before + 1, reached),
    ])
    if (reached - before === range) ranges.set(node, Math.min(WIDEST_RANGE, Math.ceil(range * 1.05)))
    const known = Math.max(after, Math.min(reached, Number(height)))
    return { logs: logs.filter(({ blockNumber }) => blockNumber <= known), reached: known }
  } catch (error) {
    if (!hasCode(error, 'node_refused') || reached - before === 1) throw error
    // A node that has pruned the first block refuses any range, and that says nothing of its cap.
    await readLogs(node, filter, after + 1, after + 1)
    ranges.set(node, Math.ceil((reached - before) / 2))
    return readLogsAfter(node, filter, after, last, overlap)
  }
}
