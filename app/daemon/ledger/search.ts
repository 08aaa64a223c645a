import type { LedgerEntry } from '../../../shared/messages/ledger.ts'
import type { Page } from '../../../shared/messages/wallet-api.ts'
import { BLOCK_ENTRIES, bitsOf, blockOf } from './blocks.ts'
import type { Reader } from './reader.ts'
import type { Matcher } from './terms.ts'

// An answer comes within about this time, with the place to go on from.
const BUDGET_MS = 200

/** Reads a block's entries, newest first, and indexes it if that has not been done. */
export async function readBlock({ top, blocks, between }: Reader, block: number): Promise<LedgerEntry[]> {
  const entries = await between((block - 1) * BLOCK_ENTRIES + 1, Math.min(top, block * BLOCK_ENTRIES))
  if (!blocks.has(block)) await blocks.add(block, entries)
  return entries
}

/**
 * Gathers what `resultOf` makes of each matching entry, newest first, and reads only the blocks that can match.
 * Where `next` is given there may be more, below that number.
 */
export async function search<T>(
  reader: Reader,
  { terms, since, until, matches }: Matcher,
  { limit, before = reader.top + 1 }: Page,
  resultOf: (entry: LedgerEntry) => Promise<T | undefined> | T,
): Promise<{ results: T[]; next?: number }> {
  const deadline = performance.now() + BUDGET_MS
  const wanted = { bits: terms.flatMap(bitsOf), since, until }
  const results: T[] = []
  let from = Math.min(reader.top, before - 1)
  let block = blockOf(from)
  while (from >= 1) {
    if (reader.blocks.mayHold(block, wanted)) {
      if (from < before - 1 && performance.now() > deadline) return { results, next: from + 1 }
      for await (const entry of reader.walk(from, -1, { bits: [] })) {
        const result = matches(entry) ? await resultOf(entry) : undefined
        if (result !== undefined && results.push(result) === limit) return { results, next: entry.number }
        if (entry.number <= (block - 1) * BLOCK_ENTRIES + 1) break
      }
      if (!reader.blocks.has(block) && block * BLOCK_ENTRIES <= reader.top) await readBlock(reader, block)
    }
    from = --block * BLOCK_ENTRIES
  }
  return { results }
}
