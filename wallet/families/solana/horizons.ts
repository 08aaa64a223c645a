// How far each node must have got before it can call an attempt expired. A node calls a blockhash invalid both
// after its expiry and before it has seen it, and the attempt's own last valid height is only one node's word.
import type { Node } from '../evm/rpc/node.ts'
import { type Lifetime, readLifetime, type Tip } from './rpc.ts'
import type { Solana } from './solana.ts'

/** Blocks past the last valid one, against a node that names that one too low. */
const MARGIN_BLOCKS = 10
/** About half an hour. A wrong clock, or a last valid height that is too high, holds a payment no longer. */
const LONGEST_WAIT_BLOCKS = 4500

export interface Horizons {
  /** The last valid height of a blockhash that the node gave after the signature. The lowest so far stands. */
  read(node: Node): Promise<number>
  /** Whether the nodes should be asked for their proofs, by the height that any of them has finalized. */
  isDue(height: number): boolean
  /** Whether a node with this finalized block has seen the blockhash, and has outlived it. */
  isPassed(tip: Tip, horizon: number): boolean
}

interface Readings {
  /** On the steady clock, a moment after the signature. */
  since: number
  heights: Map<Node, number>
  asking: Set<Node>
}

const readings = new WeakMap<Lifetime, Readings>()

/** Call it at the signature and at each look. It asks the nodes that have not answered yet, and waits for none. */
export function watchHorizons({ wallet: { clock }, nodes }: Solana, attempt: Lifetime): Horizons {
  const known: Readings = readings.get(attempt) ?? {
    since: clock.elapsed(),
    heights: new Map(),
    asking: new Set(),
  }
  readings.set(attempt, known)
  const { since, heights, asking } = known

  async function read(node: Node): Promise<number> {
    const { lastValidHeight } = await readLifetime(node)
    const lowest = Math.min(lastValidHeight, heights.get(node) ?? lastValidHeight)
    heights.set(node, lowest)
    return lowest
  }

  for (const node of nodes.each.filter((each) => !heights.has(each) && !asking.has(each))) {
    asking.add(node)
    // A node that fails is asked at the next look, and its proof reports the error.
    void Promise.allSettled([read(node)]).then(() => asking.delete(node))
  }

  const answered = (): number[] => nodes.each.flatMap((node) => heights.get(node) ?? [])
  return {
    read,
    isDue: (height) =>
      height > attempt.lastValidHeight + MARGIN_BLOCKS ||
      answered().some((horizon) => height > horizon + LONGEST_WAIT_BLOCKS),
    isPassed({ height, timeMs }, horizon) {
      // The others' words and the clock only add to the wait, for a node that was far behind at the signature.
      if (height <= Math.max(horizon, ...answered()) + MARGIN_BLOCKS) return false
      const signedAt = clock.now() - (clock.elapsed() - since)
      // Blocks are dated in whole seconds.
      const signs = [timeMs + 1000 > signedAt, height > attempt.lastValidHeight + MARGIN_BLOCKS]
      // Either may be wrong. So may the horizon, which therefore never stands alone.
      return height > horizon + LONGEST_WAIT_BLOCKS ? signs.includes(true) : !signs.includes(false)
    },
  }
}
