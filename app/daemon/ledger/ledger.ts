import { join } from 'node:path'
import { hasCode, messageOf } from '../../../shared/errors.ts'
import { dispatcher } from '../../../shared/messages/api.ts'
import { type LedgerFilter, ledgerApi } from '../../../shared/messages/gate-api.ts'
import type { Entry, LedgerEntry, Verification } from '../../../shared/messages/ledger.ts'
import type { Page } from '../../../shared/messages/wallet-api.ts'
import type { Proposal } from '../../../shared/money/proposal.ts'
import type { CallLog } from '../../gate/call-log.ts'
import type { Host } from '../feature.ts'
import { lazy } from '../lazy.ts'
import { BLOCK_ENTRIES, openBlocks } from './blocks.ts'
import { caseOf, proposalNow, type Records } from './history.ts'
import { incidentOf } from './incident.ts'
import { searchJournal } from './journal-search.ts'
import { createReader, type Reader } from './reader.ts'
import { readBlock, search } from './search.ts'
import { type Matcher, matcherOf } from './terms.ts'

/** How many of the journal's entries pass between two looks for a block that has filled. */
const CHECK_EVERY = 50
const MAX_READ_AHEAD = 100

/** The wallet's journal and the gate's call log as one list, numbered from 1 without gaps. */
export interface Ledger {
  /** Newest first. */
  page(page: Page): Promise<{ entries: LedgerEntry[] }>
  verify(): Promise<Verification>
  searchJournal(filter: LedgerFilter, page: Page): ReturnType<typeof searchJournal>
  /** Serves `ledgerApi`. */
  handle(method: string, params: unknown): unknown
}

/** `callLog` gives nothing in a home where no gate has run. */
export function openLedger(host: Host, callLog: () => Promise<CallLog | undefined>): Ledger {
  async function journalBefore(seq: number, limit: number): Promise<Entry[]> {
    if (seq <= 1 || limit === 0) return []
    return (await host.wallet('journal', { limit, before: seq })).entries
  }

  function lengthWith(log: CallLog | undefined): number {
    const last = log?.last()
    return Math.max((last?.seq ?? 0) + host.journalLength(), last?.number ?? 0)
  }

  /** The gate's entries carry their numbers, and the journal's take the numbers between them in order. */
  async function page({
    limit,
    before = Number.POSITIVE_INFINITY,
  }: Page): Promise<{ entries: LedgerEntry[] }> {
    const log = await callLog()
    const end = Math.min(before, lengthWith(log) + 1)
    const start = Math.max(1, end - limit)
    const calls = (await log?.read(end, limit)) ?? []
    const taken = new Map(calls.filter(({ number }) => number >= start).map((entry) => [entry.number, entry]))
    let seq = end - (calls[0]?.seq ?? 0)
    const journal = new Map(
      (await journalBefore(seq, end - start - taken.size)).map((entry) => [entry.seq, entry]),
    )
    const entries: LedgerEntry[] = []
    for (let number = end - 1; number >= start; number--) {
      const call = taken.get(number)
      const entry = call ? undefined : journal.get(--seq)
      if (call) entries.push(call)
      if (entry) entries.push({ ...entry, number, id: entry.proposal?.id ?? String(number), log: 'wallet' })
    }
    return { entries }
  }

  async function verifyCalls(journalEntries: number | undefined): Promise<Verification> {
    try {
      const log = await callLog()
      const { seq = 0, number = 0 } = log?.last() ?? {}
      await log?.verify()
      if (journalEntries === undefined || number - seq <= Math.max(journalEntries, host.journalLength())) {
        return { ok: true, entries: seq }
      }
      const problem = `The wallet's journal has ${journalEntries} entries, but the gate has seen ${number - seq}.`
      return { ok: false, entries: seq, problem }
    } catch (error) {
      return { ok: false, entries: 0, problem: messageOf(error) }
    }
  }

  async function verify(): Promise<Verification> {
    const journal = await host.wallet('verify', {}).catch((error): Verification => {
      if (hasCode(error, 'not_initialized')) return { ok: true, entries: 0 }
      return { ok: false, entries: 0, problem: messageOf(error) }
    })
    const calls = await verifyCalls(journal.ok ? journal.entries : undefined)
    const problem = [journal.problem, calls.problem].filter(Boolean).join(' ') || undefined
    return { ok: journal.ok && calls.ok, entries: journal.entries + calls.entries, problem }
  }

  const blocks = lazy(join(host.home.dir, 'ledger-index'), (dir) => openBlocks(dir, page, host.log))

  async function records(): Promise<Records> {
    const [log, index] = await Promise.all([callLog(), blocks.open()])
    return { host, log, reader: createReader(page, index, lengthWith(log)) }
  }

  let filled: number | undefined
  /** Indexes each block as it fills. Blocks from before this start are indexed when a search first passes them. */
  async function indexNewBlocks(): Promise<void> {
    const full = Math.floor(lengthWith(await callLog()) / BLOCK_ENTRIES)
    const first = (filled ?? full) + 1
    filled = full
    for (let block = first; block <= full; block++) await readBlock((await records()).reader, block)
  }
  host.events.subscribe(({ type, data }) => {
    if (type === 'ledger.appended' || Number(data?.seq) % CHECK_EVERY === 0)
      indexNewBlocks().catch((error) => host.log(messageOf(error)))
  })

  /** The proposals that a page is likely to show, asked for all at once. A payment has two entries or more. */
  async function readAhead(
    reader: Reader,
    { matches }: Matcher,
    { limit, before = reader.top + 1 }: Page,
  ): Promise<Map<string, Proposal | undefined>> {
    const high = Math.min(reader.top, before - 1)
    const entries = await reader.between(Math.max(1, high + 1 - Math.min(2 * limit, MAX_READ_AHEAD)), high)
    const ids = new Set(entries.filter((entry) => entry.proposal && matches(entry)).map(({ id }) => id))
    return new Map(await Promise.all([...ids].map(async (id) => [id, await proposalNow(host, id)] as const)))
  }

  const handle = dispatcher(ledgerApi, {
    'gate/incident': async ({ id }) => incidentOf(id, await records(), verify),
    async 'gate/search'(query) {
      const { results, next } = await search(
        (await records()).reader,
        matcherOf(query),
        query,
        (entry) => entry,
      )
      return { entries: results, next }
    },
    async 'gate/activity'(query) {
      const opened = await records()
      const matcher = matcherOf(query)
      const ahead = await readAhead(opened.reader, matcher, query)
      const seen = new Set<string>()
      const { results, next } = await search(opened.reader, matcher, query, async (entry) => {
        if (seen.has(entry.id)) return undefined
        seen.add(entry.id)
        const { number, at } = entry
        const found = await caseOf(opened, entry, ahead.get(entry.id))
        // A later entry that matches has put it on an earlier page.
        const isShown = found.entries.some((other) => other.number > number && matcher.matches(other))
        return isShown ? undefined : { ...found, number, at }
      })
      return { rows: results, next }
    },
  })
  return {
    page,
    verify,
    searchJournal: async (filter, range) => searchJournal((await records()).reader, filter, range),
    handle: (method, params) => handle(method, params),
  }
}
