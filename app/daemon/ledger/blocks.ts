// The ledger's index. A full block of entries never changes, so it has a file that says what it can hold:
// the span of its times, and a Bloom filter of its terms. That is 16 MB for a million entries.
import { hash } from 'node:crypto'
import { mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { hasCode, messageOf } from '../../../shared/errors.ts'
import type { LedgerEntry } from '../../../shared/messages/ledger.ts'
import type { Page } from '../../../shared/messages/wallet-api.ts'
import { readBytes } from '../../home/home.ts'
import { termsOf } from './terms.ts'

export const BLOCK_ENTRIES = 1000
const FILTER_BITS = 2 ** 17
const PROBES = 6

// A file's layout.
const [EARLIEST, LATEST, FINGERPRINT, FILTER] = [0, 8, 16, 32]
const FILE_BYTES = FILTER + FILTER_BITS / 8

export type Read = (page: Page) => Promise<{ entries: LedgerEntry[] }>

export const blockOf = (number: number): number => Math.ceil(number / BLOCK_ENTRIES)

/** A term's bits in a filter, from FNV-1a by double hashing. */
export function bitsOf(term: string): number[] {
  let state = 0x811c9dc5
  for (let at = 0; at < term.length; at++) state = Math.imul(state ^ term.charCodeAt(at), 0x01000193)
  const bits: number[] = []
  for (let probe = 0; probe < PROBES; probe++)
    bits.push(((state >>> 0) + probe * ((state >>> 15) | 1)) % FILTER_BITS)
  return bits
}

const fingerprintOf = (last?: LedgerEntry): Buffer =>
  hash('sha256', JSON.stringify([last?.at, last?.id, last?.summary]), 'buffer').subarray(
    0,
    FILTER - FINGERPRINT,
  )

/** `entries` is a whole block, newest first. */
function summarize(entries: LedgerEntry[]): Buffer {
  const summary = Buffer.alloc(FILE_BYTES)
  const times = entries.map(({ at }) => at)
  summary.writeDoubleLE(Math.min(...times), EARLIEST)
  summary.writeDoubleLE(Math.max(...times), LATEST)
  fingerprintOf(entries[0]).copy(summary, FINGERPRINT)
  for (const term of termsOf(entries)) {
    for (const bit of bitsOf(term)) {
      const at = FILTER + (bit >> 3)
      summary[at] = (summary[at] ?? 0) | (1 << (bit & 7))
    }
  }
  return summary
}

export interface Wanted {
  bits: number[]
  since?: number
  until?: number
}

export interface Blocks {
  has(block: number): boolean
  /** False only where the index shows that the block has no such entry. */
  mayHold(block: number, wanted: Wanted): boolean
  /** Indexes a block from its entries, newest first, if it is full. */
  add(block: number, entries: LedgerEntry[]): Promise<void>
}

function blocksIn(dir: string): number[] {
  try {
    return readdirSync(dir).flatMap((name) => (/^\d+$/.test(name) ? Number(name) : []))
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return []
    throw error
  }
}

export async function openBlocks(dir: string, read: Read, log: (line: string) => void): Promise<Blocks> {
  const stored = new Set(blocksIn(dir).sort((a, b) => b - a))
  const summaries = new Map<number, Buffer>()
  const fileOf = (block: number): string => join(dir, String(block))

  function summaryOf(block: number): Buffer | undefined {
    if (stored.delete(block)) {
      const bytes = readBytes(fileOf(block))
      if (bytes?.length === FILE_BYTES) summaries.set(block, bytes)
    }
    return summaries.get(block)
  }

  // After a restore or a crash, the ledger's end may no longer be what was indexed.
  for (const block of [...stored]) {
    const [last] = (await read({ limit: 1, before: block * BLOCK_ENTRIES + 1 })).entries
    const isFull = last?.number === block * BLOCK_ENTRIES
    if (isFull && summaryOf(block)?.subarray(FINGERPRINT, FILTER).equals(fingerprintOf(last))) break
    stored.delete(block)
    summaries.delete(block)
    rmSync(fileOf(block), { force: true })
  }

  return {
    has: (block) => summaryOf(block) !== undefined,
    mayHold(block, { bits, since = 0, until = Number.POSITIVE_INFINITY }) {
      const summary = summaryOf(block)
      if (!summary) return true
      if (summary.readDoubleLE(LATEST) < since || summary.readDoubleLE(EARLIEST) >= until) return false
      return bits.every((bit) => (summary[FILTER + (bit >> 3)] ?? 0) & (1 << (bit & 7)))
    },
    async add(block, entries) {
      if (entries.length < BLOCK_ENTRIES) return
      const summary = summarize(entries)
      summaries.set(block, summary)
      try {
        mkdirSync(dir, { recursive: true, mode: 0o700 })
        await writeFileAtomic(fileOf(block), summary)
      } catch (error) {
        log(`The ledger's index cannot be written: ${messageOf(error)}`)
      }
    },
  }
}
