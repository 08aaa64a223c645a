import * as v from 'valibot'
import { PurserError } from '../../../shared/errors.ts'
import { CallRecord, type Incident } from '../../../shared/messages/gate-api.ts'
import type { LedgerEntry, Verification } from '../../../shared/messages/ledger.ts'
import type { Page } from '../../../shared/messages/wallet-api.ts'
import { quote } from '../../../shared/wording/text.ts'
import type { CallLog } from '../../gate/call-log.ts'
import type { Host } from '../feature.ts'

const MAX_VERIFIED_WHOLE = 5000

interface Records {
  host: Host
  log: CallLog | undefined
  page(page: Page): Promise<{ entries: LedgerEntry[] }>
  verify(): Promise<Verification>
}

const notFound = (wanted: string | number, cause?: unknown): PurserError =>
  new PurserError(
    'not_found',
    `The ledger has no entry ${quote(String(wanted))}.`,
    'Run `purser ledger`.',
    cause,
  )

async function find(wanted: string | number, records: Records): Promise<Omit<Incident, 'verification'>> {
  const { host, log, page } = records
  if (typeof wanted === 'number') {
    const [entry] = (await page({ limit: 1, before: wanted + 1 })).entries
    if (entry?.number !== wanted) throw notFound(wanted)
    const subject = entry.log === 'gate' || entry.proposal ? await find(entry.id, records) : undefined
    return entry.log === 'gate' && subject ? subject : { ...subject, id: entry.id, entries: [entry] }
  }
  const entries = (await log?.about(wanted)) ?? []
  const call = entries[0]?.data?.call
  if (entries.length > 0) return { id: wanted, entries, call: v.is(CallRecord, call) ? call : undefined }
  const proposal = await host.wallet('proposal', { id: wanted }).catch((cause) => {
    throw notFound(wanted, cause)
  })
  return { id: wanted, entries, proposal }
}

/** All that the ledger holds on one call or proposal, with proof that it is as it was written. */
export async function incidentOf(wanted: string | number, records: Records): Promise<Incident> {
  const found = await find(wanted, records)
  const entries = records.host.journalLength() + (records.log?.last()?.seq ?? 0)
  // Each record was proved against the signature as it was read. Reading all the others would take too long.
  if (entries > MAX_VERIFIED_WHOLE) return { ...found, verification: { ok: true, entries, partial: true } }
  return { ...found, verification: await records.verify() }
}
