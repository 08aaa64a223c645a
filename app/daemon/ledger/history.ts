// All the entries about one proposal or call.
import { hasCode } from '../../../shared/errors.ts'
import type { Case } from '../../../shared/messages/gate-api.ts'
import type { LedgerEntry } from '../../../shared/messages/ledger.ts'
import type { Proposal } from '../../../shared/money/proposal.ts'
import { HOUR } from '../../../shared/time.ts'
import type { CallLog } from '../../gate/call-log.ts'
import type { Host } from '../feature.ts'
import { BLOCK_ENTRIES, bitsOf } from './blocks.ts'
import type { Reader } from './reader.ts'
import { idTerm } from './terms.ts'

export interface Records {
  host: Host
  log: CallLog | undefined
  reader: Reader
}

const isFirst = ({ data }: LedgerEntry): boolean => data?.decision !== undefined

/** Whether the entry ended the proposal as it stands now. A reorg can undo an earlier end. */
const isLast = ({ proposal }: LedgerEntry, { status, txHash }: Proposal): boolean =>
  status !== 'submitted' &&
  status !== 'pending_approval' &&
  proposal?.status === status &&
  proposal.txHash === txHash

/** Oldest first. It reads outward from one of them, so its cost follows the proposal's life and not the ledger's. */
async function entriesAround(reader: Reader, known: LedgerEntry, proposal: Proposal): Promise<LedgerEntry[]> {
  const wanted = { bits: bitsOf(idTerm(proposal.id)) }
  const entries = [known]
  for await (const entry of isFirst(known) ? [] : reader.walk(known.number - 1, -1, wanted)) {
    if (entry.log === 'wallet' && entry.at < proposal.createdAt - HOUR) break
    if (entry.id !== proposal.id) continue
    entries.unshift(entry)
    if (isFirst(entry)) break
  }
  for await (const entry of isLast(known, proposal) ? [] : reader.walk(known.number + 1, 1, wanted)) {
    if (entry.id !== proposal.id) continue
    entries.push(entry)
    if (isLast(entry, proposal)) break
  }
  return entries
}

/** One of a proposal's entries. It is looked for by time, and through the whole index if a clock has jumped. */
async function findEntry(reader: Reader, { id, createdAt }: Proposal): Promise<LedgerEntry | undefined> {
  let [low, high] = [1, reader.top]
  while (high - low > 16) {
    const middle = (low + high) >> 1
    const [entry] = await reader.between(middle, middle)
    if (entry && entry.at < createdAt) low = middle
    else high = middle
  }
  const wanted = { bits: bitsOf(idTerm(id)) }
  for await (const entry of reader.walk(low, 1, wanted)) {
    if (entry.id === id) return entry
    if (entry.number > low + BLOCK_ENTRIES) break
  }
  for await (const entry of reader.walk(reader.top, -1, wanted)) if (entry.id === id) return entry
  return undefined
}

/** Before proposals recorded their approval, only the journal did: in one entry, after the one that asked. */
function withApproval(proposal: Proposal, entries: LedgerEntry[]): Proposal {
  const at = entries.findIndex(({ data }) => data?.approved === true)
  const approved = entries[at]
  if (proposal.approval || !approved) return proposal
  const violations = entries.slice(0, at).find((entry) => entry.proposal?.status === 'pending_approval')
    ?.proposal?.violations
  return { ...proposal, approval: { by: '', at: approved.at, violations: violations ?? [] } }
}

export async function caseOfProposal(
  { reader }: Records,
  proposal: Proposal,
  known?: LedgerEntry,
): Promise<Case> {
  const entry = known ?? (await findEntry(reader, proposal))
  const entries = entry ? await entriesAround(reader, entry, proposal) : []
  return { id: proposal.id, entries, proposal: withApproval(proposal, entries) }
}

/** The gate writes again only about what it has asked. An id holds the number of its first entry. */
const standsAlone = ({ id, number, type }: LedgerEntry): boolean =>
  id.includes(`-${number}-`) && !/\.(asked|changed)$/.test(type)

/** A proposal as it stands now, if the wallet still has it. */
export const proposalNow = (host: Host, id: string): Promise<Proposal | undefined> =>
  host.wallet('proposal', { id }).catch((error) => {
    if (!hasCode(error, 'not_found')) throw error
    return undefined
  })

/** `now` is given where the entry's proposal has been read already. */
export async function caseOf(records: Records, entry: LedgerEntry, now?: Proposal): Promise<Case> {
  const { id, proposal } = entry
  if (proposal)
    return caseOfProposal(records, now ?? (await proposalNow(records.host, id)) ?? proposal, entry)
  const entries = entry.log === 'gate' && !standsAlone(entry) ? await records.log?.about(id) : undefined
  return { id, entries: entries?.length ? entries : [entry] }
}
