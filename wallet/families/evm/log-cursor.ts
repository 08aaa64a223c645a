// Following logs through nodes that lag, or that keep only the latest blocks.
import { hasCode } from '../../../shared/errors.ts'
import { MINUTE } from '../../../shared/time.ts'
import type { Evm } from './evm.ts'

/** What even a pruned node keeps below the confirmation depth. */
export const KEPT_BLOCKS = 32
/** Fewer may be a passing fault, and not pruning. */
export const REFUSALS_BEFORE_SKIPPING = 3
/** No node's logs are expected to trail its height by more. */
const LAG_SECONDS = 120

/**
 * Each block is read twice. The first reading follows the head, and skips old blocks that no node serves.
 * The second comes two minutes later and skips nothing.
 */
export interface LogCursor {
  first: number
  second: number
  /** How often in a row the first reading was refused. */
  refusals?: number
  /** On the steady clock. Without it, the second reading is due at once. */
  secondDueAt?: number
}

/** Takes in the logs after one block and towards another, and returns the last block that it has read. */
export type Read = (after: number, last: number) => Promise<number>

export const lagBlocks = ({ chain }: Evm): number => Math.ceil(LAG_SECONDS / chain.blockSeconds)

/** Moves both readings on by one request. It returns whether either can go further at once. */
export async function readOn(
  evm: Evm,
  cursor: LogCursor,
  safeBlock: number,
  read: Read,
  onSkip?: (from: number, to: number) => void,
): Promise<boolean> {
  const { clock } = evm.wallet
  const { first, second, refusals = 0, secondDueAt = 0 } = cursor
  try {
    cursor.first = await read(first, safeBlock)
    cursor.refusals = 0
  } catch (error) {
    if (!hasCode(error, 'node_refused') || safeBlock - first <= KEPT_BLOCKS) throw error
    cursor.refusals = refusals + 1
    if (cursor.refusals < REFUSALS_BEFORE_SKIPPING) throw error
    Object.assign(cursor, { first: safeBlock - KEPT_BLOCKS, refusals: 0 })
    onSkip?.(first + 1, cursor.first)
    return false
  }
  if (first < cursor.first && cursor.first < safeBlock) return true

  const last = cursor.first - lagBlocks(evm)
  if (last <= second || clock.elapsed() < secondDueAt) return false
  // A failure here must not slow the first reading, and the next try starts from the same block.
  cursor.second = await read(second, last).catch(() => second)
  const hasMore = second < cursor.second && cursor.second < last
  if (!hasMore) cursor.secondDueAt = clock.elapsed() + MINUTE
  return hasMore
}
