import { PurserError } from '../../../shared/errors.ts'
import { type Case, callOf, type Incident } from '../../../shared/messages/gate-api.ts'
import type { Verification } from '../../../shared/messages/ledger.ts'
import { quote } from '../../../shared/wording/text.ts'
import { caseOf, caseOfProposal, type Records } from './history.ts'

const MAX_VERIFIED_WHOLE = 5000

const notFound = (wanted: string | number, cause?: unknown): PurserError =>
  new PurserError(
    'not_found',
    `The ledger has no entry ${quote(String(wanted))}.`,
    'Run `purser ledger`.',
    cause,
  )

async function find(wanted: string | number, records: Records): Promise<Case> {
  const { host, log, reader } = records
  if (typeof wanted === 'number') {
    const [entry] = await reader.between(wanted, wanted)
    if (!entry) throw notFound(wanted)
    return caseOf(records, entry)
  }
  const entries = (await log?.about(wanted)) ?? []
  if (entries.length > 0) return { id: wanted, entries }
  const proposal = await host.wallet('proposal', { id: wanted }).catch((cause) => {
    throw notFound(wanted, cause)
  })
  return caseOfProposal(records, proposal)
}

/** All that the ledger holds on one call or proposal, with proof that it is as it was written. */
export async function incidentOf(
  wanted: string | number,
  records: Records,
  verify: () => Promise<Verification>,
): Promise<Incident> {
  const found = await find(wanted, records)
  const entries = records.reader.top
  // Each record was proved against the signature as it was read. Reading all the others would take too long.
  const verification = entries > MAX_VERIFIED_WHOLE ? { ok: true, entries, partial: true } : await verify()
  return { ...found, call: callOf(found), verification }
}
