import { hasCode } from '../../../shared/errors.ts'
import { HOUR } from '../../../shared/time.ts'
import type { Finding } from '../../core/rail.ts'
import type { Anchor } from '../../core/record.ts'
import type { Evm } from './evm.ts'
import { readBlock } from './rpc/reads.ts'

/** No reorg is expected to reach further back. */
const WATCHED_MS = HOUR

const hashOf = (evm: Evm, block: number): Promise<string | undefined> =>
  readBlock(evm.node(), block).then(
    ({ hash }) => hash,
    (error) => (hasCode(error, 'node_refused', 'node_wrong') ? undefined : Promise.reject(error)),
  )

/** Whether the chain has another block in an anchor's place. Undefined if the node does not say. */
export async function isReplaced(evm: Evm, { block, hashes: [hash] }: Anchor): Promise<boolean | undefined> {
  const found = await hashOf(evm, block)
  return found === undefined ? undefined : found !== hash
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

/** The highest block whose anchors no reorg can reach. A head may be too high, so the block on top must exist. */
async function lastFinalBlock(evm: Evm, watched: Watched[], head: number): Promise<number> {
  const depth = Math.ceil(WATCHED_MS / 1000 / evm.chain.blockSeconds)
  const highest = highestOf(watched.filter(([, { block }]) => block + depth < head))
  return highest && (await hashOf(evm, highest.block + depth)) ? highest.block : -1
}

/**
 * Checks anchors whose first hash is their block's. While the highest block stands, so do all that are linked
 * to it, so this takes three calls at most unless there was a reorg. A block that the node has not reached waits.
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
  const [final, ...found] = await Promise.all([
    lastFinalBlock(evm, reached, head),
    findUndone(evm, reached, false),
    findUndone(evm, fromUnlinked, true),
  ])
  const undone = new Set(found.flat())
  return reached.flatMap(([id, { block }]): Finding[] => {
    if (undone.has(id)) return [{ id, state: 'undone' }]
    return block <= final ? [{ id, state: 'final' }] : []
  })
}
