import * as v from 'valibot'
import type { LedgerQuery } from '../../../shared/messages/gate-api.ts'
import type { LedgerEntry } from '../../../shared/messages/ledger.ts'
import type { Page } from '../../../shared/messages/wallet-api.ts'
import type { Store } from '../../../shared/store/store.ts'

const BLOCK_ENTRIES = 1000
const FILTER_BITS = 2 ** 16
const PROBES = 4

// An answer comes within about this time, with the place to go on from.
const BUDGET_MS = 200

type Read = (page: Page) => Promise<{ entries: LedgerEntry[] }>

const wordsIn = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []

function termsOf({ id, type, summary, proposal, data }: LedgerEntry): Set<string> {
  const agent = String(proposal?.agent ?? data?.agent ?? '')
  const text = [id, summary, proposal?.action.to, proposal?.txHash, proposal?.reason].join(' ')
  return new Set([
    `type:${type}`,
    `type:${type.split('.')[0]}`,
    `agent:${agent.toLowerCase()}`,
    ...wordsIn(text),
  ])
}

/** A term's bits in a Bloom filter, from FNV-1a by double hashing. */
function bitsOf(term: string): number[] {
  let hash = 0x811c9dc5
  for (let at = 0; at < term.length; at++) hash = Math.imul(hash ^ term.charCodeAt(at), 0x01000193)
  return Array.from(
    { length: PROBES },
    (_, probe) => ((hash >>> 0) + probe * ((hash >>> 16) | 1)) % FILTER_BITS,
  )
}

function filterOf(terms: Set<string>[]): Uint8Array {
  const filter = new Uint8Array(FILTER_BITS / 8)
  for (const bit of [...new Set(terms.flatMap((set) => [...set]))].flatMap(bitsOf)) {
    filter[bit >> 3] = (filter[bit >> 3] ?? 0) | (1 << (bit & 7))
  }
  return filter
}

export interface Search {
  find(query: LedgerQuery): Promise<{ entries: LedgerEntry[]; next?: number }>
  /** Indexes the blocks that have been filled since the last time, now that the ledger has this length. */
  grownTo(length: number): Promise<void>
}

/**
 * Searches the ledger from its end, reading only the blocks that can match. A full block never changes, and has
 * a Bloom filter of its terms (8 MB for a million entries). Filters are kept in the gate's store, if there is one.
 */
export function createSearch(read: Read, openStore: () => Promise<Store | undefined>): Search {
  const filters = new Map<number, Uint8Array>()
  let loaded = false
  let filled: number | undefined

  async function readBlock(block: number): Promise<{ entry: LedgerEntry; terms: Set<string> }[]> {
    const { entries } = await read({ limit: BLOCK_ENTRIES, before: block * BLOCK_ENTRIES + 1 })
    const own = entries.filter(({ number }) => number > (block - 1) * BLOCK_ENTRIES)
    const indexed = own.map((entry) => ({ entry, terms: termsOf(entry) }))
    if (own.length === BLOCK_ENTRIES && !filters.has(block)) {
      const filter = filterOf(indexed.map(({ terms }) => terms))
      const store = await openStore()
      store?.put(`filter/${block}`, Buffer.from(filter).toString('base64'))
      if (loaded) filters.set(block, filter)
    }
    return indexed
  }

  async function load(): Promise<void> {
    const stored = (await (await openStore())?.scan({ prefix: 'filter/' }, v.string())) ?? []
    for (const [block, filter] of stored) filters.set(Number(block), Buffer.from(filter, 'base64'))
    loaded = true
  }

  return {
    async grownTo(length) {
      const from = filled
      filled = Math.floor(length / BLOCK_ENTRIES)
      for (let block = filled, last = from ?? filled; block > last; block--) await readBlock(block)
    },
    async find({ limit, before, type, agent, text = '' }) {
      if (!loaded) await load()
      const wanted = wordsIn(text)
      if (type) wanted.push(`type:${type}`)
      if (agent) wanted.push(`agent:${agent.toLowerCase()}`)
      const bits = wanted.flatMap(bitsOf)
      const deadline = performance.now() + BUDGET_MS
      const top = (await read({ limit: 1, before })).entries[0]?.number ?? 0
      const found: LedgerEntry[] = []
      for (let block = Math.ceil(top / BLOCK_ENTRIES); block > 0; block--) {
        const filter = filters.get(block)
        if (filter && !bits.every((bit) => (filter[bit >> 3] ?? 0) & (1 << (bit & 7)))) continue
        for (const { entry, terms } of await readBlock(block)) {
          if (entry.number <= top && wanted.every((term) => terms.has(term))) found.push(entry)
          if (found.length === limit) return { entries: found, next: entry.number }
        }
        if (block > 1 && performance.now() > deadline)
          return { entries: found, next: (block - 1) * BLOCK_ENTRIES + 1 }
      }
      return { entries: found }
    },
  }
}
