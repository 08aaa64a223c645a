// The ledger's search for agents, who see only the wallet's journal and count its entries by `seq`.
import type { LedgerFilter } from '../../../shared/messages/gate-api.ts'
import type { Entry, LedgerEntry } from '../../../shared/messages/ledger.ts'
import type { Page } from '../../../shared/messages/wallet-api.ts'
import type { Reader } from './reader.ts'
import { search } from './search.ts'
import { matcherOf } from './terms.ts'

/** After this long the answer is what was found so far, with the place to go on from. */
const PATIENCE_MS = 10_000

/** How many of the journal's entries the ledger has up to and including this one. */
async function journalLengthAt(reader: Reader, number: number): Promise<number> {
  const [entry] = await reader.between(number, number)
  if (!entry) return 0
  return entry.log === 'wallet' ? entry.seq : number - entry.seq
}

/** The ledger's number for the journal's entry `seq`, or the one past its end. */
async function numberOf(reader: Reader, seq: number): Promise<number> {
  let [low, high] = [Math.min(seq, reader.top + 1), reader.top + 1]
  while (low < high) {
    const middle = Math.floor((low + high) / 2)
    if ((await journalLengthAt(reader, middle)) >= seq) high = middle
    else low = middle + 1
  }
  return low
}

const ofJournal = async ({
  log,
  number: _number,
  id: _id,
  ...entry
}: LedgerEntry): Promise<Entry | undefined> => (log === 'wallet' ? entry : undefined)

/** Newest first. Where `next` is given there may be more, below that `seq`. */
export async function searchJournal(
  reader: Reader,
  filter: LedgerFilter,
  { limit, before }: Page,
): Promise<{ entries: Entry[]; next?: number }> {
  const giveUpAt = performance.now() + PATIENCE_MS
  const matcher = matcherOf(filter)
  const entries: Entry[] = []
  let next: number | undefined = before && (await numberOf(reader, before))
  do {
    const found = await search<Entry>(
      reader,
      matcher,
      { limit: limit - entries.length, before: next },
      ofJournal,
    )
    entries.push(...found.results)
    next = found.next
  } while (next !== undefined && entries.length < limit && performance.now() < giveUpAt)
  return { entries, next: next && (await journalLengthAt(reader, next - 1)) + 1 }
}
