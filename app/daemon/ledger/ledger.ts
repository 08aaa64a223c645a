import { hasCode, messageOf } from '../../../shared/errors.ts'
import { dispatcher } from '../../../shared/messages/api.ts'
import { ledgerApi } from '../../../shared/messages/gate-api.ts'
import type { Entry, LedgerEntry, Verification } from '../../../shared/messages/ledger.ts'
import type { Page } from '../../../shared/messages/wallet-api.ts'
import type { CallLog } from '../../gate/call-log.ts'
import type { Host } from '../feature.ts'
import { incidentOf } from './incident.ts'
import { createSearch } from './search.ts'

/** The wallet's journal and the gate's call log as one list, numbered from 1 without gaps. */
export interface Ledger {
  /** Newest first. */
  page(page: Page): Promise<{ entries: LedgerEntry[] }>
  verify(): Promise<Verification>
  /** Serves `ledgerApi`. */
  handle(method: string, params: unknown): unknown
}

/** `callLog` gives nothing in a home where no gate has run. */
export function openLedger(host: Host, callLog: () => Promise<CallLog | undefined>): Ledger {
  async function journalBefore(seq: number, limit: number): Promise<Entry[]> {
    if (seq <= 1 || limit === 0) return []
    return (await host.wallet('journal', { limit, before: seq })).entries
  }

  /** The gate's entries carry their numbers, and the journal's take the numbers between them in order. */
  async function page({
    limit,
    before = Number.POSITIVE_INFINITY,
  }: Page): Promise<{ entries: LedgerEntry[] }> {
    const log = await callLog()
    const last = log?.last()
    const end = Math.min(before, Math.max((last?.seq ?? 0) + host.journalLength(), last?.number ?? 0) + 1)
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

  const search = createSearch(page, async () => (await callLog())?.store)
  host.events.subscribe(({ type, data }) => {
    if (type === 'ledger.appended')
      search.grownTo(Number(data?.number)).catch((error) => host.log(messageOf(error)))
  })

  const handle = dispatcher(ledgerApi, {
    'gate/incident': async ({ id }) => incidentOf(id, { host, log: await callLog(), page, verify }),
    'gate/search': search.find,
  })
  return { page, verify, handle: (method, params) => handle(method, params) }
}
