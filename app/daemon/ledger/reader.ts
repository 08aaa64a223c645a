import type { LedgerEntry } from '../../../shared/messages/ledger.ts'
import { BLOCK_ENTRIES, type Blocks, blockOf, type Read, type Wanted } from './blocks.ts'

/** A walk reads this many entries at first, and twice as many each time after. */
const FIRST_READ = 16

/** The ledger as one request sees it. No entry is fetched twice. */
export interface Reader {
  /** The number of the newest entry. */
  top: number
  blocks: Blocks
  /** From `high` down to `low`. */
  between(low: number, high: number): Promise<LedgerEntry[]>
  /** From an entry to either end of the ledger, past the blocks that cannot hold what is wanted. */
  walk(from: number, step: 1 | -1, wanted: Wanted): AsyncGenerator<LedgerEntry>
}

export function createReader(read: Read, blocks: Blocks, top: number): Reader {
  const known = new Map<number, LedgerEntry>()

  async function between(low: number, high: number): Promise<LedgerEntry[]> {
    const numbers = Array.from({ length: high - low + 1 }, (_, at) => high - at)
    const missing = numbers.filter((number) => !known.has(number))
    const [newest, oldest] = [missing[0], missing.at(-1)]
    if (newest !== undefined && oldest !== undefined) {
      const { entries } = await read({ limit: newest - oldest + 1, before: newest + 1 })
      for (const entry of entries) known.set(entry.number, entry)
    }
    return numbers.flatMap((number) => known.get(number) ?? [])
  }

  async function* walk(from: number, step: 1 | -1, wanted: Wanted): AsyncGenerator<LedgerEntry> {
    for (let at = from, length = FIRST_READ; at >= 1 && at <= top; ) {
      const block = blockOf(at)
      const edge = step < 0 ? (block - 1) * BLOCK_ENTRIES + 1 : Math.min(top, block * BLOCK_ENTRIES)
      if (!blocks.mayHold(block, wanted)) {
        at = edge + step
        continue
      }
      const cached = known.get(at)
      if (cached) {
        yield cached
        at += step
        continue
      }
      const end = at + step * Math.min(length - 1, Math.abs(edge - at))
      const entries = await between(Math.min(at, end), Math.max(at, end))
      yield* step < 0 ? entries : entries.reverse()
      at = end + step
      length *= 2
    }
  }

  return { top, blocks, between, walk }
}
