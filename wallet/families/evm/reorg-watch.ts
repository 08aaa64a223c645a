import { hasCode } from '../../../shared/errors.ts'
import { HOUR } from '../../../shared/time.ts'
import type { Finding } from '../../core/rail.ts'
import type { Anchor } from '../../core/record.ts'
import type { Evm } from './evm.ts'
import { readBlock } from './rpc/reads.ts'

/** No reorg is expected to reach further back. */
const WATCHED_MS = HOUR

/** Whether the chain has another block in an anchor's place. Undefined if the node does not say. */
export async function isReplaced(evm: Evm, { block, hashes: [hash] }: Anchor): Promise<boolean | undefined> {
  try {
    return (await readBlock(evm.node(), block)).hash !== hash
  } catch (error) {
    if (hasCode(error, 'node_refused', 'node_wrong')) return undefined
    throw error
  }
}

type Watched = [id: string, anchor: Anchor]

/** The anchors that were seen to stand after a higher one was added, so that the higher one speaks for them. */
const linked = new WeakSet<Anchor>()

const highestOf = (watched: Watched[]): Anchor | undefined =>
  watched.length === 0 ? undefined : watched.reduce((a, b) => (b[1].block > a[1].block ? b : a))[1]

/** From the highest down, the anchors whose blocks are replaced. `links` marks the highest if it stands. */
async function findUndone(evm: Evm, watched: Watched[], links: boolean): Promise<string[]> {
  const highest = highestOf(watched)
  if (!highest) return []
  const isThere = ([, { hashes }]: Watched): boolean => hashes[0] === highest.hashes[0]
  const replaced = await isReplaced(evm, highest)
  if (replaced === false && links) for (const [, anchor] of watched.filter(isThere)) linked.add(anchor)
  if (!replaced) return []
  const below = await findUndone(
    evm,
    watched.filter((each) => !isThere(each)),
    false,
  )
  return [...watched.filter(isThere).map(([id]) => id), ...below]
}

/**
 * Checks anchors whose first hash is their block's. While the highest block stands, so do all that are linked
 * to it, so this takes two calls at most unless there was a reorg. A block that the node has not reached waits.
 */
export async function checkBlocks(
  evm: Evm,
  anchors: ReadonlyMap<string, Anchor>,
  head: number,
): Promise<Finding[]> {
  const reached = [...anchors].filter(([, { block }]) => block <= head)
  const top = highestOf(reached)?.hashes[0]
  for (const [, anchor] of reached) if (anchor.hashes[0] === top) linked.delete(anchor)
  const unlinked = highestOf(reached.filter(([, anchor]) => anchor.hashes[0] !== top && !linked.has(anchor)))
  const fromUnlinked = reached.filter(
    ([, { block, hashes }]) => unlinked && hashes[0] !== top && block <= unlinked.block,
  )
  const found = await Promise.all([findUndone(evm, reached, false), findUndone(evm, fromUnlinked, true)])
  const undone = new Set(found.flat())
  return reached.flatMap(([id, { block }]): Finding[] => {
    if (undone.has(id)) return [{ id, state: 'undone' }]
    return (head - block) * evm.chain.blockSeconds * 1000 > WATCHED_MS ? [{ id, state: 'final' }] : []
  })
}
